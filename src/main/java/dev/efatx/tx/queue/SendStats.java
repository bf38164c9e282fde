package dev.efatx.tx.queue;

import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.loop.Host;
import dev.efatx.loop.Latencies;
import io.vertx.core.json.JsonObject;
import java.util.regex.Pattern;

/** An endpoint's own stats, its payloads' ids and their recent outcomes. They carry over when it is replaced. */
public final class SendStats extends Stats {
    private static final Pattern NUMBER = Pattern.compile("0|[1-9]\\d{0,17}");

    public long discardedBytes;
    public long filled;
    public long discontinuities;

    final OutcomeLog outcomes = new OutcomeLog();

    private final String idPrefix;
    private final Latencies pacing = new Latencies();

    /** The random number makes its ids differ from any other endpoint's. */
    public SendStats(long random) {
        idPrefix = Long.toUnsignedString(random, Character.MAX_RADIX) + "-";
    }

    /** Notes how long after its time a paced payload is being accepted. A time of 0 means that it is not paced. */
    public void paced(long dueAt, long now) {
        if (dueAt != 0) {
            pacing.record(Math.max(0, now - dueAt) / 1000, now);
        }
    }

    public String id(Payload payload) {
        return idPrefix + payload.number;
    }

    /** The number in one of this endpoint's ids. */
    public long number(String id) {
        String digits = id.startsWith(idPrefix) ? id.substring(idPrefix.length()) : "";
        if (!NUMBER.matcher(digits).matches() || Long.parseLong(digits) >= accepted) {
            throw Problem.NOT_FOUND.because("this endpoint has accepted no payload " + Values.quote(id));
        }
        return Long.parseLong(digits);
    }

    /** The outcome of a payload that has one. */
    public Result outcome(long number) {
        Result result = outcomes.find(number, idPrefix + number);
        if (result == null) {
            throw Problem.GONE.because("the outcome of payload " + idPrefix + number
                    + " is no longer kept: only the last " + OutcomeLog.KEPT + " are");
        }
        return result;
    }

    /** The outcome of the payload that is being settled. */
    public Result lastOutcome() {
        return outcome(outcomes.lastNumber());
    }

    @Override
    public JsonObject toJson(Host host) {
        return super.toJson(host)
                .put("discardedBytes", discardedBytes)
                .put("filled", filled)
                .put("discontinuities", discontinuities)
                .put("pacingErrorMicros", pacing.toJson());
    }
}
