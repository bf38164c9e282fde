package dev.efatx.tx.queue;

import dev.efatx.api.Outcome.Status;
import dev.efatx.core.Values;
import dev.efatx.loop.Host;
import dev.efatx.loop.Latencies;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What has become of payloads, at one destination or at an endpoint as a whole. */
public class Stats {
    public long packets;

    public long retries;
    public long resets;

    long accepted;

    private final Latencies latencies = new Latencies();
    private final Map<Failure.Cause, long[]> failedByCause = new EnumMap<>(Failure.Cause.class);
    private long flushes;
    private long delivered;
    private long sent;
    private long failed;
    private long late;
    private long bytes;
    private long lastPayloadAt;
    private long goodAt;
    private long failedAt;
    private long lateAt;
    private @Nullable Failure lastFailure;
    private @Nullable Instant lastPayloadTime;

    /** A batch of so many packets has been posted. */
    public final void flushed(int count) {
        packets += count;
        flushes++;
    }

    final void count(
            Status status,
            @Nullable Failure failure,
            int payloads,
            long size,
            long latencyMicros,
            boolean isLate,
            long now) {
        if (isLate) {
            late += payloads;
            lateAt = now;
        }
        if (failure != null) {
            failedAt = now;
            lastFailure = failure;
            failed += payloads;
            failedByCause.computeIfAbsent(failure.cause(), _ -> new long[1])[0] += payloads;
            return;
        }
        if (status == Status.DELIVERED) {
            delivered += payloads;
        } else {
            sent += payloads;
        }
        bytes += size;
        lastPayloadAt = now;
        goodAt = now;
        latencies.record(latencyMicros, payloads, now);
    }

    public final long dropped() {
        return failedByCause.containsKey(Failure.Cause.DROPPED) ? failedByCause.get(Failure.Cause.DROPPED)[0] : 0;
    }

    public final long late() {
        return late;
    }

    /** The last failure, if there has been one since then. */
    public final @Nullable Failure failureSince(long since) {
        return failedAt > since ? lastFailure : null;
    }

    public final boolean wasLateSince(long since) {
        return lateAt > Math.max(0, since);
    }

    /** Whether no payload has succeeded since so long before the last failure. */
    public final boolean onlyFailedFor(long nanos) {
        return goodAt == 0 || goodAt < failedAt - nanos;
    }

    public JsonObject toJson(Host host) {
        if (lastPayloadAt != 0) {
            lastPayloadTime = Instant.ofEpochSecond(0, host.epochNanos() - (host.now() - lastPayloadAt));
            lastPayloadAt = 0;
        }
        JsonObject causes = new JsonObject();
        failedByCause.forEach((cause, count) -> causes.put(cause.toString(), count[0]));
        return new JsonObject()
                .put("accepted", accepted)
                .put("delivered", delivered)
                .put("sent", sent)
                .put("failed", failed)
                .put("failedByCause", causes)
                .put("pending", accepted - delivered - sent - failed)
                .put("late", late)
                .put("bytes", bytes)
                .put("packets", packets)
                .put("flushes", flushes)
                .put("retries", retries)
                .put("resets", resets)
                .put("lastPayloadAt", Values.text(lastPayloadTime))
                .put("latencyMicros", latencies.toJson());
    }
}
