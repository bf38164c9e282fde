package dev.efatx.tx.input;

import dev.efatx.memory.Heap;
import dev.efatx.wire.ExtraData;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.vertx.core.Context;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Small raw payloads that a caller wrote in a row, copied into one buffer as they will lie in the queue. They cross to
 * the endpoint's thread together and are accepted together, so they share one future too.
 */
final class Parts {
    /** Above this, a copy costs more than a crossing. */
    static final int LARGEST = 4096;

    static final int MOST_BYTES = 64 * 1024;

    final Upload upload;
    final Promise<Void> accepted;

    private final @Nullable Context context = Vertx.currentContext();
    private final ByteBuf bytes;
    private int[] sizes;
    private int count;
    private int length;

    /** It starts with as much room as the last one needed. */
    Parts(Upload upload, @Nullable Parts last) {
        this.upload = upload;
        accepted = upload.promise();
        bytes = ByteBufAllocator.DEFAULT.heapBuffer(last == null ? 0 : last.length);
        sizes = new int[last == null ? 1 : last.count];
    }

    /** Whether a payload of this size may join, from the calling thread. */
    @SuppressWarnings("ReferenceEquality") // The future completes on that very context.
    boolean takes(Upload of, int size, int mostBytes) {
        return of == upload && length + Heap.cost(size) <= mostBytes && Vertx.currentContext() == context;
    }

    void add(Buffer payload) {
        int size = payload.length();
        if (length + Heap.cost(size) > bytes.capacity()) {
            bytes.writerIndex(length).ensureWritable(Heap.cost(size));
        }
        if (count == sizes.length) {
            sizes = Arrays.copyOf(sizes, 2 * count);
        }
        payload.getBytes(bytes.array(), bytes.arrayOffset() + length);
        sizes[count++] = size;
        length += Heap.cost(size);
    }

    int[] sizes() {
        return Arrays.copyOf(sizes, count);
    }

    /** For the endpoint, which must release its bytes. */
    Mailbox.Whole close() {
        return new Mailbox.Whole(bytes.writerIndex(length), new Piece(ExtraData.RAW, length, 0, null), this, accepted);
    }
}
