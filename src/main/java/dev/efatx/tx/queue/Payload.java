package dev.efatx.tx.queue;

import dev.efatx.api.Outcome.Status;
import dev.efatx.fabric.NativeMemory;
import dev.efatx.memory.Heap;
import dev.efatx.memory.Mapping;
import dev.efatx.memory.Region;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Where a payload's bytes are, and what is said of them. It does not change from its acceptance until its release: how far it has come belongs to each {@link Cursor}.
 *
 * <p>Small payloads that are accepted together share one: see {@link #sizes}. Each still has its own position and outcome.
 */
public final class Payload {
    /** Whoever made a payload. */
    public interface Origin {
        /** So many payloads of this size have their outcome; just one if that is a failure. {@link SendStats#lastOutcome} gives it in full. */
        void settled(int count, int size, Status status, @Nullable Failure failure);

        /** Nothing reads its bytes any more. After a lost connection this comes later than the outcome. */
        void released(Payload payload);

        /** One of its payloads will fail, though earlier ones may still be pending. */
        default void doomed(Failure failure) {}

        /** Why its payloads that have not begun must not, if an earlier one's failure would leave a hole. */
        default @Nullable Failure abandoned() {
            return null;
        }
    }

    public final Origin origin;
    public final Stream stream;
    public final ByteBuffer bytes;

    /** Where it starts in {@link #bytes}, and the same place as an address. */
    public final int at;

    public final long address;

    /** Null if it is in the queue's memory. */
    public final Region.@Nullable Slice slice;

    public int size;
    public long timestamp;
    public long userData;
    public boolean flush = true;

    /** The room that it holds or is charged, which may be more than its size; 0 if it has none. */
    public int reserved;

    /** If its bytes are several payloads, their sizes. Each takes its {@link Heap#cost}. */
    public int @Nullable [] sizes;

    /** The number and the position of the first. */
    long number;

    long position;

    /** For each payload, the queue until the outcome, and each cursor until its fabric has let go. */
    int holders;

    public Payload(Origin origin, Stream stream, Mapping memory, int at, int size) {
        this(origin, stream, memory.bytes(), at, memory.address() + at, size, null);
    }

    public Payload(Origin origin, Stream stream, Region.Slice slice) {
        this(origin, stream, NativeMemory.view(slice.address(), slice.size()), 0, slice.address(), slice.size(), slice);
    }

    private Payload(
            Origin origin,
            Stream stream,
            ByteBuffer bytes,
            int at,
            long address,
            int size,
            Region.@Nullable Slice slice) {
        this.origin = origin;
        this.stream = stream;
        this.bytes = bytes;
        this.at = at;
        this.address = address;
        this.size = size;
        this.slice = slice;
    }

    public int count() {
        return sizes == null ? 1 : sizes.length;
    }

    int size(int index) {
        return sizes == null ? size : sizes[index];
    }

    /** Why its bytes cannot be trusted; null if they can. */
    public @Nullable Failure damage() {
        return slice == null || slice.isIntact() ? null : Failure.shortened(slice.region());
    }

    /** Keeps its bytes until {@link #letGo}. */
    public Payload hold() {
        holders++;
        return this;
    }

    public void letGo() {
        letGo(1);
    }

    void letGo(int holds) {
        holders -= holds;
        if (holders == 0) {
            origin.released(this);
        }
    }
}
