package dev.efatx.links;

import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/**
 * Something that could not be read.
 *
 * @param group null if no group of the port or device could be found
 * @param name null if it is the whole group
 */
public record Unavailable(
        @Nullable Integer port,
        @Nullable String group,
        @Nullable String name,
        String reason) {
    /** A whole group may hold a match for any pattern. */
    boolean matches(String pattern) {
        return name == null || name.contains(pattern);
    }

    JsonObject toJson() {
        return new JsonObject()
                .put("port", port)
                .put("group", group)
                .put("name", name)
                .put("reason", reason);
    }
}
