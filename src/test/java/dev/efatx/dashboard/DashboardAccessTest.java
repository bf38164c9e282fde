package dev.efatx.dashboard;

import static dev.efatx.cluster.Nodes.freePort;
import static dev.efatx.dashboard.Browser.CONNECTION;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import dev.efatx.testing.LocalService;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** The dashboard and Swagger UI with a token, and behind a proxy. */
class DashboardAccessTest extends BrowserTests {
    @Test
    void theDashboardAsksForTheTokenUntilItIsRightAndKeepsItOverAReload() throws IOException {
        browser.driver.get(serveWithToken().api().url("/"));
        browser.type("#token input", "barley", Keys.ENTER);
        browser.awaitText("#token", "That token was refused");
        browser.type("#token input", "sesame", Keys.ENTER);
        assertThatItReadsListensAndSteers();

        browser.driver.navigate().refresh();
        browser.awaitText(endpoint("tone", "health"), "stopped");
        assertThat(browser.texts("#token[open]")).isEmpty();
    }

    @Test
    void theDashboardWorksBelowAProxysPrefix() {
        LocalService service = serve(toneToItself());
        PrefixProxy proxy = new PrefixProxy(service.vertx(), service.api().port());

        browser.driver.get(proxy.url("/"));

        assertThatItReadsListensAndSteers();
        assertThat(proxy.strays()).isEmpty();
    }

    @Test
    void swaggerUiAsksForTheTokenAndTriesARouteWithItBelowAProxysPrefix() throws IOException {
        LocalService service = serveWithToken();
        PrefixProxy proxy = new PrefixProxy(service.vertx(), service.api().port());
        browser.driver.get(proxy.url("/docs"));
        browser.type("#token", "barley", Keys.ENTER);
        browser.awaitText("#status", "token is wrong");
        browser.retype("#token", "sesame", Keys.ENTER);

        String operation = "#operations-receivers-listReceivers ";
        for (String control : new String[] {".opblock-summary-control", ".try-out__btn", ".execute"}) {
            browser.type(operation + control, Keys.ENTER);
        }

        browser.awaitText(operation + ".live-responses-table", "200", "monitor-7");
        assertThat(proxy.strays()).isEmpty();
    }

    @Test
    void onlyItsOwnFilesAreServedAndNoOtherSiteMayFrameThem() {
        Api api = serve("").api();
        HttpResponse<String> page = Api.CLIENT
                .sendAsync(
                        HttpRequest.newBuilder(URI.create(api.url("/"))).build(), HttpResponse.BodyHandlers.ofString())
                .join();
        assertThat(page.headers().firstValue("Content-Security-Policy").orElseThrow())
                .contains("default-src 'none'", "frame-ancestors 'none'")
                .doesNotContain("unsafe");
        api.get("/dashboard/nothing.js").refused(404, "not-found", "nothing.js");
        api.get("/dashboard/..%2FEfatx.class").refused(404, "not-found");
    }

    /** One of each kind of request that the page makes. */
    private void assertThatItReadsListensAndSteers() {
        browser.awaitText(CONNECTION, "live");
        browser.awaitText(receiver("monitor-7", "level"), "-20");
        browser.press(endpoint("tone", "toggle"));
        browser.awaitText(endpoint("tone", "health"), "stopped");
        browser.awaitText("#events", "endpoints/tone stopped");
    }

    private LocalService serveWithToken() throws IOException {
        return serve("http: {tokenFile: %s}, %s", Files.writeString(folder.resolve("token"), "sesame"), toneToItself());
    }

    private static String toneToItself() {
        String address = "'127.0.0.1:" + freePort() + "'";
        return "receivers: {monitor-7: {listen: " + address + "}}, endpoints: {tone: {remote: " + address
                + ", source: {pattern: tone}, streams: {1: {audio: {}}}}}";
    }
}
