package dev.efatx.tx;

import dev.efatx.api.EfatxException;
import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/**
 * How a long body ended.
 *
 * @param bytes of the payloads delivered or sent
 * @param discardedBytes a remainder that was less than a frame or a sample
 * @param last the last payload's outcome; the first failed one's, if a failure ended it
 * @param error what ended it early
 */
public record Tally(
        long payloads,
        long bytes,
        long delivered,
        long sent,
        long failed,
        long discardedBytes,
        @Nullable Result last,
        @Nullable EfatxException error) {
    public JsonObject toJson() {
        return new JsonObject()
                .put("payloads", payloads)
                .put("bytes", bytes)
                .put("delivered", delivered)
                .put("sent", sent)
                .put("failed", failed)
                .put("discardedBytes", discardedBytes);
    }
}
