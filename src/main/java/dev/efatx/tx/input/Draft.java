package dev.efatx.tx.input;

import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.fabric.NativeMemory;
import dev.efatx.loop.Agent;
import dev.efatx.media.Repacker;
import dev.efatx.memory.Heap;
import dev.efatx.memory.Mapping;
import dev.efatx.memory.Region;
import dev.efatx.tx.queue.Payload;
import dev.efatx.tx.queue.QueueMemory;
import dev.efatx.tx.queue.Stream;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The payload that a writer is reading. It is read straight into room reserved for all of it, so uploads cannot deadlock. If it stalls there while others wait, or its size is not known, it is gathered outside the queue and moved in when it is whole.
 */
final class Draft {
    /** What an endpoint's drafts have in common. */
    static final class Pool {
        /** Bytes gathered outside the queue. */
        private long spilled;

        /** Room in the queue that drafts hold and would give up. */
        private long movable;
    }

    /** Drafts may gather so many times {@code queueSize} outside the queue. */
    private static final int SPILL_QUEUES = 4;

    /** How long it may keep others waiting, unfinished. */
    private static final long HOLD_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** How long a live payload waits for other drafts to make way, before it is dropped. */
    private static final long LIVE_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final Inputs inputs;
    private final QueueMemory memory;
    private final Pool pool;
    private final QueueMemory.Claim claim = new QueueMemory.Claim();
    private @Nullable Stream stream;
    private @Nullable Repacker repacker;
    private int @Nullable [] sizes;

    /** The payload's size, and the bytes of input that it takes and has taken. */
    private int size;

    private int expected;
    private int filled;

    /** What it counts for in {@link Pool#spilled}. */
    private int spilled;

    private int block = Heap.NO_ROOM;
    private int reserved;
    private long reservedAt;
    private boolean movable;
    private @Nullable Mapping spill;

    /** While it has both a block and a spill, it is being moved, and so many bytes have been. */
    private int moved;

    private boolean movingOut;
    private boolean dropped;
    private boolean patient;
    private boolean mayDrop;

    Draft(Inputs inputs) {
        this.inputs = inputs;
        memory = inputs.queue.memory();
        pool = inputs.drafts;
    }

    /** The size may be {@link Framer#UNTIL_END}. A patient one waits for room without a timeout. */
    void begin(Stream on, int bytes, @Nullable Repacker from, boolean isPatient) {
        stream = on;
        sizes = null;
        size = bytes;
        repacker = from;
        expected = from == null ? bytes : from.externalSize(bytes);
        patient = isPatient;
        filled = 0;
        dropped = false;
    }

    /** Its bytes are several payloads of these sizes, unless that is null. */
    void divide(int @Nullable [] into) {
        sizes = into;
    }

    Stream stream() {
        return Objects.requireNonNull(stream);
    }

    int filled() {
        return filled;
    }

    boolean isWhole() {
        return filled == expected;
    }

    boolean isMoving() {
        return block != Heap.NO_ROOM && spill != null;
    }

    /** It ends with so many of the bytes that it has taken. */
    void cut(int bytes) {
        size = repacker == null ? bytes : repacker.payloadSize(bytes);
        expected = bytes;
        filled = bytes;
        countSpill();
    }

    /**
     * Whether more can be written, or once it is whole, whether it can be taken.
     *
     * @param live whether it is dropped if there is no room
     * @param waits false if it must not take a place in the line for room
     */
    boolean hasRoom(boolean live, boolean waits, long now) {
        mayDrop = live;
        if (dropped || block != Heap.NO_ROOM) {
            return !isMoving();
        }
        if (size == Framer.UNTIL_END || (spill != null && !isWhole() && maySpill(0))) {
            return true;
        }
        block = reserve(stream(), size, true, waits, now);
        if (block != Heap.NO_ROOM) {
            reserved = Heap.cost(size);
            reservedAt = now;
            moved = 0;
            movingOut = false;
            setMovable(spill == null);
        }
        return dropped || (block != Heap.NO_ROOM && spill == null);
    }

    /** Takes bytes of a chunk, and returns how many. */
    int fill(ByteBuf chunk) {
        int length = Math.min(chunk.readableBytes(), Inputs.TURN_BYTES);
        if (size != Framer.UNTIL_END) {
            length = Math.min(length, expected - filled);
        } else if (length > inputs.queue.spec().queueSize() - filled) {
            throw Problem.TOO_LARGE.because("the payload is too large for the queue of "
                    + inputs.queue.spec().queueSize() + " bytes: raise queueSize, or send it to /stream to be cut up");
        } else if (!maySpill(0)) {
            throw Problem.QUEUE_FULL.because(
                    "too many bodies of unknown length are waiting, four times queueSize in all: send Content-Length");
        } else if (spill == null) {
            spill = new Mapping(memory.capacity());
        }
        if (dropped) {
            chunk.skipBytes(length);
        } else if (spill != null) {
            copy(chunk, spill.bytes(), 0, length);
        } else {
            copy(chunk, memory.mapping().bytes(), block, length);
        }
        filled += length;
        countSpill();
        return length;
    }

