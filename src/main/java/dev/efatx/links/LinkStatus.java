package dev.efatx.links;

import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/** A link as it is now, with its recent health, and the diff of the last two samples if there have been two. */
public record LinkStatus(
        Snapshot snapshot, Health health, @Nullable Diff lastDiff) {
    /** An entry of {@code GET /v1/links}. */
    public JsonObject toJson() {
        return snapshot.link()
                .toJson()
                .mergeIn(health.toJson())
                .put("lastDiff", lastDiff == null ? null : lastDiff.toJson(""));
    }
}
