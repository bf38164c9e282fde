package dev.efatx.links;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * A link's counters at one moment.
 *
 * @param nanos the monotonic clock, which gives rates that a step of the wall clock cannot spoil
 * @param counters in the order of their keys
 * @param lifespan how long the kernel may repeat old values
 */
public record Snapshot(
        Link link,
        Instant takenAt,
        long nanos,
        List<Counter> counters,
        List<Unavailable> unavailable,
        Duration lifespan) {

    /** The counters whose names hold the pattern. */
    public JsonObject toJson(String pattern) {
        return new JsonObject()
                .put("link", link.name())
                .put("kind", link.kind().toString())
                .put("takenAt", takenAt.toString())
                .put("counters", matching(counters, pattern))
                .put("unavailable", unavailableJson(pattern));
    }

    /** What is left of this link now that it has gone. */
    Snapshot gone() {
        Link gone = new Link(link.name(), link.kind(), link.driver(), Link.GONE, List.of(), link.identity());
        return new Snapshot(gone, Instant.now(), System.nanoTime(), List.of(), List.of(), Duration.ZERO);
    }

    JsonArray unavailableJson(String pattern) {
        return new JsonArray(unavailable.stream()
                .filter(entry -> entry.matches(pattern))
                .map(Unavailable::toJson)
                .toList());
    }

    static JsonArray matching(List<Counter> counters, String pattern) {
        return new JsonArray(counters.stream()
                .filter(counter -> counter.key().name().contains(pattern))
                .map(Counter::toJson)
                .toList());
    }
}
