package dev.efatx.tx.input;

import dev.efatx.config.Binder;
import dev.efatx.config.Documents;
import dev.efatx.config.PayloadFormat;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.media.AncillaryPayload;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import org.jspecify.annotations.Nullable;

/** Ancillary payloads as JSON objects, one after another, on as many lines as their writer likes. */
final class JsonFramer implements Framer {
    private static final int LONGEST = 256 * 1024;

    private final int stream;
    private final ByteBuf text = Unpooled.buffer(0);
    private int depth;

    JsonFramer(int stream, @Nullable StreamSpec declared) {
        if (!PayloadFormat.JSON.holds(declared)) {
            throw Problem.WRONG_FORMAT.because(
                    "format json is ancillary data: declare such a stream under `streams`, and name it with `stream`");
        }
        this.stream = stream;
    }

    /** No value is text that could hold a brace, so counting them finds an object's end. */
    @Override
    public @Nullable Piece next(ByteBuf input) {
        while (input.isReadable()) {
            byte next = input.readByte();
            if (text.isReadable() || !Character.isWhitespace(next)) {
                text.writeByte(next);
            }
            if (text.readableBytes() > LONGEST) {
                throw Problem.TOO_LARGE.because(
                        "an ancillary payload may have " + Values.formatSize(LONGEST) + " of JSON");
            }
            depth += next == '{' ? 1 : 0;
            if (next == '}' && --depth <= 0) {
                return piece();
            }
        }
        return null;
    }

    @Override
    public @Nullable Piece end() {
        return text.isReadable() ? piece() : null;
    }

    private Piece piece() {
        byte[] packed = Binder.read(
                        Documents.json(ByteBufUtil.getBytes(text), "the ancillary payload"), AncillaryPayload.class)
                .pack();
        text.clear();
        return new Piece(stream, packed.length, 0, null, null, null, null, null, Unpooled.wrappedBuffer(packed));
    }
}
