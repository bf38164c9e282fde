package dev.efatx.dashboard;

import static dev.efatx.cluster.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import io.vertx.core.json.JsonObject;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** Creating, changing, steering and deleting from the page. */
class DashboardEditingTest extends BrowserTests {
    private static final String CAMERA = "/v1/endpoints/camera";
    private static final String MONITOR = "/v1/receivers/monitor";
    private static final String ERROR = "#editor [data-slot=error]";
    private static final String OFFER = "#editor [data-slot=offer]";

    private Api api;

    @BeforeEach
    void start() {
        api = serve("fileRoots: [%s]", folder).api();
    }

    @Test
    void aStreamIsSetUpAndTakenDownByKeyboardAlone() {
        browser.open(api);
        tabAndPress("#receivers [data-slot=create]");
        browser.awaitText("#editor h2", "New receiver");
        browser.keys("monitor", Keys.TAB, "127.0.0.1:0", Keys.ENTER);
        browser.awaitText(receiver("monitor", "transmitters"), "nobody");

        tabAndPress("#endpoints [data-slot=create]");
        browser.awaitText("#editor h2", "New endpoint");
        browser.keys("camera", Keys.TAB, api.get(MONITOR).json().getString("listen"), Keys.TAB, "Test", Keys.TAB);
        tabAndPress("#editor [data-slot=submit]");
        browser.awaitText(destination("default", "status"), "connected");
        browser.awaitGrowth(receiver("monitor", "payloads"));

        tabAndPress(endpoint("camera", "delete"));
        browser.awaitText("#confirm", "Delete camera?");
        browser.keys(Keys.TAB, Keys.ENTER);
        browser.awaitText("#endpoints", "No endpoints yet");
        api.get(CAMERA).expect(404);
        browser.awaitText("#events", "endpoints/camera deleted");
        assertThat(browser.text("#events")).doesNotContain("stopped");

        tabAndPress(receiver("monitor", "delete"));
        browser.awaitText("#confirm", "Delete monitor?");
        browser.keys(Keys.TAB, Keys.ENTER);
        browser.awaitText("#receivers", "No receivers yet");
        api.get(MONITOR).expect(404);
    }

    @Test
    void destinationsAreAddedMovedAndRemovedWhileTheOthersLoseNothing() {
        api.connected("camera", api.receiver("monitor", PATIENT), TRICKLE + ",'require':'any'," + PATIENT);
        int spare = api.receiver("spare", PATIENT);
        browser.open(api);
        assertThat(browser.texts(destination("default", "remove")))
                .as("the only one stays")
                .isEmpty();

        browser.press(endpoint("camera", "add"));
        browser.type(field("id"), "default", Keys.TAB, "127.0.0.1:9", Keys.ENTER);
        browser.awaitText(OFFER, "Edit default instead");
        browser.retype(field("id"), "backup", Keys.ENTER);
        browser.awaitText(endpoint("camera", "cause"), "backup is not connected to 127.0.0.1:9");
        assertThat(browser.text(endpoint("camera", "health"))).isEqualTo("degraded");
        assertThat(browser.text(destination("backup", "status"))).isIn("connecting", "error");
        assertThat(browser.text(destination("default", "status"))).isEqualTo("connected");

        browser.press(destination("backup", "change"));
        browser.retype(field("remote"), "127.0.0.1:" + spare, Keys.ENTER);
        browser.awaitText(destination("backup", "status"), "connected");

        browser.press(destination("backup", "remove"));
        browser.press("#confirm [data-slot=yes]");
        browser.awaitNone("[data-destination=backup]");
        JsonObject left = api.get(CAMERA).json().getJsonObject("destinations");
        assertThat(left.fieldNames()).containsExactly("default");
        assertThat(left.getJsonObject("default").getJsonObject("stats").getMap())
                .containsEntry("failed", 0)
                .containsEntry("resets", 0);
    }

