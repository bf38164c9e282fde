package dev.efatx.tx.input;

import dev.efatx.config.EndpointSpec;
import dev.efatx.config.Format;
import dev.efatx.config.StreamSpec;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/** Finds the payloads in an upload's bytes. */
public interface Framer {
    /** The size of a payload that takes all that is left of its upload. */
    int UNTIL_END = -1;

    /**
     * One payload, whose bytes come next.
     *
     * @param unit an upload may end in a shorter payload of whole units; 0 if it may not
     */
    record Piece(int stream, int size, int unit) {}

    /** Reads what comes before the next payload. Null if it has taken all the input, and needs more. */
    @Nullable
    Piece next(ByteBuf input);

    /** Payloads of one size, end to end. Part of a video frame is never sent. */
    static Framer cut(EndpointSpec spec, int stream, int size) {
        StreamSpec declared = spec.streams().get(stream);
        Piece piece = new Piece(
                stream,
                size,
                declared == null
                        ? 1
                        : declared.format() instanceof Format.Video
                                ? 0
                                : declared.format().groupBytes());
        return _ -> piece;
    }
}
