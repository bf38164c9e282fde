package dev.efatx.api;

import io.vertx.core.buffer.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * A whole, checked payload, with what travelled with it.
 *
 * <p>efatx implements this interface, and may add to it.
 */
public interface ReceivedPayload {
    /** Its bytes, in the receiver's {@code format}. */
    Buffer bytes();

    /** Its stream's id; null for a raw payload. */
    @Nullable
    Integer stream();

    /** Its origination time, in nanoseconds of TAI since 1970. */
    long timestampNanos();

    /** The 64 bits that its sender gave it. */
    long userData();

    /** The text of its stream's CDI configuration, such as {@code width=1920; ...}; null if there is none. */
    @Nullable
    String config();

    /** The control address that it came from. */
    String transmitter();
}
