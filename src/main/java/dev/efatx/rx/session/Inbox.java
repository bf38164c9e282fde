package dev.efatx.rx.session;

import dev.efatx.fabric.Batch;
import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Completions;
import dev.efatx.fabric.FabricException;
import dev.efatx.fabric.Offer;
import dev.efatx.memory.Mapping;
import java.nio.ByteBuffer;

/** A channel and its receive buffers. A few are posted at a time; the rest stand in for those that are held back. */
final class Inbox {
    /** Gets each packet, and owns its slot until it calls {@link #recycle}. */
    interface Reader {
        void packet(int slot, int length);

        /** A packet did not arrive whole: it was too long, or its sender went away. */
        void broken();
    }

    /** What is posted is cycled through, so it should fit the cache. */
    private static final int POSTED_BYTES = 1 << 20;

    /** How much may arrive ahead of a packet that is delayed. */
    private static final int HELD_BYTES = 32 << 20;

    private static final int MAX_HELD = 8192;

    private final Channel channel;
    private final Mapping memory;
    private final int packetSize;
    private final int stride;
    private final int target;
    private final long descriptor;
    private final Batch batch;
    private final Completions completions = new Completions();

    /** A stack, so that the same few buffers stay in use and the rest are never touched. */
    private final int[] free;

    private int freeCount;
    private int posted;

    /** Registers buffers in a new channel and posts them. Blocks. If it fails, it has closed the channel. */
    Inbox(Channel channel, int packetSize) {
        this.channel = channel;
        this.packetSize = packetSize;
        stride = stride(packetSize);
        target = posted(channel.offer(), packetSize);
        batch = new Batch(target);
        free = new int[slots(channel.offer(), packetSize)];
        for (int slot = free.length - 1; slot >= 0; slot--) {
            recycle(slot);
        }
        Mapping mapped = null;
        try {
            mapped = new Mapping(free.length * stride);
            memory = mapped;
            descriptor =
                    channel.register(memory.address(), memory.length(), true).descriptor();
            post();
        } catch (RuntimeException e) {
            channel.close();
            if (mapped != null) {
                mapped.close();
            }
            throw e;
        }
    }

    static int slots(Offer offer, int packetSize) {
        return posted(offer, packetSize) + Math.clamp(HELD_BYTES / packetSize, 16, MAX_HELD);
    }

    /** What one transmitter's channel pins. */
    static long pinnedBytes(Offer offer, int packetSize) {
        return offer.pinnedBytes((long) slots(offer, packetSize) * stride(packetSize), posted(offer, packetSize));
    }

    Channel channel() {
        return channel;
    }

    ByteBuffer bytes() {
        return memory.bytes();
    }

    int offset(int slot) {
        return slot * stride;
    }

    void recycle(int slot) {
        free[freeCount++] = slot;
    }

    /** Whether every buffer is held back, so that the packet that they wait for can never arrive. */
    boolean isExhausted() {
        return posted == 0 && freeCount == 0 && batch.isEmpty();
    }

    boolean isRetrying() {
        return !batch.isEmpty();
    }

    /** Posts free buffers, hands on the packets that have arrived, and returns how many. */
    int poll(Reader reader) {
        post();
        int count;
        try {
            count = channel.poll(completions);
        } catch (FabricException e) {
            if (e.slot() == FabricException.NO_SLOT) {
                throw e;
            }
            posted--;
            recycle(e.slot());
            reader.broken();
            return 1;
        }
        posted -= count;
        for (int i = 0; i < count; i++) {
            reader.packet(completions.slot(i), Math.min(completions.length(i), packetSize));
        }
        return count;
    }

    /** Blocks. */
    void close() {
        channel.close();
        memory.close();
    }

    private static int stride(int packetSize) {
        return (packetSize + 63) & -64;
    }

    /** A device drops or retries what finds no buffer, so it gets many; a socket just waits. */
    static int posted(Offer offer, int packetSize) {
        return Math.min(
                offer.receiveQueue(), offer.provider().isEfa() ? 1024 : Math.clamp(POSTED_BYTES / packetSize, 4, 64));
    }

    private void post() {
        while (posted + batch.size() < target && freeCount > 0 && !batch.isFull()) {
            int slot = free[--freeCount];
            batch.add(slot, memory.address() + offset(slot), packetSize, descriptor);
        }
        if (!batch.isEmpty()) {
            int taken = channel.receive(batch);
            batch.remove(taken);
            posted += taken;
        }
    }
}
