package dev.efatx.dashboard;

import static dev.efatx.cluster.Nodes.eventually;
import static dev.efatx.cluster.Nodes.freePort;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.cluster.Nodes;
import dev.efatx.config.ServiceConfig;
import dev.efatx.events.EventType;
import dev.efatx.events.Events;
import dev.efatx.events.Fault;
import dev.efatx.fabric.Libfabric;
import dev.efatx.links.Tree;
import dev.efatx.testing.Api;
import dev.efatx.testing.LocalService;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;

class DashboardTest {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";

    private static Browser browser;

    @TempDir
    Path folder;

    @BeforeAll
    static void open() {
        browser = new Browser();
    }

    @AfterAll
    static void close() {
        browser.close();
    }

    @AfterEach
    void thePageThrewNothingAndBrokeNoPolicy() {
        browser.driver.get("about:blank");
        assertThat(browser.complaints()).isEmpty();
    }

    @Test
    void theDemosFiguresMoveAndItsEndpointCanBeStopped() throws IOException {
        String demo = Files.readString(Path.of("configs/demo.yaml")).replace(":2000", ":" + freePort());
        try (LocalService service = serve(ServiceConfig.load(Files.writeString(folder.resolve("demo.yaml"), demo)))) {
            browser.driver.get(service.api().url("/"));
            browser.awaitText(endpoint("studio", "state"), "connected");
            awaitGrowth(endpoint("studio", "done"));
            awaitGrowth(slot("Receiver main", "payloads"));
            eventually()
                    .untilAsserted(() -> assertThat(browser.text(endpoint("studio", "throughput")))
                            .matches("[1-9][\\d.]* [kMG]?bit/s"));
            eventually()
                    .untilAsserted(() ->
                            assertThat(browser.text(endpoint("studio", "p99"))).matches("[\\d.]+ [µm]?s"));
            assertThat(browser.driver.findElements(By.cssSelector(".chart canvas")))
                    .hasSize(2);

            browser.press(endpoint("studio", "toggle"));
            browser.awaitText(endpoint("studio", "state"), "stopped");
            assertThat(service.api().get("/v1/endpoints/studio").json().getString("state"))
                    .isEqualTo("stopped");
            browser.awaitText("#activity", "endpoints/studio stopped");
            assertThat(browser.driver.switchTo().activeElement().getText()).isEqualTo("Start");
        }
    }

    @Test
    void anEndpointIsCreatedSteeredAndDeletedByKeyboard() {
        try (LocalService service = serve(new JsonObject())) {
            Api api = service.api();
            browser.driver.get(api.url("/"));
            browser.awaitText("#endpoints", "No endpoints yet");
            int port = api.receiver("monitor", "");

            browser.press("#endpoints [data-slot=create]");
            browser.keys("camera", Keys.TAB, MARKUP, Keys.ENTER);
            browser.awaitText("#create [data-slot=error]", MARKUP, "HOST:PORT");
            browser.driver.findElement(By.name("remote")).clear();
            browser.type("[name=remote]", "127.0.0.1:" + port, Keys.ENTER);
            browser.awaitText(endpoint("camera", "state"), "connected");

            browser.press(endpoint("camera", "reset"));
            eventually().until(() -> api.stats("/v1/endpoints/camera").getLong("resets") > 0);
            api.post("/v1/endpoints/camera/stop").expect(200);
            browser.awaitText(endpoint("camera", "toggle"), "Start");
            browser.press(endpoint("camera", "toggle"));
            api.awaitState("/v1/endpoints/camera", "connected");

            browser.press(endpoint("camera", "delete"));
            browser.awaitText("#confirm", "Delete camera?");
            browser.keys(Keys.TAB, Keys.ENTER);
            browser.awaitText("#endpoints", "No endpoints yet");
            api.get("/v1/endpoints/camera").expect(404);
        }
    }

    @Test
    void figuresThatAStateChangeHasOvertakenDoNotUndoIt() {
        try (LocalService service = serve(JsonObject.of("links", JsonObject.of("interval", "60s")))) {
            Api api = service.api();
            String camera = api.connected("camera", api.receiver("monitor", ""), "");
            JsonObject earlier = api.get(camera).json();
            browser.driver.get(api.url("/"));
            browser.awaitText("#connection", "live");
            api.post(camera + "/stop").expect(200);
            browser.awaitText(endpoint("camera", "state"), "stopped");

            Events events = service.server().node().events();
            events.publish(EventType.ENDPOINTS_STATS, earlier);
            events.report(new Fault("endpoints/camera", "fabric", "send", "the figures have come"));

            browser.awaitText("#activity", "the figures have come");
            assertThat(browser.text(endpoint("camera", "toggle"))).isEqualTo("Start");
        }
    }

