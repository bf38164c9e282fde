package dev.efatx.rx.output;

import dev.efatx.config.StreamSpec;
import dev.efatx.core.PayloadInfo;
import dev.efatx.loop.Agent;
import dev.efatx.media.Baseline;
import dev.efatx.media.Timeline;
import dev.efatx.wire.ExtraData;
import dev.efatx.wire.Timestamps;
import io.vertx.core.json.JsonObject;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** One stream at a receiver: what has come, what its timestamps show to be missing, and whether it has stopped. */
final class StreamStats {
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    /** How long after two transmitters last took turns the stream counts as mixed. */
    private static final long CONFLICT_NANOS = 2 * SECOND;

    long payloads;
    long bytes;
    PayloadInfo last;

    @Nullable
    StreamSpec spec;

    /** When its present run of payloads began. */
    long runningSince;

    private final BiConsumer<String, String> report;
    private @Nullable Feed feed;
    private @Nullable Feed feedBefore;
    private long lastAt;
    private long lastNanos;
    private long conflictUntil;
    private long missing;
    private long gaps;
    private boolean idle;
    private long delayMicros;

    /** Gaps are reported at most once a second. */
    private long unreportedMissing;

    private long unreportedGaps;
    private long gapAt;
    private long mayReportAt;

    // The rate is that of the last full second.
    private long countedFrom;
    private long counted;
    private @Nullable Double rate;

    /** The listener gets an error's code and detail. */
    StreamStats(PayloadInfo first, BiConsumer<String, String> report) {
        last = first;
        spec = Baseline.parse(first.config());
        this.report = report;
    }

    /** Returns whether {@link #restUntil} may have come nearer. */
    boolean arrived(Feed from, PayloadInfo info, int size, long now, long tai) {
        boolean begins = feed == null || idle;
        boolean sameFormat = Objects.equals(info.config(), last.config());
        spec = sameFormat ? spec : Baseline.parse(info.config());
        long nanos = spec == null ? 0 : spec.nanos(size);
        if (feed != null && from != feed) {
            changeOver(from, feed, now);
        }
        long hole = info.timestamp() - last.timestamp() - lastNanos;
        long unit = Math.max(lastNanos, nanos);
        // Another transmitter has another time line, so there the silence must bear the timestamps out.
        if (feed != null
                && sameFormat
                && unit > 0
                && now >= conflictUntil
                && hole > Math.max(unit / 2, Timeline.JITTER / 2)
                && (from == feed || now - lastAt >= hole / 2)) {
            long count = Math.max(1, (hole + unit / 2) / unit);
            missing += count;
            gaps++;
            unreportedMissing += count;
            unreportedGaps++;
            gapAt = info.timestamp();
        }
        counted++;
        if (begins || now - countedFrom >= SECOND) {
            rate = begins ? null : Math.round(counted * 100.0 * SECOND / (now - countedFrom)) / 100.0;
            countedFrom = now;
            counted = 0;
        }
        runningSince = begins ? now : runningSince;
        delayMicros = (tai - info.timestamp()) / 1000;
        feed = from;
        last = info;
        lastAt = now;
        lastNanos = nanos;
        idle = false;
        return begins || !sameFormat || unreportedGaps > 0;
    }

    /** Whether it is video or audio that is still coming. */
    boolean isRunning() {
        return lastNanos > 0 && !idle;
    }

    void work(long now) {
        if (unreportedGaps > 0 && now >= mayReportAt) {
            report.accept(
                    "gap",
                    "stream " + last.stream() + " is missing " + unreportedMissing
                            + (spec != null && spec.video() != null ? " frames" : " pieces of audio")
                            + (unreportedGaps > 1 ? " in " + unreportedGaps + " gaps, the last" : "") + " before "
                            + Timestamps.format(gapAt)
                            + ": see the transmitter's stats.failedByCause and discontinuities");
            unreportedMissing = 0;
            unreportedGaps = 0;
            mayReportAt = now + SECOND;
        }
        if (now >= idleAt()) {
            idle = true;
            report.accept(
                    "idle",
                    "stream " + last.stream() + " has stopped: nothing has come since "
                            + Timestamps.format(last.timestamp()));
        }
    }

    long restUntil() {
        return Math.min(idleAt(), unreportedGaps > 0 ? mayReportAt : Agent.NEVER);
    }

    JsonObject toJson(long now) {
        ExtraData.Config config = last.config();
        boolean silent = idle || now - lastAt > SECOND + 3 * lastNanos;
        return new JsonObject()
                .put("uri", config == null ? null : config.uri())
                .put("config", config == null ? null : config.text())
                .put("payloads", payloads)
                .put("bytes", bytes)
                .put("timestamp", Timestamps.format(last.timestamp()))
                .put("userData", Long.toUnsignedString(last.userData()))
                .put("missing", missing)
                .put("gaps", gaps)
                .put("idle", silent)
                .put("rate", silent ? (Double) 0.0 : rate)
                .put("delayMicros", silent ? null : delayMicros);
    }

    private long idleAt() {
        return isRunning() ? lastAt + Math.max(SECOND, 3 * lastNanos) : Agent.NEVER;
    }

    /** One transmitter may take over from another. If the first comes back, they are mixed. */
    private void changeOver(Feed to, Feed from, long now) {
        if (to == feedBefore && !to.isCancelled() && !from.isCancelled() && now - lastAt < CONFLICT_NANOS) {
            if (now >= conflictUntil) {
                report.accept(
                        "stream-conflict",
                        "both " + from.transmitter() + " and " + to.transmitter() + " send stream " + last.stream()
                                + ", and only format records tells them apart: give one another stream id");
            }
            conflictUntil = now + CONFLICT_NANOS;
        }
        feedBefore = from;
    }
}
