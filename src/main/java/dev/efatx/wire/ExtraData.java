package dev.efatx.wire;

import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** What follows a first packet's header in a video, audio or ancillary payload: a stream id, and perhaps its config. */
public final class ExtraData {
    /** The stream id of a raw payload, which has no extra data. */
    public static final int RAW = -1;

    /** The size with a config, and the largest. */
    public static final int WITH_CONFIG = 1290;

    private static final int URI = 2;
    private static final int TEXT = 259;
    private static final int MAX_TEXT = 1024;
    private static final int TEXT_LENGTH = 1286;

    /** A stream's configuration: the URI of its profile, and that profile's text. */
    public record Config(String uri, String text) {}

    private ExtraData() {}

    public static byte[] encode(int stream, @Nullable Config config) {
        ByteBuffer out =
                ByteBuffer.allocate(config == null ? Short.BYTES : WITH_CONFIG).order(ByteOrder.LITTLE_ENDIAN);
        out.putChar(0, (char) stream);
        if (config != null) {
            byte[] text = config.text().getBytes(StandardCharsets.UTF_8);
            out.put(URI, config.uri().getBytes(StandardCharsets.UTF_8))
                    .put(TEXT, text)
                    .putInt(TEXT_LENGTH, text.length);
        }
        return out.array();
    }

    public static int stream(ByteBuffer in, int at, int size) {
        return size < Short.BYTES ? RAW : in.getChar(at);
    }

    public static @Nullable Config config(ByteBuffer in, int at, int size) {
        if (size != WITH_CONFIG) {
            return null;
        }
        int length = Math.clamp(in.getInt(at + TEXT_LENGTH), 0, MAX_TEXT);
        return new Config(Texts.terminated(in, at + URI, TEXT - URI), Texts.terminated(in, at + TEXT, length));
    }
}