    /** Its writer has nothing for it now. If that holds others up, it begins to move out. */
    void stall(long now) {
        if (now >= stallEnd()) {
            spill = new Mapping(size);
            countSpill();
            moved = 0;
            movingOut = true;
        }
    }

    /** Does a turn's share of moving. */
    void move() {
        long outside = Objects.requireNonNull(spill).address() + moved;
        long inside = memory.mapping().address() + block + moved;
        int length = Math.min(written() - moved, Inputs.TURN_BYTES);
        NativeMemory.copy(movingOut ? inside : outside, movingOut ? outside : inside, length);
        moved += length;
        if (moved == written() && movingOut) {
            freeBlock();
        } else if (moved == written()) {
            freeSpill();
        }
    }

    /** Turns a whole draft into a payload, whose room stays reserved. One that was dropped has none. */
    Payload take(Payload.Origin origin) {
        Payload payload = new Payload(origin, stream(), memory.mapping(), block, size);
        payload.reserved = dropped ? 0 : reserved;
        payload.sizes = sizes;
        setMovable(false);
        block = Heap.NO_ROOM;
        return payload;
    }

    /** The same for bytes that stay in their region; null while it has to wait. */
    @Nullable
    Payload take(Payload.Origin origin, Stream on, Region.Slice slice, long now) {
        begin(on, slice.size(), null, false);
        mayDrop = inputs.queue.spec().live();
        if (reserve(on, size, false, true, now) == Heap.NO_ROOM && !dropped) {
            return null;
        }
        Payload payload = new Payload(origin, on, slice);
        payload.reserved = dropped ? 0 : Heap.cost(size);
        return payload;
    }

    void discard() {
        memory.withdraw(claim);
        freeBlock();
        freeSpill();
    }

    long restUntil() {
        long waitEnd = !claim.isWaiting()
                ? Agent.NEVER
                : mayDrop
                        ? claim.since() + LIVE_WAIT_NANOS
                        : patient ? Agent.NEVER : inputs.queue.timeoutAt(claim.since());
        return Math.min(waitEnd, stallEnd());
    }

    private long stallEnd() {
        return movable && spill == null && memory.hasWaiters() && maySpill(written())
                ? reservedAt + HOLD_NANOS
                : Agent.NEVER;
    }

    /** The rules for room: waits in line, drops, or refuses if there will be none or has been none for too long. */
    private int reserve(Stream on, int bytes, boolean inQueue, boolean waits, long now) {
        int offset = memory.reserve(claim, on, bytes, inQueue, now);
        if (offset != Heap.NO_ROOM) {
            return offset;
        }
        if (!memory.canEverFit(bytes)) {
            throw Problem.TOO_LARGE.because("a payload of " + bytes
                    + " bytes is too large for what the endpoint's source leaves of the queue: raise queueSize");
        }
        boolean draftsInTheWay = pool.movable > 0 && Heap.cost(bytes) <= memory.free() + pool.movable;
        if (!waits) {
            memory.withdraw(claim);
        } else if (mayDrop && (!draftsInTheWay || now >= restUntil())) {
            discard();
            dropped = true;
        } else if (now >= restUntil()) {
            throw Problem.QUEUE_FULL.because("the queue has been full for "
                    + Values.format(inputs.queue.spec().timeout())
                    + " with no progress: is the receiver there, and keeping up?");
        }
        return Heap.NO_ROOM;
    }

    private boolean maySpill(int bytes) {
        return pool.spilled + bytes < (long) SPILL_QUEUES * memory.capacity();
    }

    private void setMovable(boolean now) {
        pool.movable += now == movable ? 0 : now ? reserved : -reserved;
        movable = now;
    }

    private void freeBlock() {
        if (block != Heap.NO_ROOM) {
            setMovable(false);
            memory.commit(reserved);
            memory.release(stream(), block, reserved);
            block = Heap.NO_ROOM;
        }
    }

    private void freeSpill() {
        Mapping old = spill;
        if (old != null) {
            spill = null;
            countSpill();
            inputs.host.offload(() -> {
                old.close();
                return true;
            });
        }
    }

    /** How much of the payload may have been written. A repacker writes out of order. */
    private int written() {
        return repacker == null ? filled : size;
    }

    private void countSpill() {
        pool.spilled -= spilled;
        spilled = spill == null ? 0 : written();
        pool.spilled += spilled;
    }

    private void copy(ByteBuf from, ByteBuffer to, int start, int length) {
        int at = start + filled;
        if (repacker != null) {
            repacker.pack(from, filled, length, to, start);
        } else if (from.hasArray()) {
            to.put(at, from.array(), from.arrayOffset() + from.readerIndex(), length);
            from.skipBytes(length);
        } else {
            from.readBytes(to.slice(at, length));
        }
    }
}
