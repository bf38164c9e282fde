package dev.efatx.media;

import dev.efatx.config.PayloadFormat;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.Problem;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Converts one stream's payloads between CDI's packing and another, exactly, a piece at a time. It belongs to one thread. */
public interface Repacker {
    /**
     * The repacker between a pixel or sample format and a stream; null if their bytes are the same.
     *
     * @param stream null for raw payloads
     */
    static @Nullable Repacker of(PayloadFormat format, @Nullable StreamSpec stream) {
        if (format == PayloadFormat.CDI) {
            return null;
        }
        if (format.isPixels() && stream != null && stream.video() != null) {
            return PixelRepacker.of(format, stream.video());
        }
        if (format.isSamples() && stream != null && stream.audio() != null) {
            return new SampleRepacker(format);
        }
        throw Problem.WRONG_FORMAT.because(
                "format " + format + " is " + (format.isPixels() ? "video" : "audio") + ", and "
                        + (stream == null
                                ? "there is no such stream: declare its size and rate under `streams`"
                                : "this stream is not: name another with `stream`"));
    }

    /** The size in the other format of a payload of this size. */
    int externalSize(int payloadSize);

    /** The reverse. */
    int payloadSize(int externalSize);

    /** Takes so many bytes, which lie at this position of the other format, into the payload that starts at {@code at}. */
    void pack(ByteBuf in, int position, int length, ByteBuffer payload, int at);

    /** Writes the other format from this position on, in whole rows or samples, as far as there is room. */
    void unpack(ByteBuffer payload, int position, ByteBuffer out);
}
