package dev.efatx.dashboard;

import static dev.efatx.cluster.Nodes.eventually;
import static dev.efatx.cluster.Nodes.freePort;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.efatx.config.ServiceConfig;
import dev.efatx.testing.Api;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Pictures, meters, and a receiver's streams. */
class DashboardPreviewTest extends BrowserTests {
    private static final String TINY = "{'video':{'width':64,'height':36,'rate':25}}";

    @Test
    void theDemoShowsMainAndBackupWithAMovingPicture() throws IOException {
        String demo = Files.readString(Path.of("configs/demo.yaml"))
                .replace(":2000\"", ":" + freePort() + "\"")
                .replace(":2001\"", ":" + freePort() + "\"");
        browser.open(serve(ServiceConfig.load(Files.writeString(folder.resolve("demo.yaml"), demo)))
                .api());

        for (String name : List.of("main", "backup")) {
            browser.awaitText(destination(name, "status"), "connected");
        }
        for (String label : List.of("Endpoint studio", "Receiver main", "Receiver backup")) {
            browser.awaitText(slot(label, "caption"), "1920×1080p30 4:2:2 10-bit", "ST 48kHz");
            String first = eventually().until(() -> picture(label), picture -> !picture.isEmpty());
            eventually().until(() -> picture(label), picture -> !picture.isEmpty() && !picture.equals(first));
            browser.awaitMatch(throughput(label, "first"), A_RATE);
        }
        browser.awaitMatch("[data-chart=latency] [data-field=p99]", "[\\d.]+ [µm]?s");
    }

    @Test
    void theBarsHaveTheirColoursInEachFormatAndTheToneReadsMinusTwenty() {
        Api api = serve("").api();
        String video = "{'video':{'width':320,'height':180,'rate':25,";
        api.connected(
                "bars",
                api.receiver("monitor", PATIENT),
                PATIENT + ",'source':{'pattern':'bars'},'streams':{"
                        + ("'1':" + video + "'depth':8}},'2':" + video + "'depth':10}},")
                        + ("'3':" + video + "'depth':8,'sampling':'RGB'}},'4':" + video
                                + "'depth':10,'sampling':'RGB'}},")
                        + "'5':{'audio':{'order':'51'}}}");
        browser.open(api);

        for (String label : List.of("Endpoint bars", "Receiver monitor")) {
            for (int stream = 1; stream <= 4; stream++) {
                String canvas = card(label) + " [data-stream='" + stream + "'] canvas";
                assertBars(eventually().until(() -> coloursOfBars(canvas), colours -> !colours.isEmpty()), canvas);
            }
            browser.awaitMatch(card(label) + " .audio > div", "(\\s*[1-6]\\s+-20){6}\\s*");
            assertThat(((Number) browser.run("""
                    const bar = document.querySelector(arguments[0]);
                    return bar.getBoundingClientRect().width / bar.parentElement.getBoundingClientRect().width;
                    """, slot(label, "bar"))).doubleValue())
                    .as("-20 on a scale from -60 to 0")
                    .isCloseTo(2.0 / 3, within(0.02));
        }
    }

    @Test
    void aStreamThatStopsLosesItsPictureAndItsGapsAreCounted() {
        Api api = serve("").api();
        String camera =
                api.connected("camera", api.receiver("monitor", PATIENT), PATIENT + ",'streams':{'1':" + TINY + "}");
        // Frames 0, 1, 4 and 6.
        for (String nanos : List.of("000000000", "040000000", "160000000", "240000000")) {
            api.post(camera + "/payloads?timestamp=1000:" + nanos, new byte[64 * 36 * 5 / 2])
                    .expect(200);
        }
        browser.open(api);
        browser.awaitMatch(receiver("monitor", "missing"), "3");
        browser.awaitMatch(receiver("monitor", "gaps"), "2");
        browser.awaitText("#troubles", "degraded receivers/monitor");

        api.patch(camera, "{'source':{'pattern':'bars'}}").expect(200);
        browser.awaitText(receiver("monitor", "status"), "coming");
        eventually().until(() -> !picture("Receiver monitor").isEmpty());

        api.patch(camera, "{'source':null}").expect(200);
        browser.awaitText(receiver("monitor", "status"), "idle");
        for (String label : List.of("Receiver monitor", "Endpoint camera")) {
            browser.awaitText(slot(label, "notice"), "No signal");
            assertThat(picture(label)).isEmpty();
        }
    }

    @Test
    void onlyWhatIsOnScreenIsAskedFor() {
        Api api = serve("").api();
        int port = api.receiver("monitor", PATIENT);
        IntStream.rangeClosed(1, 8)
                .forEach(id -> api.endpoint(
                        "camera-" + id,
                        port,
                        PATIENT + ",'source':{'pattern':'bars'},'streams':{'" + id + "':" + TINY + "}"));
        IntStream.rangeClosed(1, 8).forEach(id -> api.awaitState("/v1/endpoints/camera-" + id, "connected"));
        browser.open(api);
        browser.recordRequests();

        // Monitors take turns, so by its third turn every other one that wants a turn has had one.
        eventually()
                .until(() -> browser.requests().stream()
                                .filter(each -> each.contains("camera-1/preview"))
                                .count()
                        >= 3);

        assertThat(browser.requests()).noneMatch(each -> each.matches(".*(camera-8|monitor)/preview.*"));
        eventually().until(() -> !picture("Endpoint camera-8").isEmpty());
    }

    /** Scrolls to a card's first picture, and gives it as a URL; empty if it shows none. */
    private String picture(String label) {
        return (String) browser.run("""
                const canvas = document.querySelector(arguments[0]);
                canvas?.parentElement.scrollIntoView({block: "nearest"});
                return canvas?.checkVisibility() ? canvas.toDataURL() : "";
                """, slot(label, "picture"));
    }

    /** Red, green and blue of each of the eight bars; empty if there is no picture. */
    private List<?> coloursOfBars(String canvas) {
        return (List<?>) browser.run("""
                const canvas = document.querySelector(arguments[0]);
                canvas?.parentElement.scrollIntoView({block: "nearest"});
                if (!canvas?.checkVisibility()) return [];
                const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
                copy.drawImage(canvas, 0, 0);
                const {data} = copy.getImageData(0, canvas.height / 3, canvas.width, 1);
                const middle = bar => 4 * Math.floor((canvas.width * (bar + 0.5)) / 8);
                return [0, 1, 2, 3, 4, 5, 6, 7].flatMap(bar => [...data.slice(middle(bar), middle(bar) + 3)]);
                """, canvas);
    }

    private static void assertBars(List<?> colours, String what) {
        // White, yellow, cyan, green, magenta, red, blue and black, at 75 %.
        String lit = "111" + "110" + "011" + "010" + "101" + "100" + "001" + "000";
        for (int i = 0; i < lit.length(); i++) {
            assertThat(((Number) colours.get(i)).intValue())
                    .as("bar %d of %s", i / 3, what)
                    .isCloseTo(lit.charAt(i) == '1' ? 191 : 0, within(3));
        }
    }
}
