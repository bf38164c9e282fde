package dev.efatx.rx.output;

import dev.efatx.config.PayloadFormat;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/** Somewhere that a receiver's payloads go. It is called on the receiver's thread, and does its work on another. */
public interface Output {
    /** Opens a receiver's own output once it has its port. It may block. */
    interface Opener {
        Output open();

        /** Refuses now what {@link #open} would, as far as that can be told without changing anything. */
        default void check() {}

        /** Whether it can be opened again after it has closed. */
        default boolean reopens() {
            return false;
        }
    }

    /** A lossless one slows the transmitters, and a payload is delivered only once it has written it. The others miss what they are too slow for. */
    default boolean isLossless() {
        return true;
    }

    /** The one stream that it wants; null for all. */
    default @Nullable Integer stream() {
        return null;
    }

    /** Unless it names a stream, it is spared those of another kind than this holds. */
    default PayloadFormat format() {
        return PayloadFormat.CDI;
    }

    /** Who it is, if it is a client that may stall or leave. */
    default @Nullable String client() {
        return null;
    }

    /** Writes payloads in order, and then finishes the handover, whatever happens. It gets no other until then. */
    void write(Handover payloads);

    /** Rises while it writes, also within a large payload. */
    long progress();

    /** Gives up what is unwritten. Completes, on any thread, once it will touch no payload's bytes again. */
    Future<Void> close();
}