    @Test
    void anotherNodesLinksAreFilteredAndDiffedAndItsWordsStayText() {
        Tree tree = new Tree(folder)
                .net(MARKUP + "/statistics/rx_bytes", 0)
                .net(MARKUP + "/statistics/rx_errors", 0)
                .net("eth9/statistics/rx_errors", 0);
        int port = freePort();
        JsonObject farSettings = Nodes.settings("far", port);
        farSettings.getJsonObject("links").put("sysfs", folder.toString());
        try (LocalService near = serve(Nodes.settings("near", freePort(), port))) {
            try (LocalService far = serve(farSettings)) {
                far.api().connected("camera", far.api().receiver("monitor", ""), "");
                browser.driver.get(near.api().url("/"));
                browser.press("nav a[href='#far']");
                browser.awaitText(endpoint("camera", "state"), "connected");
                assertThat(browser.text("#endpoints button")).isEmpty();
                assertThat(browser.driver
                                .findElement(By.cssSelector("#elsewhere a"))
                                .getDomAttribute("href"))
                        .isEqualTo(far.api().url(""));

                eventually().untilAsserted(() -> {
                    tree.net("eth9/statistics/tx_bytes", System.currentTimeMillis());
                    assertThat(browser.text("#links tbody")).contains("tx_bytes");
                });

                tree.net(MARKUP + "/statistics/rx_bytes", 2);
                browser.press("#links [data-slot=mark]");
                browser.awaitText("#links [data-slot=mark]", "End the diff");
                tree.net(MARKUP + "/statistics/rx_bytes", "18446744073709551615")
                        .net(MARKUP + "/statistics/rx_errors", 7);
                browser.awaitText("#links tbody", "+18,446,744,073,709,551,613", "+7");
                browser.awaitText(slot("Link " + MARKUP, "health"), "degraded");
                browser.awaitText("nav", "trouble");

                browser.type("#links [data-slot=filter]", "RX_ERR");
                eventually()
                        .untilAsserted(() -> assertThat(browser.text("#links article"))
                                .contains(MARKUP, "rx_errors")
                                .doesNotContain("rx_bytes", "eth9"));

                far.server()
                        .node()
                        .events()
                        .report(new Fault("endpoints/camera", "fabric", "send", "it said " + MARKUP));
                browser.awaitText("#activity", "it said " + MARKUP);
                assertThat(browser.driver.findElements(By.cssSelector("main img")))
                        .isEmpty();
            }
            browser.awaitText("nav", "gone");
            browser.awaitText("#problem", "'far'");
        }
    }

    @Test
    void itReconnectsByItselfAndAsksForTheTokenUntilItIsRight() throws IOException {
        JsonObject http = JsonObject.of("listen", "127.0.0.1:" + freePort());
        try (LocalService service = serve(JsonObject.of("http", http))) {
            browser.driver.get(service.api().url("/"));
            browser.awaitText("#connection", "live");
        }
        browser.awaitText("#connection", "reconnecting");

        String token = "a-token-that-is-long-enough-0123456789";
        http.put(
                "tokenFile",
                Files.writeString(folder.resolve("token"), token + "\n").toString());
        JsonObject receivers = JsonObject.of("monitor", JsonObject.of("listen", "127.0.0.1:0"));
        try (LocalService _ = serve(JsonObject.of("http", http, "receivers", receivers))) {
            browser.type("#token input", "wrong", Keys.ENTER);
            browser.awaitText("#token", "That token was refused");
            browser.type("#token input", token, Keys.ENTER);
            browser.awaitText("#connection", "live");
            browser.awaitText(slot("Receiver monitor", "throughput"), "0 bit/s");
            browser.awaitNone("#token");
        }
    }

    @Test
    void onlyItsOwnFilesAreServedAndNoOtherSiteMayFrameThem() {
        try (LocalService service = serve(new JsonObject())) {
            Api api = service.api();
            HttpResponse<String> page = Api.CLIENT
                    .sendAsync(
                            HttpRequest.newBuilder(URI.create(api.url("/"))).build(),
                            HttpResponse.BodyHandlers.ofString())
                    .join();
            assertThat(page.headers().firstValue("Content-Security-Policy").orElseThrow())
                    .contains("default-src 'none'", "frame-ancestors 'none'")
                    .doesNotContain("unsafe");
            api.get("/dashboard/nothing.js").refused(404, "not-found", "nothing.js");
            api.get("/dashboard/..%2FEfatx.class").refused(404, "not-found");
        }
    }

    private static LocalService serve(JsonObject settings) {
        return new LocalService(
                Libfabric.instance(),
                JsonObject.of("links", JsonObject.of("interval", "250ms")).mergeIn(settings, true));
    }

    private static String slot(String label, String slot) {
        return "[aria-label='" + label + "'] [data-slot=" + slot + "]";
    }

    private static String endpoint(String name, String slot) {
        return slot("Endpoint " + name, slot);
    }

    private static void awaitGrowth(String selector) {
        eventually().until(() -> !browser.text(selector).isEmpty());
        long first = number(selector);
        eventually().untilAsserted(() -> assertThat(number(selector)).isGreaterThan(first));
    }

    private static long number(String selector) {
        return Long.parseLong(browser.text(selector).replace(",", ""));
    }
}
