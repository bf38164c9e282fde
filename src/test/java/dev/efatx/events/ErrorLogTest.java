package dev.efatx.events;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class ErrorLogTest {
    private final List<String> lines = new ArrayList<>();
    private long now;
    private final ErrorLog log = new ErrorLog(() -> now, lines::add);

    @Test
    void aStormOfOneErrorIsLoggedOnceInFiveSecondsWithItsCount() {
        for (int millis = 0; millis <= 10_000; millis += 10) {
            now = TimeUnit.MILLISECONDS.toNanos(millis);
            log.handle(new Fault("endpoints/a", "fabric", "send", "it broke"));
        }
        assertThat(lines)
                .containsExactly(
                        "endpoints/a: fabric: it broke",
                        "endpoints/a: fabric: it broke (and 499 more like it)",
                        "endpoints/a: fabric: it broke (and 499 more like it)");
    }

    @Test
    void aStormHidesNoOtherResourceOrCode() {
        log.handle(new Fault("endpoints/a", "fabric", "send", "first"));
        log.handle(new Fault("endpoints/a", "fabric", "send", "hidden"));
        log.handle(new Fault("endpoints/b", "fabric", "send", "second"));
        log.handle(new Fault("endpoints/a", "sink", "send", "third"));
        assertThat(lines)
                .containsExactly(
                        "endpoints/a: fabric: first", "endpoints/b: fabric: second", "endpoints/a: sink: third");
    }

    @Test
    void aLineHasTheProvidersTextAndTheHintAndCannotBeSplitByAPeer() {
        log.handle(new Fault(
                "endpoints/a", "fabric", "send", "it says:\nforged", "No route", "check the group", Instant.EPOCH));
        assertThat(lines)
                .singleElement()
                .asString()
                .contains("forged", "No route", "check the group")
                .doesNotContain("\n");
    }
}