    @Test
    void aNameThatExistsIsRefusedAndItsEditChangesOnlyWhatWasTouchedOnAir() {
        browser.open(api);
        browser.press("#endpoints [data-slot=create]");
        browser.type(field("id"), "camera", Keys.TAB, "127.0.0.1:9");
        // Made behind the dialog's back, so that only the service can know of it.
        api.connected("camera", api.receiver("monitor", PATIENT), PATIENT);
        api.post(CAMERA + "/payloads", new byte[10]).expect(200);
        JsonObject before = spec(CAMERA);
        browser.keys(Keys.ENTER);
        browser.awaitText(ERROR, "The name camera is taken");
        assertThat(spec(CAMERA)).isEqualTo(before);

        browser.press(OFFER);
        browser.awaitText("#editor h2", "Edit endpoint camera");
        api.patch(CAMERA, "{'require':'any'}").expect(200);
        browser.type(field("live"), "Drop");
        submitWithMore("{\"deadline\": \"5s\"}");
        browser.awaitText(endpoint("camera", "summary"), "live");
        assertThat(spec(CAMERA))
                .isEqualTo(before.put("live", true).put("deadline", "5s").put("require", "any"));
        assertThat(api.stats(CAMERA).getMap()).containsEntry("delivered", 1).containsEntry("resets", 0);
    }

    @Test
    void moreSettingsAreMergedWithTheChosenSource() {
        browser.open(api);
        browser.press("#endpoints [data-slot=create]");
        browser.type(field("id"), "camera", Keys.TAB, "127.0.0.1:9", Keys.TAB, "Colour");
        submitWithMore("[1]");
        browser.awaitText(ERROR, "must be a JSON object");
        browser.retype(field("more"), "{\"source\":{\"count\":3},\"streams\":{\"1\":{\"video\":{\"height\":8}}}}");
        browser.press("#editor [data-slot=submit]");
        browser.awaitText(endpoint("camera", "summary"), "source: bars");

        JsonObject spec = spec(CAMERA);
        assertThat(spec.getJsonObject("source").getMap())
                .containsEntry("pattern", "bars")
                .containsEntry("count", 3);
        assertThat(spec.getJsonObject("streams")
                        .getJsonObject("1")
                        .getJsonObject("video")
                        .getMap())
                .containsEntry("width", 1920)
                .containsEntry("height", 8);
    }

    @Test
    void aReceiverIsChangedOnAirAndReplacedOnlyWhenAskedTo() {
        api.connected("camera", api.receiver("monitor", PATIENT), TRICKLE + "," + PATIENT);
        browser.open(api);
        browser.press(receiver("monitor", "edit"));
        browser.type(field("file"), folder.resolve("recording").toString(), Keys.ENTER);
        eventually().until(() -> folder.resolve("recording").toFile().length() > 0);
        assertThat(api.stats(CAMERA).getMap()).containsEntry("failed", 0).containsEntry("resets", 0);

        browser.press(receiver("monitor", "edit"));
        submitWithMore("{\"bufferSize\": \"128MiB\"}");
        browser.awaitText(ERROR, "bufferSize cannot change in place");
        assertThat(spec(MONITOR).getLong("bufferSize")).isEqualTo(256L << 20);
        browser.press(OFFER);
        browser.awaitNone("#editor[open]");
        assertThat(spec(MONITOR).getMap())
                .containsEntry("bufferSize", 128 << 20)
                .containsEntry("file", folder.resolve("recording").toString());
    }

    @Test
    void aDoubleClickOnStopOrStartIsOneAction() {
        api.connected("camera", api.receiver("monitor", PATIENT), PATIENT);
        browser.open(api);
        browser.recordRequests();
        String toggle = endpoint("camera", "toggle");

        for (String next : new String[] {"Start", "Stop"}) {
            browser.click(toggle, 1);
            browser.awaitText(toggle, next);
            browser.awaitNone("[aria-busy]");
            browser.click(toggle, 2);
        }
        // Should the buttons shift under the pointer, the second click lands on this one.
        browser.click(endpoint("camera", "reset"), 2);
        assertThat(browser.requests())
                .filteredOn(request -> !request.startsWith("GET"))
                .containsExactly("POST v1/endpoints/camera/stop", "POST v1/endpoints/camera/start");

        api.awaitState(CAMERA, "connected");
        long resets = api.stats(CAMERA).getLong("resets");
        browser.press(endpoint("camera", "reset"));
        eventually().until(() -> api.stats(CAMERA).getLong("resets") > resets);
        browser.awaitText("#events", "endpoints/camera stopped");
    }

    private void tabAndPress(String selector) {
        browser.awaitNone("[aria-busy]");
        browser.tabTo(selector);
        browser.keys(Keys.ENTER);
    }

    private void submitWithMore(String json) {
        browser.press("#editor summary");
        browser.type(field("more"), json);
        browser.press("#editor [data-slot=submit]");
    }

    private JsonObject spec(String path) {
        return api.get(path).expect(200).json().getJsonObject("spec");
    }

    private static String field(String name) {
        return "#editor [name=" + name + "]";
    }
}
