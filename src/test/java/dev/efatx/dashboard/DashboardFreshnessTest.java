package dev.efatx.dashboard;

import static dev.efatx.cluster.Nodes.eventually;
import static dev.efatx.cluster.Nodes.freePort;
import static dev.efatx.dashboard.Browser.CONNECTION;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.dashboard.Browser.Change;
import dev.efatx.testing.Api;
import dev.efatx.testing.LocalService;
import dev.efatx.testing.Program;
import dev.efatx.testing.Settings;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WindowType;

/** The page shows what it knows, and says when it knows nothing. */
class DashboardFreshnessTest extends BrowserTests {
    private static final String FIGURE = throughput("Endpoint camera", "first");
    private static final String PLOT = throughput("Endpoint camera", "plot");
    private static final String SENDING = "#top [data-slot=sending]";

    @Test
    void thereIsNoFigureBeforeTheFirstReading() {
        Api api = serve("").api();
        browser.open(api);
        assertThat(browser.text(SENDING)).isEqualTo("–");
        browser.record(FIGURE);

        api.endpoint("camera", 9, "");

        browser.awaitMatch(FIGURE, "0 bit/s");
        assertThat(browser.recorded()).extracting(Change::text).startsWith("–", "0 bit/s");
    }

    @Test
    void anOutageIsZeroAndAFrozenServiceIsStaleWithinFiveSecondsAndABreakInTheChart() {
        Program service = keep(Program.serve());
        Api api = service.api();
        int port = api.receiver("monitor", PATIENT);
        api.connected("camera", port, TRICKLE + ",'live':true," + PATIENT);
        browser.open(api);
        browser.awaitMatch(FIGURE, A_RATE);

        api.delete("/v1/receivers/monitor").expect(204);
        browser.awaitMatch(FIGURE, "0 bit/s");
        api.put("/v1/receivers/monitor", "{'listen':'127.0.0.1:" + port + "'," + PATIENT + "}")
                .expect(201);
        browser.awaitMatch(FIGURE, A_RATE);

        browser.record(CONNECTION);
        service.signal("STOP");
        Instant frozenAt = Instant.now();
        browser.awaitText(CONNECTION, "stale");
        assertThat(browser.recorded().getLast().time()).isBefore(frozenAt.plusSeconds(5));
        browser.awaitMatch(PROBLEM, "The service does not answer. The figures are ([3-9]|\\d\\d) s old.");
        browser.awaitMatch(SENDING, "–");
        assertThat(browser.driver.getTitle()).startsWith("stale");
        service.signal("CONT");
        browser.awaitText(CONNECTION, "live");

        // A line needs two readings after the break.
        eventually().untilAsserted(() -> assertThat(chartAsDrawn()).matches(" *#+ +#.*"));
        assertThat(chartAsRead()).matches(".*#.*0.*#.*\\?.*[#0].*");
    }

    @Test
    void aRestartMarksOldEventsAndClearsOldMessagesAndDiffs() {
        String settings =
                "http: {listen: '127.0.0.1:" + freePort() + "'}, endpoints: {camera: {remote: '127.0.0.1:9'}}";
        try (LocalService first = Settings.serve(settings)) {
            browser.open(first.api());
            browser.press("#links [data-slot=mark]");
            browser.awaitText("#links [data-slot=mark]", "End the diff");
            browser.awaitText("#events", "endpoints/camera connecting");
            assertThat(browser.text("#events")).doesNotContain("restart");
        }
        browser.press(endpoint("camera", "reset"));
        browser.awaitText(endpoint("camera", "refusal"), "does not answer");

        serve(settings);

        eventually()
                .untilAsserted(() -> assertThat(events())
                        .containsSubsequence(
                                "endpoints/camera connecting",
                                "service restarted",
                                "endpoints/camera connecting before the restart"));
        browser.awaitText(endpoint("camera", "health"), "failing");
        assertThat(browser.texts(endpoint("camera", "refusal"))).isEmpty();
        assertThat(browser.text("#links [data-slot=mark]")).isEqualTo("Diff from now");
        assertThat(events()).noneMatch(event -> event.contains("deleted"));
    }

    @Test
    void sixTabsAllStayLive() {
        Api api = serve("").api();
        api.connected("camera", api.receiver("monitor", PATIENT), TRICKLE + "," + PATIENT);
        String first = browser.driver.getWindowHandle();
        try {
            browser.open(api);
            for (int tab = 1; tab < 6; tab++) {
                browser.driver.switchTo().newWindow(WindowType.TAB);
                browser.open(api);
            }

            browser.press(endpoint("camera", "toggle"));

            assertThat(browser.driver.getWindowHandles()).hasSize(6).allSatisfy(tab -> {
                browser.driver.switchTo().window(tab);
                browser.awaitText(endpoint("camera", "health"), "stopped");
                browser.awaitText("#events", "endpoints/camera stopped");
                browser.awaitText(CONNECTION, "live");
            });
        } finally {
            browser.driver.getWindowHandles().stream()
                    .filter(tab -> !tab.equals(first))
                    .forEach(tab -> browser.driver.switchTo().window(tab).close());
            browser.driver.switchTo().window(first);
        }
    }

    /** Newest first. */
    private List<String> events() {
        return browser.text("#events li > div").lines().map(String::strip).toList();
    }

    /** A character for each column of the canvas: # if it has the line's colour, and else a space. */
    private String chartAsDrawn() {
        return (String) browser.run("""
                const canvas = document.querySelector(arguments[0] + " canvas");
                const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
                copy.drawImage(canvas, 0, 0);
                const {data, width, height} = copy.getImageData(0, 0, canvas.width, canvas.height);
                const isLine = at => data[at + 3] > 64 && data[at + 2] - data[at] > 100;
                return Array.from({length: width}, (_, x) =>
                  Array.from({length: height}, (_, y) => 4 * (y * width + x)).some(isLine) ? "#" : " ").join("");
                """, PLOT);
    }

    /** A character for each sample, as the arrow keys read them: # for a rate, 0 for zero, and ? for no reading. */
    private String chartAsRead() {
        StringBuilder samples = new StringBuilder();
        String when = throughput("Endpoint camera", "when");
        browser.type(PLOT, Keys.HOME);
        for (String time = browser.text(when); !time.isEmpty(); time = browser.text(when)) {
            samples.append(
                    time.startsWith("no reading") ? '?' : browser.text(FIGURE).equals("0 bit/s") ? '0' : '#');
            browser.keys(Keys.ARROW_RIGHT);
        }
        return samples.toString();
    }
}
