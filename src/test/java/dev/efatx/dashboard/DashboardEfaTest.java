package dev.efatx.dashboard;

import dev.efatx.testing.Api;
import dev.efatx.testing.Providers;
import dev.efatx.testing.SoftEfa;
import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The page of a service on the software EFA device. */
@Tag("efa")
class DashboardEfaTest extends BrowserTests {
    @Test
    void theLinksCountersMoveAndACutShowsItsDiffBesideTheError() throws IOException {
        SoftEfa net = keep(new SoftEfa(folder));
        Api api = net.serve("").api();
        api.connected("camera", api.receiver("monitor", ""), TRICKLE);
        browser.open(api);
        browser.awaitText(destination("default", "route"), Providers.UNDER_TEST + " on efa_0");
        browser.awaitMatch(card("Link efa_0") + " tbody", "(?s).*\\btx_bytes[^\\t]*\\t[1-9].*");

        net.cut();

        browser.awaitText(endpoint("camera", "health"), "failing");
        browser.awaitMatch(
                endpoint("camera", "diagnosis"),
                "(?s).*Link efa_0 in the [\\d.]+ s before: degraded.*unresponsive_remote_events[^\\n]* \\+[1-9].*");
        browser.awaitText("#troubles", "links/efa_0");
        browser.press("#events details:not([hidden]) summary");
        browser.awaitText("#events details[open]", "Link efa_0 in the");
    }
}
