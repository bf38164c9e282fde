package dev.efatx.tx;

import dev.efatx.fabric.FabricException;
import dev.efatx.wire.Message.Goodbye;
import org.jspecify.annotations.Nullable;

/**
 * Why a connection ended or never came up.
 *
 * @param code the error's public code
 * @param cause what pending payloads fail with
 */
record Loss(
        String code,
        Cause cause,
        String operation,
        String detail,
        @Nullable String providerText,
        @Nullable String hint) {
    /** Nothing answers on the control port. That is the usual state before a receiver starts. */
    static final String NO_ANSWER = "no-answer";

    /** The control port answers, but packets do not get through. */
    static final String DATA_PATH = "data-path";

    /** The two ends cannot work together as they are set up. */
    static final String REFUSED = "refused";

    static Loss of(Cause cause, String operation, String detail) {
        return new Loss(cause.toString(), cause, operation, detail, null, null);
    }

    static Loss connecting(String code, String detail, @Nullable String hint) {
        return new Loss(code, Cause.CONNECTION_LOST, "connect", detail, null, hint);
    }

    /** A completion that fails is how most providers say that the peer has gone. */
    static Loss of(FabricException failure, String peer) {
        Cause cause = failure.operation().equals("completion") ? Cause.CONNECTION_LOST : Cause.FABRIC;
        return new Loss(
                cause.toString(),
                cause,
                "send",
                "a send on the data path to " + peer + " failed in " + failure.operation(),
                failure.providerText(),
                failure.hint());
    }

    static Loss of(Goodbye goodbye, String peer) {
        String detail = "the receiver at " + peer + " says: " + goodbye.text();
        return switch (goodbye.reason()) {
            case CLOSED, LOST -> of(Cause.CONNECTION_LOST, "send", detail);
            case REFUSED -> connecting(REFUSED, detail, null);
            case CHECKSUM -> of(Cause.CHECKSUM, "send", detail);
            case SINK -> of(Cause.SINK, "send", detail);
        };
    }
}
