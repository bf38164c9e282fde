package dev.efatx.tx;

import dev.efatx.api.EfatxException;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.loop.Agent;
import dev.efatx.memory.Heap;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;

/** What the producers that copy a caller's bytes have in common: waiting for room, and giving up on it. */
abstract class Inlet implements Producer {
    /** How much one turn copies, so that the endpoint's neighbours get theirs. */
    static final int BYTES_A_TURN = 1 << 20;

    final Station station;
    final QueueMemory.Claim claim = new QueueMemory.Claim();

    Inlet(Station station) {
        this.station = station;
    }

    static EfatxException draining() {
        return Problem.DRAINING.because("the service is shutting down, and takes no more payloads");
    }

    /** Copies from a caller's buffer, moving its reader index. */
    static void copy(ByteBuf from, ByteBuffer to, int at, int length) {
        if (from.hasArray()) {
            to.put(at, from.array(), from.arrayOffset() + from.readerIndex(), length);
            from.skipBytes(length);
        } else {
            from.readBytes(to.slice(at, length));
        }
    }

    /** A block of the queue, or {@link Heap#NO_ROOM}. */
    final int reserve(Stream stream, int size, long now) {
        int offset = station.memory().reserve(claim, stream, size, now);
        if (offset == Heap.NO_ROOM) {
            keepWaiting(size, now);
        }
        return offset;
    }

    /** There was no room. Refuses if there will be none, or has been none for too long. */
    final void keepWaiting(int size, long now) {
        if (!station.memory().canEverFit(size)) {
            throw Problem.TOO_LARGE.because("a payload of " + size
                    + " bytes is too large for what the endpoint's source leaves of the queue: raise queueSize");
        }
        if (now >= waitEnd()) {
            throw Problem.QUEUE_FULL.because("the queue has been full for "
                    + Values.format(station.spec().timeout())
                    + " with no progress: is the receiver there, and keeping up?");
        }
    }

    /** Whether it waits for room without a timeout. */
    boolean isPatient() {
        return false;
    }

    final long waitEnd() {
        return claim.isWaiting() && !isPatient() ? station.backlog().timeoutAt(claim.since()) : Agent.NEVER;
    }
}
