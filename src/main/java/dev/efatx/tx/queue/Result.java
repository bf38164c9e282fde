package dev.efatx.tx.queue;

import dev.efatx.api.Outcome;
import dev.efatx.api.Outcome.Status;
import dev.efatx.core.Values;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A payload's outcome. */
public record Result(
        String id,
        Status status,
        @Nullable Failure failure,
        int bytes,
        int packets,
        long latencyMicros,
        boolean late,
        Verdicts verdicts)
        implements Outcome {
    @Override
    public Map<String, String> destinations() {
        return verdicts.byName();
    }

    @Override
    public @Nullable String cause() {
        return failure == null ? null : failure.cause().toString();
    }

    @Override
    public @Nullable String detail() {
        return failure == null ? null : failure.detail();
    }

    @Override
    public Duration latency() {
        return Duration.ofNanos(TimeUnit.MICROSECONDS.toNanos(latencyMicros));
    }

    public JsonObject toJson() {
        return Values.present(new JsonObject()
                .put("id", id)
                .put("outcome", status.name().toLowerCase(Locale.ROOT))
                .put("cause", cause())
                .put("detail", detail())
                .put("bytes", bytes)
                .put("packets", packets)
                .put("latencyMicros", latencyMicros)
                .put("late", late)
                .put("destinations", new JsonObject(new LinkedHashMap<>(destinations()))));
    }
}
