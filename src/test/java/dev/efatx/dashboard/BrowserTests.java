package dev.efatx.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.fabric.Libfabric;
import dev.efatx.testing.LocalService;
import dev.efatx.testing.Settings;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What the tests of the dashboard share: one browser for the whole run, and the selectors of the page's parts. */
abstract class BrowserTests {
    static final String MARKUP = "<img src=x onerror=alert(1)>";
    static final String PROBLEM = "#top [data-slot=problem]";
    static final String FILTER = "#top [data-slot=filter]";
    static final String A_RATE = "[1-9][\\d.]* [kMG]?bit/s";

    /** Fields of an endpoint that make it send a little all the time. */
    static final String TRICKLE = "'source':{'pattern':'counter','payloadSize':10000,'rate':50}";

    /** A field of an endpoint or a receiver that keeps a loaded machine from looking like a lost peer. */
    static final String PATIENT = "'peerTimeout':'120s'";

    Browser browser;

    @TempDir
    Path folder;

    @RegisterExtension
    final BeforeEachCallback shareTheBrowser = context -> browser = context.getRoot()
            .getStore(ExtensionContext.Namespace.GLOBAL)
            .getOrComputeIfAbsent(Browser.class, _ -> new Browser(), Browser.class);

    private final Deque<AutoCloseable> started = new ArrayDeque<>();

    @AfterEach
    void thePageThrewNothingAndBrokeNoPolicy() throws Exception {
        try {
            browser.driver.get("about:blank");
            assertThat(browser.complaints()).isEmpty();
        } finally {
            while (!started.isEmpty()) {
                started.pop().close();
            }
        }
    }

    /** Closes it when the test ends. */
    <T extends AutoCloseable> T keep(T resource) {
        started.push(resource);
        return resource;
    }

    /** A service with these members of a YAML mapping. */
    LocalService serve(String members, Object... values) {
        return serve(Settings.of(members, values));
    }

    LocalService serve(JsonObject settings) {
        return keep(new LocalService(Libfabric.instance(), settings));
    }

    static String endpoint(String name, String slot) {
        return slot("Endpoint " + name, slot);
    }

    static String receiver(String name, String slot) {
        return slot("Receiver " + name, slot);
    }

    static String destination(String name, String slot) {
        return "[data-destination='" + name + "'] [data-slot=" + slot + "]";
    }

    /** A part of the card that has this label. */
    static String slot(String label, String slot) {
        return card(label) + " [data-slot=" + slot + "]";
    }

    static String card(String label) {
        return "[aria-label='" + label + "']";
    }

    /** A part of a card's chart of throughput: {@code first} is its figure. */
    static String throughput(String label, String slot) {
        return card(label) + " [data-chart=throughput] [data-slot=" + slot + "]";
    }
}
