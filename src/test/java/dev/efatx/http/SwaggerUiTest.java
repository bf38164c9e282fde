package dev.efatx.http;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.LocalService;
import dev.efatx.testing.Program;
import dev.efatx.testing.Settings;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;

class SwaggerUiTest {
    @TempDir
    Path folder;

    @Test
    void itAsksForTheTokenTriesARouteWithItAndCallsNobodyElse() throws IOException {
        try (LocalService service = Settings.serve(
                "http: {tokenFile: %s}, receivers: {monitor-7: {listen: '127.0.0.1:0'}}",
                Files.writeString(folder.resolve("token"), "sesame"))) {
            ChromeDriver browser = browser();
            try {
                browser.manage().timeouts().implicitlyWait(Program.PATIENCE);
                browser.get(service.api().url("/docs"));
                browser.findElement(By.cssSelector("form:not([hidden]) #token")).sendKeys("barley" + Keys.ENTER);
                eventually()
                        .until(() ->
                                browser.findElement(By.id("status")).getText().contains("token is wrong"));
                browser.findElement(By.id("token")).clear();
                browser.findElement(By.id("token")).sendKeys("sesame" + Keys.ENTER);

                String operation = "#operations-receivers-listReceivers ";
                for (String control : new String[] {".opblock-summary-control", ".try-out__btn", ".execute"}) {
                    browser.executeScript(
                            "arguments[0].click()", browser.findElement(By.cssSelector(operation + control)));
                }
                assertThat(browser.findElement(By.cssSelector(operation + ".live-responses-table"))
                                .getText())
                        .contains("200", "monitor-7");
                // The page's policy would block a call to another site, and the browser would log that.
                assertThat(browser.manage().logs().get("browser"))
                        .extracting(LogEntry::getMessage)
                        .allMatch(line -> line.contains("/openapi.yaml") && line.contains("401"));
            } finally {
                browser.quit();
            }
        }
    }

    private ChromeDriver browser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Program.output("sh", "-c", "command -v chromium || command -v chromium-browser")
                        .strip())
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--no-proxy-server",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        if (Program.output("id", "-u").strip().equals("0")) {
            options.addArguments("--no-sandbox");
        }
        File driver =
                new File(Program.output("sh", "-c", "command -v chromedriver").strip());
        return new ChromeDriver(
                new ChromeDriverService.Builder().usingDriverExecutable(driver).build(), options);
    }
}
