package dev.efatx.tx.input;

import dev.efatx.api.EfatxException;
import dev.efatx.config.Binder;
import dev.efatx.config.Documents;
import dev.efatx.config.EndpointSpec;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.media.RecordLine;
import dev.efatx.wire.ExtraData;
import dev.efatx.wire.Timestamps;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Payloads that each follow a line of JSON. */
final class RecordFramer implements Framer {
    private static final int LONGEST_LINE = 16 * 1024;
    private static final int MAX_STREAMS = 256;

    private final EndpointSpec endpoint;
    private final @Nullable Integer named;
    private final ByteBuf line = Unpooled.buffer(0);
    private final Map<Integer, ExtraData.Config> configs = new HashMap<>();
    private long number;

    RecordFramer(EndpointSpec endpoint, @Nullable Integer named) {
        this.endpoint = endpoint;
        this.named = named;
    }

    @Override
    public @Nullable Piece next(ByteBuf input) {
        int length = input.bytesBefore((byte) '\n');
        if (line.readableBytes() + (length < 0 ? input.readableBytes() : length) > LONGEST_LINE) {
            throw refusal("has no line feed within " + Values.formatSize(LONGEST_LINE));
        }
        line.writeBytes(input, length < 0 ? input.readableBytes() : length + 1);
        if (length < 0) {
            return null;
        }
        boolean blank = isBlank();
        byte[] text = ByteBufUtil.getBytes(line);
        line.clear();
        try {
            return blank ? null : piece(Binder.read(Documents.json(text, "its line"), RecordLine.class));
        } catch (EfatxException e) {
            throw refusal("cannot be sent: " + e.getMessage());
        }
    }

    @Override
    public @Nullable Piece end() {
        if (!isBlank()) {
            throw Framer.cutOff("within the line of record " + (number + 1));
        }
        return null;
    }

    private boolean isBlank() {
        return line.toString(StandardCharsets.ISO_8859_1).isBlank();
    }

    private Piece piece(RecordLine record) {
        int stream = endpoint.streams().isEmpty() && record.stream() != null
                ? record.stream()
                : endpoint.stream(named != null ? named : record.stream());
        if (record.uri() != null && record.config() != null) {
            if (configs.size() >= MAX_STREAMS && !configs.containsKey(stream)) {
                throw Problem.LIMIT.because("a body may have " + MAX_STREAMS + " streams");
            }
            configs.put(stream, new ExtraData.Config(record.uri(), record.config()));
        }
        number++;
        return new Piece(
                stream,
                record.bytes(),
                0,
                null,
                configs.get(stream),
                null,
                record.timestamp() == null ? null : Timestamps.parse(record.timestamp()),
                record.userData() == null ? null : Values.unsigned(record.userData()),
                null);
    }

    private EfatxException refusal(String complaint) {
        return Problem.WRONG_FORMAT.because("record " + (number + 1) + " " + complaint);
    }
}
