package dev.efatx.tx.path;

import dev.efatx.fabric.Batch;
import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Offer;
import dev.efatx.loop.Agreement;
import dev.efatx.memory.Mapping;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The packets in flight. Each has a number, a slot, and registered memory for its header. A slot is used again only
 * when all earlier packets have completed too, which bounds how far the fabric can reorder them.
 */
final class Window implements AutoCloseable {
    private static final int TARGET_BYTES = 4 << 20;

    /** The SDK's receiver has few buffers, and its own transmitter keeps about as many packets in flight. */
    private static final int CDI_SLOTS = 48;

    private final Mapping memory;
    private final boolean[] completed;

    /** Where each slot in flight has its memory. */
    private final int[] offsets;

    /** A stack of the memory that is free, so that the few pieces in use stay in the cache. */
    private final int[] free;

    private int freeCount;
    private long descriptor;
    private long built;
    private long oldest;
    private int nextSlot;
    private int oldestSlot;

    Window(int slots, int slotBytes) {
        int stride = stride(slotBytes);
        memory = new Mapping(slots * stride);
        completed = new boolean[slots];
        offsets = new int[slots];
        free = new int[slots];
        for (; freeCount < slots; freeCount++) {
            free[freeCount] = (slots - 1 - freeCount) * stride;
        }
    }

    /** Enough packets to keep the link busy, within the provider's queue. */
    static int slots(Agreement agreement) {
        return Math.min(
                agreement.offer().sendQueue(),
                agreement.efatx() ? Math.clamp(TARGET_BYTES / agreement.packetSize(), 4, 256) : CDI_SLOTS);
    }

    /** The most that a connection on this offer pins beside its queue. */
    static long pinnedBytes(Offer offer, @Nullable Integer packetSize) {
        int size = Math.min(offer.maxPacketSize(), Objects.requireNonNullElse(packetSize, offer.bestPacketSize()));
        Agreement largest = new Agreement(true, offer, size, false, 0, 0, 0);
        return offer.pinnedBytes((long) slots(largest) * stride(Packetizer.slotBytes(largest)), slots(largest));
    }

    void register(Channel channel) {
        descriptor = channel.register(memory.address(), memory.length(), false).descriptor();
    }

    ByteBuffer bytes() {
        return memory.bytes();
    }

    int size() {
        return completed.length;
    }

    boolean hasRoom() {
        return built - oldest < completed.length;
    }

    boolean isEmpty() {
        return built == oldest;
    }

    /** The number of the next packet. */
    long next() {
        return built;
    }

    /** Where in {@link #bytes} the next packet's header goes. */
    int nextOffset() {
        return free[freeCount - 1];
    }

    /** The same place as an address. */
    long nextAddress() {
        return memory.address() + nextOffset();
    }

    /** Adds the next packet, whose header has been written, to a batch. */
    Batch.Entry add(Batch batch, int headLength) {
        Batch.Entry entry = batch.add(nextSlot, nextAddress(), headLength, descriptor);
        offsets[nextSlot] = free[--freeCount];
        built++;
        nextSlot = following(nextSlot);
        return entry;
    }

    void complete(int slot) {
        completed[slot] = true;
        free[freeCount++] = offsets[slot];
        while (completed[oldestSlot]) {
            completed[oldestSlot] = false;
            oldest++;
            oldestSlot = following(oldestSlot);
        }
    }

    /** Every packet before this number has completed. */
    long oldest() {
        return oldest;
    }

    @Override
    public void close() {
        memory.close();
    }

    private static int stride(int slotBytes) {
        return (slotBytes + 63) & -64;
    }

    private int following(int slot) {
        return slot + 1 == completed.length ? 0 : slot + 1;
    }
}
