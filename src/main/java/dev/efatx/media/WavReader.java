package dev.efatx.media;

import dev.efatx.api.EfatxException;
import dev.efatx.config.Format;
import dev.efatx.config.PayloadFormat;
import dev.efatx.core.Problem;
import io.netty.buffer.ByteBuf;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** Reads a WAV's header as it comes, up to its first sample. */
public final class WavReader {
    /** The length of samples that go on to the end of the input. */
    public static final long UNTIL_END = Long.MAX_VALUE;

    /** The most that a program may write after samples of unknown length, for {@link #trailer} to find. */
    public static final int LONGEST_TRAILER = 1024;

    /** Programs that write to a pipe give 0, or about 2 or 4 GiB. */
    private static final long UNKNOWN_FROM = 0x7fff0000L;

    private static final int EXTENSIBLE = 0xfffe;
    private static final int MAX_FORMAT_BYTES = 1024;

    /** What the samples are, and how many bytes of them follow. */
    public record Header(PayloadFormat format, int sampleRate, int channels, long length) {}

    private final Lookahead lookahead = new Lookahead();
    private boolean identified;
    private long skipping;
    private @Nullable Header described;

    /** Null if it has taken all the input, and needs more. */
    public @Nullable Header next(ByteBuf input) {
        while (input.isReadable()) {
            int skipped = (int) Math.min(skipping, input.readableBytes());
            input.skipBytes(skipped);
            skipping -= skipped;
            if (lookahead.read(input, this::chunk) instanceof Header header) {
                return header;
            }
        }
        return null;
    }

    /** How many of the last bytes are no samples: GStreamer ends even a pipe with its tags. */
    public static int trailer(ByteBuf tail) {
        for (int at = Math.max(tail.readerIndex(), tail.writerIndex() - LONGEST_TRAILER);
                at + 12 <= tail.writerIndex();
                at++) {
            String text = tail.toString(at, 12, StandardCharsets.ISO_8859_1);
            if ((text.startsWith("LIST") && text.endsWith("INFO"))
                    || (text.startsWith("RIFF") && text.endsWith("WAVE"))) {
                return tail.writerIndex() - at;
            }
        }
        return 0;
    }

    /** A container's audio in CDI's terms. */
    public static Format.Audio audio(String container, int sampleRate, int channels, @Nullable String language) {
        String order = Format.Audio.order(channels);
        if (order == null) {
            throw Problem.WRONG_FORMAT.because(
                    "the " + container + " has " + channels + " channels, and CDI has 1, 2, 4, 6, 8 or 24: add -ac 2");
        }
        if (sampleRate != 48_000 && sampleRate != 96_000) {
            throw Problem.WRONG_FORMAT.because("the " + container + " has " + sampleRate
                    + " samples a second, and CDI has 48000 or 96000: add -ar 48000");
        }
        return new Format.Audio(order, sampleRate, language);
    }

    /** Refuses a container's audio that is not a declared stream's. */
    public static void check(String container, int sampleRate, int channels, int id, Format.Audio declared) {
        if (sampleRate != declared.sampleRate() || channels != declared.channels()) {
            throw Problem.WRONG_FORMAT.because("the " + container + " has " + channels + " channels at " + sampleRate
                    + " Hz, and stream " + id + " has " + declared.channels() + " at " + declared.sampleRate()
                    + ": add -ar " + declared.sampleRate() + " -ac " + declared.channels());
        }
    }

    private Object chunk(ByteBuf in) {
        String name = in.readCharSequence(4, StandardCharsets.ISO_8859_1).toString();
        long length = in.readUnsignedIntLE();
        if (!identified) {
            if (!(name + in.readCharSequence(4, StandardCharsets.ISO_8859_1)).matches("(RIFF|RF64)WAVE")) {
                throw damaged("it does not begin as one");
            }
            identified = true;
        } else if (name.equals("data")) {
            if (described == null) {
                throw damaged("its samples come before their format");
            }
            return new Header(
                    described.format,
                    described.sampleRate,
                    described.channels,
                    length == 0 || length >= UNKNOWN_FROM ? UNTIL_END : length);
        } else if (name.equals("fmt ")) {
            if (length < 16 || length > MAX_FORMAT_BYTES) {
                throw damaged("its format has " + length + " bytes");
            }
            described = describe(in.readSlice((int) length));
            skipping = length % 2;
        } else {
            skipping = length + length % 2;
        }
        return this;
    }

    private static Header describe(ByteBuf chunk) {
        int tag = chunk.getUnsignedShortLE(
                chunk.getUnsignedShortLE(0) == EXTENSIBLE && chunk.readableBytes() >= 26 ? 24 : 0);
        int channels = chunk.getUnsignedShortLE(2);
        int width = chunk.getUnsignedShortLE(12) / Math.max(1, channels);
        if (width < 2 || width > 4 || !(tag == 1 || (tag == 3 && width == 4))) {
            throw Problem.WRONG_FORMAT.because(
                    "the WAV is compressed, or has neither integers of 16, 24 or 32 bits nor floats of 32: add -c:a pcm_s24le");
        }
        return new Header(
                tag == 3
                        ? PayloadFormat.F32LE
                        : width == 2 ? PayloadFormat.S16LE : width == 3 ? PayloadFormat.S24LE : PayloadFormat.S32LE,
                chunk.getIntLE(4),
                channels,
                0);
    }

    private static EfatxException damaged(String why) {
        return Problem.WRONG_FORMAT.because(
                "the body is not a WAV that efatx can read: " + why + "; write it with ffmpeg's -f wav");
    }
}
