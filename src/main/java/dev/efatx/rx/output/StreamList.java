package dev.efatx.rx.output;

import dev.efatx.config.PayloadFormat;
import dev.efatx.core.PayloadInfo;
import dev.efatx.media.Timeline;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The streams that a NUT's header will name. It must name them all, so it waits a moment if they are only just beginning. */
final class StreamList {
    private static final long WAIT_NANOS = Timeline.TOLERANCE + TimeUnit.MILLISECONDS.toNanos(100);
    private static final int PAYLOADS_SEARCHED = 1024;

    private final Line line;
    private final PayloadStats stats;
    private long completeAt;

    StreamList(Line line, PayloadStats stats) {
        this.line = line;
        this.stats = stats;
    }

    /**
     * When the line, which has a payload, may be handed over; 0 for at once.
     *
     * @param named the only stream that its output takes; null for all
     */
    long completeAt(@Nullable Integer named, long now) {
        if (line.output.format() != PayloadFormat.NUT || line.handedAt != 0) {
            return 0;
        }
        if (completeAt == 0) {
            long lastBegan = stats.running(named).stream()
                    .mapToLong(stream -> stream.runningSince)
                    .max()
                    .orElse(now);
            completeAt = Math.max(1, lastBegan + WAIT_NANOS);
        }
        return completeAt;
    }

    /** Each stream's first payload in the line, or else its latest. */
    List<PayloadInfo> streams(@Nullable Integer named) {
        if (line.output.format() != PayloadFormat.NUT) {
            return List.of();
        }
        Map<Integer, PayloadInfo> streams = new TreeMap<>();
        line.waiting.stream()
                .limit(PAYLOADS_SEARCHED)
                .forEach(entry -> streams.putIfAbsent(entry.arrival().info.stream(), entry.arrival().info));
        stats.running(named).forEach(stream -> streams.putIfAbsent(stream.last.stream(), stream.last));
        return List.copyOf(streams.values());
    }
}
