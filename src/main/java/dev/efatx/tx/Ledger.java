package dev.efatx.tx;

import dev.efatx.api.Outcome.Status;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.loop.Host;
import dev.efatx.loop.Latencies;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.EnumMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An endpoint's books: its figures and recent outcomes. They carry over when the endpoint is replaced. */
final class Ledger {
    private static final Pattern NUMBER = Pattern.compile("0|[1-9]\\d{0,17}");

    /** Tells a receiver that connections are this endpoint's, and makes its ids differ from any other's. */
    final long transmitter;

    long packets;
    long flushes;
    long retries;
    long resets;
    long discardedBytes;

    private final Host host;
    private final String idPrefix;
    private final OutcomeLog outcomes = new OutcomeLog();
    private final Latencies latencies = new Latencies();
    private final Latencies pacing = new Latencies();
    private final Map<Cause, long[]> failedByCause = new EnumMap<>(Cause.class);
    private int epoch;
    private long accepted;
    private long delivered;
    private long sent;
    private long failed;
    private long late;
    private long bytes;
    private long lastPayloadAt;
    private @Nullable Instant lastPayloadTime;

    Ledger(Host host) {
        this.host = host;
        transmitter = host.random();
        idPrefix = Long.toUnsignedString(transmitter, Character.MAX_RADIX) + "-";
    }

    int nextEpoch() {
        return ++epoch;
    }

    void accept(Payload payload) {
        payload.id = accepted++;
    }

    /** Notes how long after its time a paced payload is being accepted. A time of 0 means that it is not paced. */
    void paced(long dueAt, long now) {
        if (dueAt != 0) {
            pacing.record(Math.max(0, now - dueAt) / 1000, now);
        }
    }

    void settle(Payload payload, long now) {
        if (payload.failure != null) {
            failed++;
            failedByCause.computeIfAbsent(payload.failure.cause(), _ -> new long[1])[0]++;
        } else {
            if (payload.status == Status.DELIVERED) {
                delivered++;
            } else {
                sent++;
            }
            bytes += payload.size;
            lastPayloadAt = now;
            latencies.record(payload.latencyMicros, now);
        }
        if (payload.late) {
            late++;
        }
        outcomes.record(payload);
    }

    String id(Payload payload) {
        return idPrefix + payload.id;
    }

    /** The outcome of a payload that has just been settled. */
    Result result(Payload payload) {
        return new Result(
                id(payload),
                payload.status,
                payload.failure,
                payload.size,
                payload.packets,
                payload.latencyMicros,
                payload.late);
    }

    /** The number in one of this endpoint's ids. */
    long number(String id) {
        String digits = id.startsWith(idPrefix) ? id.substring(idPrefix.length()) : "";
        if (!NUMBER.matcher(digits).matches() || Long.parseLong(digits) >= accepted) {
            throw Problem.NOT_FOUND.because("this endpoint has accepted no payload " + Values.quote(id));
        }
        return Long.parseLong(digits);
    }

    /** The outcome of an accepted payload; null if it is pending or no longer kept. */
    @Nullable
    Result find(long number) {
        return outcomes.find(number, idPrefix + number);
    }

    JsonObject toJson() {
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
                .put("discardedBytes", discardedBytes)
                .put("lastPayloadAt", Values.text(lastPayloadTime))
                .put("latencyMicros", latencies.toJson())
                .put("pacingErrorMicros", pacing.toJson());
    }
}
