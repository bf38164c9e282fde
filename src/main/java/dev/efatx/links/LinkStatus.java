package dev.efatx.links;

import io.vertx.core.json.JsonObject;

/** A link as it is now, with its recent health. */
public record LinkStatus(Snapshot snapshot, Health health) {
    /** An entry of {@code GET /v1/links}. */
    public JsonObject toJson() {
        return snapshot.link().toJson().mergeIn(health.toJson());
    }
}
