package dev.efatx.dashboard;

import static dev.efatx.cluster.Nodes.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.events.Fault;
import dev.efatx.links.Tree;
import dev.efatx.testing.Api;
import dev.efatx.testing.LocalService;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** What the page puts first, and what it says of it. */
class DashboardTroubleTest extends BrowserTests {
    @Test
    void aConnectedEndpointWhosePayloadsAllFailComesFirstWithTheCause() {
        Api api = serve("").api();
        int good = api.receiver("good", PATIENT);
        api.connected("a-well", good, PATIENT);
        api.connected("b-half", good, "'require':'any'," + PATIENT);
        api.patch("/v1/endpoints/b-half", "{'destinations':{'backup':{'remote':'127.0.0.1:9'}}}")
                .expect(200);
        String doomed = api.connected("c-doomed", good, "'deadline':'1us','dropLate':true," + PATIENT);
        browser.open(api);
        assertThat(browser.texts("#endpoints h3")).containsExactly("b-half", "a-well", "c-doomed");
        browser.type(endpoint("c-doomed", "edit"), Keys.ESCAPE);

        api.patch(doomed, "{" + TRICKLE + "}").expect(200);

        eventually()
                .untilAsserted(() -> assertThat(browser.texts("#endpoints [data-slot=health]"))
                        .containsExactly("failing", "degraded", "ok"));
        assertThat(browser.texts("#endpoints h3")).containsExactly("c-doomed", "b-half", "a-well");
        assertThat(browser.hasFocus(endpoint("c-doomed", "edit")))
                .as("the focus moves with its card")
                .isTrue();
        browser.awaitText(endpoint("c-doomed", "cause"), "every recent payload has failed: late");
        assertThat(api.stats(doomed).getLong("delivered")).isZero();
        browser.awaitText(endpoint("c-doomed", "summary"), "connected");
        browser.awaitText(endpoint("c-doomed", "failed"), "late");
        browser.awaitText(endpoint("c-doomed", "diagnosis"), "Link lo in the");
        browser.awaitText("#troubles", "failing endpoints/c-doomed", "degraded endpoints/b-half");
        assertThat(browser.driver.getTitle()).contains("in trouble");
        assertThat(browser.run("""
                const shape = badge => getComputedStyle(badge, "::before").clipPath;
                return new Set([...document.querySelectorAll("#endpoints [data-slot=health]")].map(shape)).size;
                """)).as("shapes for the three healths").isEqualTo(3L);
    }

    @Test
    void withTwoHundredEndpointsOnlyWhatIsOnScreenIsDrawnAndTheTroubleStaysThere() {
        Api api = serve("").api();
        IntStream.range(1, 200)
                .parallel()
                .forEach(number -> api.post(
                                api.endpoint("camera-" + number, 9, "'provider':'tcp','queueSize':'1MiB'") + "/stop")
                        .expect(200));
        api.endpoint("zebra", 9, "");
        browser.open(api);
        assertThat(browser.texts("#endpoints h3")).hasSize(200).startsWith("zebra", "camera-1", "camera-2");

        eventually().untilAsserted(() -> {
            assertThat(browser.text(card("Endpoint camera-199") + " .chart")).contains("0 bit/s");
            assertThat(browser.texts(card("Endpoint camera-199") + " .chart canvas"))
                    .isNotEmpty();
            assertThat(browser.texts(".chart canvas")).hasSizeLessThan(20);
        });
        assertThat(browser.isOnScreen(card("Endpoint zebra"))).isFalse();
        assertThat(browser.isOnScreen("#troubles li")).isTrue();
        assertThat(browser.isOnScreen("#events li")).isTrue();

        browser.run(
                "window.parts = [...document.querySelectorAll(arguments[0])]",
                card("Endpoint camera-100") + " [data-slot]");
        api.delete("/v1/endpoints/camera-198").expect(204);
        browser.awaitText("#events", "endpoints/camera-198 deleted");
        browser.awaitNone(card("Endpoint camera-198"));
        assertThat(browser.run("return window.parts.length > 0 && window.parts.every(part => part.isConnected)"))
                .as("another card is updated in place")
                .isEqualTo(true);

        browser.keys("/", "STOPPED a-17");
        browser.awaitText("#endpoints [data-slot=count]", "11 of 199");
        assertThat(browser.texts("#endpoints h3")).hasSize(11).startsWith("camera-17", "camera-170");
        browser.awaitText("#troubles", "endpoints/zebra", "not connected to 127.0.0.1:9");

        browser.press("#troubles a[data-slot=subject]");
        assertThat(browser.hasFocus(card("Endpoint zebra"))).isTrue();
        assertThat(browser.isOnScreen(card("Endpoint zebra"))).isTrue();
    }

    @Test
    void linksAreDiffedAndFilteredAndMarkupInNamesAndErrorsStaysText() {
        Tree tree = new Tree(folder)
                .net(MARKUP + "/statistics/rx_bytes", 2)
                .net(MARKUP + "/statistics/rx_errors", 0)
                .net("eth9/statistics/rx_errors", 0);
        LocalService service = serve("links: {interval: 250ms, sysfs: %s}", folder);
        browser.open(service.api());

        browser.press("#links [data-slot=mark]");
        browser.awaitText("#links [data-slot=mark]", "End the diff");
        tree.net(MARKUP + "/statistics/rx_bytes", "18446744073709551615").net(MARKUP + "/statistics/rx_errors", 7);
        service.server()
                .node()
                .events()
                .report(new Fault("endpoints/" + MARKUP, "fabric", "send", "it said " + MARKUP));
        browser.awaitText("#links tbody", "+18,446,744,073,709,551,613", "+7");
        browser.awaitText(slot("Link " + MARKUP, "health"), "degraded");
        browser.awaitText("#troubles", "links/" + MARKUP, "rx_errors");
        browser.awaitText("#events", "endpoints/" + MARKUP + " it said " + MARKUP);

        browser.press("#endpoints [data-slot=create]");
        browser.type("#editor [name=id]", "camera", Keys.TAB, MARKUP, Keys.ENTER);
        browser.awaitText("#editor [data-slot=error]", MARKUP, "HOST:PORT");
        assertThat(browser.texts("img:not(h1 img)")).isEmpty();
        browser.keys(Keys.ESCAPE);

        browser.type(FILTER, "RX_ERR");
        eventually()
                .untilAsserted(() -> assertThat(browser.text("#links article"))
                        .contains(MARKUP, "rx_errors")
                        .doesNotContain("rx_bytes", "eth9"));
    }
}
