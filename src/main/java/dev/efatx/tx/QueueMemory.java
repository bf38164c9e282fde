package dev.efatx.tx;

import dev.efatx.memory.Heap;
import dev.efatx.memory.Mapping;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Shares out an endpoint's registered queue: first come first served, while each stream keeps some room of its own. */
final class QueueMemory implements AutoCloseable {
    /** A producer's place in the line for room. */
    static final class Claim {
        private int cost;
        private long since;
        private boolean waiting;

        boolean isWaiting() {
            return waiting;
        }

        /** When it began to wait. */
        long since() {
            return since;
        }
    }

    private record Waiter(Claim claim, Stream stream) {}

    private final Heap heap;
    private final Backlog backlog;
    private final Stream[] streams;
    private final List<Waiter> line = new ArrayList<>();

    /** Room that payloads from regions are charged, though they take none. */
    private long charged;

    /** Room that uploads and sources hold and that sending will not free. */
    private long standing;

    private long keptForSource;

    QueueMemory(int size, Backlog backlog, Collection<Stream> streams) {
        heap = new Heap(size);
        this.backlog = backlog;
        this.streams = streams.toArray(Stream[]::new);
    }

    Mapping mapping() {
        return heap.mapping();
    }

    int capacity() {
        return heap.capacity();
    }

    /** The offset of a block for a payload yet to be accepted, or {@link Heap#NO_ROOM}, and then the claim waits. */
    int reserve(Claim claim, Stream stream, int size, long now) {
        int offset = mayTake(claim, stream, size) ? heap.allocate(size) : Heap.NO_ROOM;
        if (took(offset != Heap.NO_ROOM, claim, stream, size, now)) {
            standing += Heap.cost(size);
        }
        return offset;
    }

    /** A reserved block now holds an accepted payload, or is about to be released. */
    void commit(int size) {
        standing -= Heap.cost(size);
    }

    void release(Stream stream, int offset, int size) {
        heap.release(offset, size);
        stream.held -= Heap.cost(size);
    }

    /** Counts a payload from a region against the queue; false if there is no room, and then the claim waits. */
    boolean charge(Claim claim, Stream stream, int size, long now) {
        if (!took(mayTake(claim, stream, size), claim, stream, size, now)) {
            return false;
        }
        charged += Heap.cost(size);
        return true;
    }

    void refund(Stream stream, int size) {
        charged -= Heap.cost(size);
        stream.held -= Heap.cost(size);
    }

    /** Notes reserved room that a built-in source will keep for as long as it runs; negative when it ends. */
    void keepForSource(int bytes) {
        keptForSource += bytes;
    }

    /** Whether waiting can ever bring room for this size. */
    boolean canEverFit(int size) {
        return Heap.cost(size) <= capacity() - keptForSource;
    }

    /** Leaves the line. */
    void withdraw(Claim claim) {
        if (claim.waiting) {
            claim.waiting = false;
            line.removeIf(waiter -> waiter.claim() == claim);
        }
    }

    boolean isFull() {
        return !line.isEmpty() || heap.used() + charged + Heap.MIN_BLOCK > capacity();
    }

    boolean hasWaiters() {
        return !line.isEmpty();
    }

    boolean canTrim() {
        return heap.canTrim();
    }

    void trim() {
        heap.trim();
    }

    @Override
    public void close() {
        heap.close();
    }

    private boolean took(boolean granted, Claim claim, Stream stream, int size, long now) {
        if (granted) {
            withdraw(claim);
            stream.held += Heap.cost(size);
        } else if (!claim.waiting) {
            claim.waiting = true;
            claim.since = now;
            claim.cost = Heap.cost(size);
            line.add(new Waiter(claim, stream));
        }
        return granted;
    }

    private boolean mayTake(Claim claim, Stream stream, int size) {
        long free = capacity() - heap.used() - charged;
        if (stream.held > 0) {
            for (Stream other : streams) {
                free -= other == stream ? 0 : Math.max(0, ownRoom(other) - other.held);
            }
        }
        return Heap.cost(size) <= free && !mustYield(claim, stream);
    }

    /** An earlier claim goes first if sending will make room for it. One that waits for a stalled upload does not. */
    private boolean mustYield(Claim claim, Stream stream) {
        for (int i = 0; i < line.size() && line.get(i).claim() != claim && !backlog.isEmpty(); i++) {
            Waiter earlier = line.get(i);
            if ((earlier.stream() == stream || earlier.stream().held == 0)
                    && earlier.claim().cost <= capacity() - standing) {
                return true;
            }
        }
        return false;
    }

    private long ownRoom(Stream stream) {
        int usual = stream.spec == null ? 0 : stream.spec.usualSize();
        return Math.max(Heap.cost(usual), capacity() / (8 * streams.length));
    }
}
