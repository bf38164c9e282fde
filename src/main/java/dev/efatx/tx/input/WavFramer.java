package dev.efatx.tx.input;

import dev.efatx.config.EndpointSpec;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.Problem;
import dev.efatx.media.Baseline;
import dev.efatx.media.Repacker;
import dev.efatx.media.WavReader;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The samples of a WAV. If their length is not known, the last few are held back, since they may be tags. */
final class WavFramer implements Framer {
    /** The payload size that stands for the most that the stream takes. */
    static final int LARGEST = -1;

    private static final int ADOPTED_ID = 1;

    private final WavReader reader = new WavReader();
    private final ByteBuf gathered = Unpooled.buffer(0);
    private final int stream;
    private final @Nullable StreamSpec declared;
    private final @Nullable Integer payloadSize;
    private Map<Integer, StreamSpec> adopted = Map.of();

    /** A whole piece; null until the header has been read. */
    private @Nullable Piece usual;

    private long left;

    WavFramer(EndpointSpec endpoint, int stream, @Nullable Integer payloadSize) {
        this.stream = stream;
        declared = endpoint.streams().get(stream);
        if (declared != null && declared.audio() == null) {
            throw Problem.WRONG_FORMAT.because("a WAV is audio, and stream " + stream
                    + " is not: name an audio stream with `stream`, or declare one under `streams`");
        }
        this.payloadSize = payloadSize;
    }

    @Override
    public @Nullable Piece next(ByteBuf input) {
        Piece whole = usual != null ? usual : begin(reader.next(input));
        if (whole == null) {
            return null;
        }
        int wanted = whole.inputSize(whole.size()) + (left == WavReader.UNTIL_END ? WavReader.LONGEST_TRAILER : 0);
        int length = (int) Math.min(left, Math.min(input.readableBytes(), wanted - gathered.readableBytes()));
        gathered.writeBytes(input, length);
        left -= left == WavReader.UNTIL_END ? 0 : length;
        if (gathered.readableBytes() == wanted) {
            return cut(whole, whole.size());
        }
        // Whatever follows the samples is chunks of other kinds.
        input.skipBytes(input.readableBytes());
        return null;
    }

    @Override
    public @Nullable Piece end() {
        if (usual == null || (left > 0 && left != WavReader.UNTIL_END)) {
            throw Framer.cutOff(
                    usual == null ? "within the WAV's header" : left + " bytes before the end of the WAV's samples");
        }
        if (left == WavReader.UNTIL_END) {
            gathered.writerIndex(gathered.writerIndex() - WavReader.trailer(gathered));
            left = 0;
        }
        int samples = gathered.readableBytes() / usual.inputSize(usual.unit());
        // One byte may pad an odd length.
        if (samples == 0 && gathered.readableBytes() > 1) {
            throw Framer.cutOff("within a sample");
        }
        return samples == 0 ? null : cut(usual, Math.min(usual.size(), samples * usual.unit()));
    }

    @Override
    public Map<Integer, StreamSpec> adopted() {
        return adopted;
    }

    private @Nullable Piece begin(WavReader.@Nullable Header header) {
        if (header == null) {
            return null;
        }
        StreamSpec spec = declared != null
                ? declared
                : StreamSpec.of(WavReader.audio("WAV", header.sampleRate(), header.channels(), null));
        int id = declared != null ? stream : ADOPTED_ID;
        WavReader.check("WAV", header.sampleRate(), header.channels(), id, Objects.requireNonNull(spec.audio()));
        adopted = declared != null ? adopted : Map.of(id, spec);
        left = header.length();
        int size = payloadSize == null ? spec.usualSize() : payloadSize == LARGEST ? spec.largestSize() : payloadSize;
        spec.checkSize(id, size);
        usual = new Piece(
                id,
                size,
                spec.format().groupBytes(),
                Repacker.of(header.format(), spec),
                Baseline.config(spec),
                null,
                null,
                null,
                null);
        return usual;
    }

    private Piece cut(Piece whole, int size) {
        ByteBuf samples = Unpooled.copiedBuffer(gathered.readSlice(whole.inputSize(size)));
        gathered.discardReadBytes();
        return new Piece(whole.stream(), size, 0, whole.repacker(), whole.config(), null, null, null, samples);
    }
}
