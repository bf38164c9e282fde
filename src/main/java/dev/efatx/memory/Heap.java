package dev.efatx.memory;

import dev.efatx.fabric.NativeMemory;
import java.util.Map;
import java.util.TreeMap;

/**
 * Hands out contiguous blocks of one mapping, in any order of release, so that a block that is held for long blocks no
 * other. It takes the lowest block that fits: what is in use stays warm, and the rest is never touched.
 */
public final class Heap implements AutoCloseable {
    /** What {@link #allocate} returns when there is no room. */
    public static final int NO_ROOM = -1;

    /** The least that a block costs. It bounds the number of payloads, and with it their bookkeeping. */
    public static final int MIN_BLOCK = 256;

    private static final int ALIGNMENT = 64;
    private static final int TRIM_STEP = 2 << 20;

    private final Mapping mapping;

    /** Free blocks: offset to length. No two touch. */
    private final TreeMap<Integer, Integer> free = new TreeMap<>();

    private int used;
    private int touched;

    /** A heap in which a block of {@code capacity} bytes fits. */
    public Heap(int capacity) {
        mapping = new Mapping(cost(capacity));
        free.put(0, mapping.length());
    }

    /** The room that a block of this size takes. */
    public static int cost(int size) {
        return Math.max(MIN_BLOCK, (size + ALIGNMENT - 1) & -ALIGNMENT);
    }

    public Mapping mapping() {
        return mapping;
    }

    public int capacity() {
        return mapping.length();
    }

    public int used() {
        return used;
    }

    /** The offset of a new block, or {@link #NO_ROOM}. */
    public int allocate(int size) {
        int cost = cost(size);
        if (cost > capacity() - used) {
            return NO_ROOM;
        }
        Map.Entry<Integer, Integer> block = free.firstEntry();
        while (block != null && block.getValue() < cost) {
            block = free.higherEntry(block.getKey());
        }
        if (block == null) {
            return NO_ROOM;
        }
        int offset = block.getKey();
        free.remove(offset);
        if (block.getValue() > cost) {
            free.put(offset + cost, block.getValue() - cost);
        }
        used += cost;
        touched = Math.max(touched, offset + cost);
        return offset;
    }

    public void release(int offset, int size) {
        int cost = cost(size);
        used -= cost;
        Integer following = free.remove(offset + cost);
        int length = following == null ? cost : cost + following;
        Map.Entry<Integer, Integer> preceding = free.floorEntry(offset);
        if (preceding != null && preceding.getKey() + preceding.getValue() == offset) {
            free.put(preceding.getKey(), preceding.getValue() + length);
        } else {
            free.put(offset, length);
        }
    }

    /** Whether {@link #trim} has something to give back. */
    public boolean canTrim() {
        return used == 0 && touched > TRIM_STEP;
    }

    /** Gives a little of an empty heap back to the system. Only for memory that no device has pinned. */
    public void trim() {
        if (canTrim()) {
            int keep = (touched - 1) / TRIM_STEP * TRIM_STEP;
            NativeMemory.discard(mapping.address() + keep, touched - keep);
            touched = keep;
        }
    }

    @Override
    public void close() {
        mapping.close();
    }
}
