package dev.efatx.rx;

import dev.efatx.config.ReceiverSpec;
import dev.efatx.memory.Heap;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A receiver's buffer, and the way from there to its sink and onlookers. Its sessions share it. */
final class Store {
    private static final ByteBuffer NOTHING = ByteBuffer.allocateDirect(0);

    private final ReceiverSpec spec;
    private final @Nullable Sink sink;
    private final Taps taps = new Taps();
    private final Heap heap;

    /** How many more payloads of the wanted stream may begin. */
    private long remaining;

    /** Wanted payloads that have begun, and are not yet written or given up. */
    private long underWay;

    private int inSink;

    Store(ReceiverSpec spec, @Nullable Sink sink, long count) {
        this.spec = spec;
        this.sink = sink;
        remaining = count;
        heap = new Heap(spec.bufferSize());
    }

    Heap heap() {
        return heap;
    }

    Taps taps() {
        return taps;
    }

    long sinkProgress() {
        return sink == null ? 0 : sink.progress();
    }

    boolean sinkIsIdle() {
        return inSink == 0;
    }

    /** Whether it has written as many payloads as it was asked to. */
    boolean isDone() {
        return remaining == 0 && underWay == 0;
    }

    /** See {@link Assembler.Outlet#reserve}. */
    int reserve(int stream, int size) {
        if (remaining == 0) {
            return Heap.NO_ROOM;
        }
        int offset = (sink != null && wants(stream)) || taps.follow(stream)
                ? heap.allocate(size)
                : Assembler.Outlet.UNWANTED;
        if (offset != Heap.NO_ROOM && wants(stream)) {
            remaining--;
            underWay++;
        }
        return offset;
    }

    /** Passes a whole payload on. Returns true if that is all; otherwise the sink will hand it back. */
    boolean pass(Session session, int stream, int offset, int size) {
        if (offset != Assembler.Outlet.UNWANTED) {
            taps.offer(stream, heap.mapping().bytes(), offset, size);
        }
        if (sink == null) {
            release(stream, offset, size, true);
            return true;
        }
        inSink++;
        sink.write(new Arrival(
                session,
                stream,
                size,
                offset,
                wants(stream) ? heap.mapping().bytes().slice(offset, size) : NOTHING));
        return false;
    }

    void handedBack(Arrival arrival) {
        inSink--;
        release(arrival.stream, arrival.offset, arrival.size, arrival.fate == Arrival.Fate.WRITTEN);
    }

    /** Frees a reserved payload. One that was not written does not count. */
    void release(int stream, int offset, int size, boolean written) {
        if (offset != Assembler.Outlet.UNWANTED) {
            heap.release(offset, size);
        }
        if (wants(stream)) {
            underWay--;
            remaining += written ? 0 : 1;
        }
    }

    private boolean wants(int stream) {
        return spec.stream() == null || spec.stream() == stream;
    }
}
