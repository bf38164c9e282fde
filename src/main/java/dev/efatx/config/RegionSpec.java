package dev.efatx.config;

import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What a user asked a region to be: the body of its PUT.
 *
 * @param length null for the rest of the file
 */
public record RegionSpec(
        Path path,
        @Setting(size = true, or = "0") long offset,
        @Setting(size = true, min = "1") @Nullable Long length,
        @Nullable String tag) {
    public static RegionSpec read(JsonObject document) {
        return Binder.read(document, RegionSpec.class);
    }

    public JsonObject toJson() {
        return Binder.write(this);
    }
}
