package dev.efatx.wire;

import dev.efatx.fabric.Provider;
import java.util.Set;

/**
 * What efatx ends tell each other inside CDI's datagrams. Every count is cumulative, so a message that is lost,
 * repeated or late does no harm.
 */
public sealed interface Message {
    /** With Reset: the transmitter is efatx. */
    record Hello() implements Message {}

    /** With the Ack of Reset: what the receiver can do. */
    record Welcome(Set<Provider> providers, int maxPayloadSize) implements Message {}

    /** With ProtocolVersion: what the transmitter wants. It pings often enough for the stricter timeout of the two. */
    record Choice(Provider provider, int packetSize, boolean checksum, int peerTimeoutMillis) implements Message {}

    /** With its Ack: the packet size, the token that marks this connection's packets, and the receiver's timeout. */
    record Accept(int packetSize, int token, int peerTimeoutMillis) implements Message {}

    /**
     * With Ping: the transmitter's side of the credit account.
     *
     * @param wanted what {@link Status#granted} must reach for the next payload to start; 0 if none is waiting
     * @param seen the {@link Status#granted} that it knew of when it asked
     * @param returned credit given back
     * @param busy whether it would like credit in advance
     */
    record Demand(long wanted, long seen, long returned, boolean busy) implements Message {}

    /**
     * With Connected and the Ack of Ping, and unasked whenever it changes: the receiver's side.
     *
     * @param delivered payloads that the sink has taken
     * @param granted credit given
     * @param progress rises while packets arrive or the sink writes
     * @param reclaim whether credit that cannot start a payload should go back: another transmitter is waiting for it,
     *     or it crossed this one's request
     * @param reading whether it is taking packets, so that sends which do not complete are the data path's fault
     */
    record Status(int token, long delivered, long granted, long progress, boolean reclaim, boolean reading)
            implements Message {}

    /** With Reset, from either end: the connection is over, after this many payloads were delivered. */
    record Goodbye(Reason reason, int token, long delivered, String text) implements Message {}

    /** Why a connection ended. */
    enum Reason {
        CLOSED(0),
        LOST(1),
        REFUSED(2),
        CHECKSUM(3),
        SINK(4);

        private final int code;

        Reason(int code) {
            this.code = code;
        }

        /** A reason from a later version counts as {@link #LOST}. */
        static Reason of(int code) {
            for (Reason reason : values()) {
                if (reason.code == code) {
                    return reason;
                }
            }
            return LOST;
        }

        int code() {
            return code;
        }
    }
}
