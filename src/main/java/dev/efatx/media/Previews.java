package dev.efatx.media;

import dev.efatx.config.StreamSpec;
import dev.efatx.wire.ExtraData;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Who waits for a look at a stream's next payload. While nobody does, it costs one test for each. It belongs to one loop. */
public final class Previews {
    /** How long a caller should wait for a payload. */
    public static final Duration PATIENCE = Duration.ofMillis(1500);

    private static final int MAX_STREAMS = 256;

    /** However many ask, a stream is looked at no more often than this. */
    private static final long SPACING_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private record Request(Promise<Preview> preview, long askedAt) {}

    /** By stream; raw stands for any video. */
    private final Map<Integer, Request> requests = new HashMap<>();

    /** The future may never complete. */
    public Future<Preview> next(@Nullable Integer stream, long now) {
        if (requests.size() >= MAX_STREAMS) {
            requests.clear();
        }
        return requests.compute(
                        stream == null ? ExtraData.RAW : stream,
                        (_, old) -> old != null && now - old.askedAt < SPACING_NANOS ? old : renewed(old, now))
                .preview
                .future();
    }

    public boolean wants(int stream) {
        return !requests.isEmpty() && (isOpen(requests.get(stream)) || isOpen(requests.get(ExtraData.RAW)));
    }

    public void offer(int stream, @Nullable StreamSpec spec, ByteBuffer payload, long now) {
        Preview preview = spec == null || (spec.video() == null && !isOpen(requests.get(stream)))
                ? null
                : Preview.of(spec, payload);
        for (int key : new int[] {stream, ExtraData.RAW}) {
            if (preview != null && requests.containsKey(key) && (key == stream || preview.isPicture())) {
                requests.get(key).preview.tryComplete(preview);
            }
        }
        requests.values().removeIf(request -> now - request.askedAt > PATIENCE.toNanos());
    }

    private static boolean isOpen(@Nullable Request request) {
        return request != null && !request.preview.future().isComplete();
    }

    /** Those who still wait are served too, but those who have given up are let go. */
    private static Request renewed(@Nullable Request old, long now) {
        return old != null && isOpen(old) && now - old.askedAt < PATIENCE.toNanos()
                ? old
                : new Request(Promise.promise(), now);
    }
}
