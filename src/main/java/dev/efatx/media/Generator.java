package dev.efatx.media;

import dev.efatx.config.EndpointSpec;
import dev.efatx.config.Format;
import dev.efatx.config.SourceSpec;
import dev.efatx.config.StreamSpec;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Makes a built-in source's payloads. A buffer is prepared once and then used again and again, so that a payload costs
 * only the bytes that differ from the last.
 */
public interface Generator {
    /** Writes what all payloads have in common. */
    void prepare(ByteBuffer out, int at);

    /** Turns a prepared buffer into the payload of this number. */
    void stamp(ByteBuffer out, int at, long number);

    /** The generator of a pattern for one stream, whose format is null if it is raw. Bars come with tone. */
    static Generator of(SourceSpec.Pattern pattern, int stream, @Nullable Format format, int size) {
        if (pattern == SourceSpec.Pattern.COUNTER) {
            return new Counter(stream, size);
        }
        return switch (format) {
            case null -> new Bars(EndpointSpec.RAW_BARS, size, false);
            case Format.Video video -> new Bars(video, size, false);
            case Format.Audio audio -> new Tone(audio, size);
            case Format.Ancillary _ -> new Zeros(size);
        };
    }

    /** What stands in for a stream's payloads: bars or black, and silence. It needs no stamp. */
    static Generator still(StreamSpec stream, boolean bars) {
        return stream.video() != null
                ? new Bars(stream.video(), stream.usualSize(), !bars)
                : new Zeros(stream.usualSize());
    }

    /** Silence, or ancillary data without packets. */
    record Zeros(int size) implements Generator {
        @Override
        public void prepare(ByteBuffer out, int at) {
            out.put(at, new byte[size]);
        }

        @Override
        public void stamp(ByteBuffer out, int at, long number) {
            // Every payload is the same.
        }
    }
}
