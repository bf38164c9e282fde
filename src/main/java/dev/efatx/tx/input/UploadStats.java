package dev.efatx.tx.input;

import dev.efatx.api.EfatxException;
import dev.efatx.tx.queue.Result;
import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/**
 * How an upload ended.
 *
 * @param bytes of the payloads delivered or sent
 * @param unbroken how many were delivered or sent before the first that failed
 * @param discardedBytes a remainder that was less than a frame or a sample
 * @param last the only payload's outcome, or the first failed one's
 * @param error what ended it early
 */
public record UploadStats(
        long payloads,
        long bytes,
        long delivered,
        long sent,
        long failed,
        long unbroken,
        long discardedBytes,
        @Nullable Result last,
        @Nullable EfatxException error) {
    public JsonObject toJson() {
        return JsonObject.of(
                "payloads",
                payloads,
                "bytes",
                bytes,
                "delivered",
                delivered,
                "sent",
                sent,
                "failed",
                failed,
                "discardedBytes",
                discardedBytes);
    }
}
