package dev.efatx.cluster;

import dev.efatx.core.Values;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a node says of itself.
 *
 * @param url of its own HTTP API; null if it has none
 * @param listen its cluster address; null if it is on its own
 */
record Member(String name, @Nullable String url, @Nullable String listen, Instant startedAt) {
    static Member read(JsonObject json) {
        return new Member(
                Values.name(Objects.requireNonNull(json.getString("name"), "name")),
                json.getString("url"),
                json.getString("listen"),
                Objects.requireNonNull(json.getInstant("startedAt"), "startedAt"));
    }

    JsonObject toJson() {
        return JsonObject.of("name", name, "url", url, "listen", listen, "startedAt", startedAt.toString());
    }
}
