package dev.efatx.tx.input;

import dev.efatx.memory.Heap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Whole payloads of one upload that cross to the endpoint's thread together. Small ones are copied end to end, so that
 * a busy caller and the endpoint share one array and not an object for each. It grows only until the endpoint has it.
 */
final class Parts {
    /** Above this, a copy costs more than a crossing. */
    static final int LARGEST_COPIED = 4096;

    private static final int MOST_COPIED = 64 * 1024;

    private final List<Piece> pieces = new ArrayList<>();
    private final List<Promise<Void>> promises = new ArrayList<>();
    private byte[] copies;
    private int copied;
    private @Nullable ByteBuf bytes;

    /** How many have been accepted, and how many of their callers have heard of it. */
    private int accepted;

    private int told;

    /** Room for small ones, as much as the last needed. */
    Parts(@Nullable Parts last) {
        copies = new byte[last == null ? 0 : last.copied];
    }

    /** One that stays where it lies. */
    Parts(ByteBuf payload, Piece piece, Promise<Void> promise) {
        this(null);
        bytes = payload;
        pieces.add(piece);
        promises.add(promise);
    }

    /** Copies one in, unless it is full. */
    boolean add(Buffer payload, int stream, Promise<Void> promise) {
        int size = payload.length();
        if (copied + size > MOST_COPIED || pieces.size() == MOST_COPIED / Heap.MIN_BLOCK) {
            return false;
        }
        if (copied + size > copies.length) {
            copies = Arrays.copyOf(copies, Math.min(MOST_COPIED, 2 * copied + size));
        }
        payload.getBytes(copies, copied);
        copied += size;
        Piece last = pieces.isEmpty() ? null : pieces.getLast();
        pieces.add(
                last != null && last.size() == size && last.stream() == stream
                        ? last
                        : new Piece(stream, size, 0, null));
        promises.add(promise);
        return true;
    }

    ByteBuf bytes() {
        if (bytes == null) {
            bytes = Unpooled.wrappedBuffer(copies, 0, copied);
        }
        return bytes;
    }

    boolean hasNext() {
        return accepted < pieces.size();
    }

    Piece next() {
        return pieces.get(accepted);
    }

    /** The next has been accepted. Returns what it counted for in {@link Staging}. */
    int accept() {
        return Heap.cost(pieces.get(accepted++).size());
    }

    /** Tells the callers of those that have been accepted since, with the reason if they were given up instead. */
    void tell(@Nullable Throwable failure) {
        while (told < accepted) {
            promises.get(told++).complete(null, failure);
        }
    }
}
