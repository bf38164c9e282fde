package dev.efatx.tx;

import dev.efatx.core.Rate;
import org.jspecify.annotations.Nullable;

/**
 * How a long body becomes payloads.
 *
 * @param payloadSize null for the stream's own, or the default
 * @param rate null for the stream's own, if it has one
 */
public record Cut(@Nullable Integer payloadSize, @Nullable Rate rate, boolean pace) {
    public static final Cut DEFAULT = new Cut(null, null, true);
}
