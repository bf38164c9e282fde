package dev.efatx.media;

import dev.efatx.api.EfatxException;
import dev.efatx.config.Binder;
import dev.efatx.config.Format;
import dev.efatx.config.PayloadFormat;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.PayloadInfo;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.wire.ExtraData;
import dev.efatx.wire.Timestamps;
import io.vertx.core.json.JsonObject;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Puts a receiver's payloads into one output's format. It belongs to that output's thread. */
public final class Encoder {
    public static final int WAV_HEADER_BYTES = 68;

    private static final byte[] NO_HEAD = {};

    private record Known(
            ExtraData.@Nullable Config config,
            @Nullable StreamSpec spec,
            @Nullable Repacker repacker) {}

    private final PayloadFormat format;
    private final boolean oneFormat;
    private final Map<Integer, Known> known = new HashMap<>();
    private final Map<Integer, ExtraData.Config> announced = new HashMap<>();
    private @Nullable NutWriter nut;
    private boolean begun;

    /** With {@code oneFormat}, even CDI's own bytes are refused after their stream's format has changed. */
    public Encoder(PayloadFormat format, boolean oneFormat) {
        this.format = format;
        this.oneFormat = format != PayloadFormat.RECORDS && (oneFormat || format != PayloadFormat.CDI);
    }

    /** Refuses a stream that a format cannot hold. */
    public static void check(PayloadFormat format, int id, @Nullable StreamSpec stream) {
        if (!format.holds(stream)) {
            throw Problem.WRONG_FORMAT.because("format " + format + " cannot hold "
                    + (id == ExtraData.RAW ? "raw payloads" : "stream " + id) + ": use format records or cdi");
        }
        if (stream != null) {
            repacker(format, stream);
        }
    }

    /**
     * Refuses a payload that cannot follow what has been written.
     *
     * @param streams a recent payload of each stream, for a header
     */
    public Encoded encode(
            PayloadInfo info, String transmitter, long missed, ByteBuffer payload, List<PayloadInfo> streams) {
        if (format == PayloadFormat.RECORDS) {
            return new Encoded(
                    (line(info, transmitter, missed, payload.remaining()) + "\n").getBytes(StandardCharsets.UTF_8),
                    payload,
                    null);
        }

        Known stream = oneFormat ? stream(info) : null;
        if (stream == null || format == PayloadFormat.CDI) {
            return new Encoded(NO_HEAD, payload, null);
        }
        StreamSpec spec = Objects.requireNonNull(stream.spec);
        if (spec.audio() == null || payload.remaining() % spec.audio().groupBytes() != 0) {
            spec.checkSize(info.stream(), payload.remaining());
        }
        if (format == PayloadFormat.JSON) {
            byte[] bytes = new byte[payload.remaining()];
            payload.get(bytes);
            return new Encoded(
                    NO_HEAD,
                    ByteBuffer.wrap(
                            (Binder.write(AncillaryPayload.unpack(bytes)).encode() + "\n")
                                    .getBytes(StandardCharsets.UTF_8)),
                    null);
        }
        if (format == PayloadFormat.NUT) {
            nut = nut != null ? nut : new NutWriter(streams);
            return new Encoded(nut.head(info, spec, payload.remaining(), stream.repacker), payload, stream.repacker);
        }
        boolean first = !begun;
        begun = true;
        return new Encoded(
                format == PayloadFormat.WAV && first ? wavHeader(Objects.requireNonNull(spec.audio())) : NO_HEAD,
                payload,
                stream.repacker);
    }

    /** What may follow the last payload. */
    public ByteBuffer trailer() {
        return ByteBuffer.wrap(nut == null ? NO_HEAD : nut.trailer());
    }

    /** A record's line, without its line feed. */
    public String line(PayloadInfo info, String transmitter, long missed, int bytes) {
        ExtraData.Config config =
                info.config() == null || info.config().equals(announced.put(info.stream(), info.config()))
                        ? null
                        : info.config();
        return Values.present(new JsonObject()
                        .put("bytes", bytes)
                        .put("stream", info.stream() == ExtraData.RAW ? null : info.stream())
                        .put("timestamp", Timestamps.format(info.timestamp()))
                        .put("userData", Long.toUnsignedString(info.userData()))
                        .put("transmitter", transmitter)
                        .put("uri", config == null ? null : config.uri())
                        .put("config", config == null ? null : config.text())
                        .put("missed", missed == 0 ? null : missed))
                .encode();
    }

    /** The pixel or sample format that a stream has in a NUT or a WAV. */
    static PayloadFormat inContainer(StreamSpec stream) {
        PayloadFormat format = stream.video() == null ? PayloadFormat.S24LE : PixelRepacker.suited(stream.video());
        if (format == null) {
            throw Problem.WRONG_FORMAT.because(
                    "NUT holds 4:2:2 and RGB at 8 or 10 bits, and the stream is none of them: use format records or cdi");
        }
        return format;
    }

    static EfatxException changed(int stream) {
        return Problem.WRONG_FORMAT.because(
                "the format of stream " + stream + " has changed, and only format records can show that");
    }

    private static @Nullable Repacker repacker(PayloadFormat format, StreamSpec stream) {
        return format == PayloadFormat.NUT || format == PayloadFormat.WAV
                ? Repacker.of(inContainer(stream), stream)
                : format.isContainer() ? null : Repacker.of(format, stream);
    }

    private Known stream(PayloadInfo info) {
        Known was = known.get(info.stream());
        if (was != null && Objects.equals(was.config, info.config())) {
            return was;
        }
        StreamSpec spec = Baseline.parse(info.config());
        if (was != null && was.config != null && (spec == null || !spec.equals(was.spec))) {
            throw changed(info.stream());
        }
        check(format, info.stream(), spec);
        if (was == null && !known.isEmpty() && format != PayloadFormat.CDI && format != PayloadFormat.NUT) {
            throw Problem.WRONG_FORMAT.because("format " + format + " holds one stream, and both "
                    + known.keySet().iterator().next() + " and " + info.stream() + " suit it: name one with `stream`");
        }
        Known now = new Known(info.config(), spec, spec == null ? null : repacker(format, spec));
        known.put(info.stream(), now);
        return now;
    }

    /** Extensible, as 24 bits ask for, and of unknown length. */
    private static byte[] wavHeader(Format.Audio audio) {
        int mask = switch (audio.order()) {
            case "M" -> 0x4;
            case "ST", "LtRt" -> 0x3;
            case "51" -> 0x3f;
            case "71" -> 0x63f;
            default -> 0;
        };
        return ByteBuffer.allocate(WAV_HEADER_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put("RIFF".getBytes(StandardCharsets.US_ASCII))
                .putInt(-1)
                .put("WAVEfmt ".getBytes(StandardCharsets.US_ASCII))
                .putInt(40)
                .putChar((char) 0xfffe)
                .putChar((char) audio.channels())
                .putInt(audio.sampleRate())
                .putInt(audio.sampleRate() * audio.groupBytes())
                .putChar((char) audio.groupBytes())
                .putChar((char) 24)
                .putChar((char) 22)
                .putChar((char) 24)
                .putInt(mask)
                .put(HexFormat.of().parseHex("0100000000001000800000aa00389b71"))
                .put("data".getBytes(StandardCharsets.US_ASCII))
                .putInt(-1)
                .array();
    }
}
