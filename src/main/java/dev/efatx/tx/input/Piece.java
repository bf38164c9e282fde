package dev.efatx.tx.input;

import dev.efatx.core.PayloadInfo;
import dev.efatx.media.Repacker;
import dev.efatx.wire.ExtraData;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * One payload that a {@link Framer} has found.
 *
 * @param size as it is sent, or {@link Framer#UNTIL_END}
 * @param unit an upload may end in a shorter payload of whole units; 0 if it may not
 * @param config for a stream that the endpoint does not declare
 * @param pts its time in its container
 * @param literal its input; null if that comes next in the upload
 */
public record Piece(
        int stream,
        int size,
        int unit,
        @Nullable Repacker repacker,
        ExtraData.@Nullable Config config,
        @Nullable Long pts,
        @Nullable Long timestamp,
        @Nullable Long userData,
        @Nullable ByteBuf literal) {
    Piece(int stream, int size, int unit, @Nullable Repacker repacker) {
        this(stream, size, unit, repacker, null, null, null, null, null);
    }

    /** A payload that goes on as it came. */
    public static Piece of(PayloadInfo info, int size) {
        return new Piece(info.stream(), size, 0, null, info.config(), null, info.timestamp(), info.userData(), null);
    }

    /** So many bytes of the upload make a payload of this size. */
    int inputSize(int payloadSize) {
        return repacker == null ? payloadSize : repacker.externalSize(payloadSize);
    }
}
