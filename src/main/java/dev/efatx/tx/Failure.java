package dev.efatx.tx;

import dev.efatx.api.EfatxException;

/** A cause, and the story behind it. */
public record Failure(Cause cause, String detail) {
    static final Failure DROPPED = new Failure(Cause.DROPPED, "the endpoint is live, and was disconnected or full");
    static final Failure LATE = new Failure(Cause.LATE, "it had not begun by its deadline");

    static String tooLargeForPeer(long size, long largest, boolean efatx) {
        return "a payload of " + size + " bytes is too large for the peer, which takes " + largest
                + (efatx
                        ? ": raise the receiver's maxPayloadSize"
                        : ": a CDI SDK receiver reassembles at most 5000 packets");
    }

    /** The same for a caller who expects an exception. */
    public EfatxException toException() {
        return cause.problem().because(cause + ": " + detail);
    }
}
