package dev.efatx.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.LocalService;
import dev.efatx.testing.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;

class SwaggerUiTest {
    @TempDir
    Path folder;

    @Test
    void itAsksForTheTokenTriesARouteWithItAndCallsNobodyElse() throws IOException {
        Path token = Files.writeString(folder.resolve("token"), "sesame");
        try (LocalService service = Settings.serve(
                        "http: {tokenFile: %s}, receivers: {monitor-7: {listen: '127.0.0.1:0'}}", token);
                Browser browser = new Browser()) {
            browser.driver.get(service.api().url("/docs"));
            browser.type("#token", "barley", Keys.ENTER);
            browser.awaitText("#status", "token is wrong");
            browser.driver.findElement(By.id("token")).clear();
            browser.type("#token", "sesame", Keys.ENTER);

            String operation = "#operations-receivers-listReceivers ";
            for (String control : new String[] {".opblock-summary-control", ".try-out__btn", ".execute"}) {
                browser.type(operation + control, Keys.ENTER);
            }
            browser.awaitText(operation + ".live-responses-table", "200", "monitor-7");
            // The page's policy would block a call to another site, and the browser would complain of that.
            assertThat(browser.complaints()).isEmpty();
        }
    }
}
