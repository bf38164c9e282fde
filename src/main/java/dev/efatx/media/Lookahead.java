package dev.efatx.media;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Lets a parser of small headers be written as if its input came whole. The parser sets the limit, by refusing. */
final class Lookahead {
    private final ByteBuf kept = Unpooled.buffer(0);

    /** Null if the parser ran out of bytes: then all are kept, and it starts again with the next. It must change nothing before its last read. */
    <T> @Nullable T read(ByteBuf input, Function<ByteBuf, T> parser) {
        int before = kept.readableBytes();
        if (!input.isReadable()) {
            return null;
        }
        ByteBuf view = before == 0 ? input.slice() : Unpooled.wrappedUnmodifiableBuffer(kept.slice(), input.slice());
        try {
            T result = parser.apply(view);
            input.skipBytes(view.readerIndex() - before);
            kept.clear();
            return result;
        } catch (IndexOutOfBoundsException e) {
            kept.writeBytes(input);
            return null;
        }
    }

    boolean isEmpty() {
        return !kept.isReadable();
    }
}
