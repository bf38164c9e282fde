package dev.efatx.tx.queue;

import dev.efatx.api.EfatxException;
import dev.efatx.core.Problem;
import dev.efatx.events.Fault;
import dev.efatx.memory.Region;
import java.util.Arrays;
import java.util.Locale;

/** Why a payload failed, and the story behind it. */
public record Failure(Cause cause, String detail) {
    public static final Failure DROPPED =
            new Failure(Cause.DROPPED, "the endpoint is live, and was disconnected or full");
    public static final Failure LATE = new Failure(Cause.LATE, "it had not begun by its deadline");
    static final Failure OVERTAKEN =
            new Failure(Cause.DROPPED, "the destination was away or behind, and another had delivered it");

    /** An outcome's {@code cause}. */
    public enum Cause {
        CONNECTION_LOST,
        TIMEOUT,
        DROPPED,
        LATE,
        CHECKSUM,
        SINK,
        TOO_LARGE,
        STOPPED,
        FABRIC;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    /** What pending payloads fail with when their connection ends in an error. */
    public static Failure of(Fault fault) {
        return new Failure(
                Arrays.stream(Cause.values())
                        .filter(cause -> cause.toString().equals(fault.code()))
                        .findFirst()
                        .orElse(Cause.CONNECTION_LOST),
                fault.describe());
    }

    public static Failure tooLarge(long size, long largest, boolean efatx) {
        return new Failure(
                Cause.TOO_LARGE,
                "a payload of " + size + " bytes is too large for the peer, which takes " + largest
                        + (efatx
                                ? ": raise the receiver's maxPayloadSize"
                                : ": a CDI SDK receiver reassembles at most 5000 packets"));
    }

    public static Failure shortened(Region region) {
        return new Failure(
                Cause.FABRIC,
                "the file of region " + region.name() + " has been shortened, and no longer holds the payload");
    }

    /** What a waiting caller is told. */
    public Problem problem() {
        return cause == Cause.TIMEOUT
                ? Problem.TIMEOUT
                : cause == Cause.TOO_LARGE ? Problem.TOO_LARGE : Problem.PAYLOAD_FAILED;
    }

    public EfatxException toException() {
        return problem().because(cause + ": " + detail);
    }
}
