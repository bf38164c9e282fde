package dev.efatx.config;

import dev.efatx.core.Values;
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
        long offset,
        @Nullable Long length,
        @Nullable String tag) {
    public static RegionSpec read(Fields fields) {
        fields.only("path", "offset", "length", "tag");
        return new RegionSpec(
                fields.required("path", Values::path),
                fields.get("offset", Values::size, 0L),
                fields.has("length") ? fields.size("length", 1, Long.MAX_VALUE, 0) : null,
                fields.text("tag"));
    }

    public JsonObject toJson() {
        return Values.present(new JsonObject()
                .put("path", path.toString())
                .put("offset", offset)
                .put("length", length)
                .put("tag", tag));
    }
}
