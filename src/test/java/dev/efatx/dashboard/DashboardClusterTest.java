package dev.efatx.dashboard;

import static dev.efatx.cluster.Nodes.freePort;
import static dev.efatx.dashboard.Browser.CONNECTION;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.cluster.Nodes;
import dev.efatx.testing.Api;
import dev.efatx.testing.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;

/** One node's page, with another node in a process of its own. */
class DashboardClusterTest extends BrowserTests {
    private static final String FAR = "nav a[href='#far']";

    @Test
    void anotherNodeIsReadAndOnceKilledIsStillShownAsLostAfterAReload() throws IOException {
        int nearPort = freePort();
        Path config = Files.writeString(
                folder.resolve("far.yaml"),
                Nodes.settings("far", freePort(), nearPort).encode());
        Program far = keep(Program.efatx("serve", "--listen", "127.0.0.1:0", "--config", config));
        Api near = serve(Nodes.settings("near", nearPort)).api();
        far.api().endpoint("camera", near.receiver("monitor", PATIENT), TRICKLE + "," + PATIENT);
        far.api().endpoint("orphan", 9, "");
        browser.open(near);
        browser.awaitText("#troubles", "endpoints/orphan on far", "not connected to 127.0.0.1:9");
        browser.awaitText(FAR, "in trouble");

        browser.press(FAR);
        browser.awaitMatch(throughput("Endpoint camera", "first"), A_RATE);
        assertThat(browser.texts("#endpoints button")).isEmpty();
        assertThat(browser.driver
                        .findElement(By.cssSelector("#top [data-slot=url]"))
                        .getDomAttribute("href"))
                .isEqualTo(far.api().url(""));

        far.kill();
        browser.awaitText(FAR, "lost");
        browser.driver.navigate().refresh();

        browser.awaitText(FAR, "lost");
        browser.awaitText(CONNECTION, "lost");
        browser.awaitText(PROBLEM, "Node far is lost");
        browser.awaitText("#troubles", "lost node far");
        browser.press("nav a[href='#near']");
        browser.awaitText(CONNECTION, "live");
        browser.awaitText("#events", "nodes/far");
    }
}
