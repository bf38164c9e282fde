package dev.efatx.memory;

import dev.efatx.fabric.NativeMemory;
import java.util.Arrays;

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

    /** Where the free blocks start and end, in order. No two touch. Blocks mostly go back in order, so there are few. */
    private int[] starts = new int[8];

    private int[] ends = new int[8];
    private int gaps = 1;
    private int used;
    private int touched;

    /** A heap in which a block of {@code capacity} bytes fits. */
    public Heap(int capacity) {
        mapping = new Mapping(cost(capacity));
        ends[0] = mapping.length();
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
        int gap = 0;
        while (gap < gaps && ends[gap] - starts[gap] < cost) {
            gap++;
        }
        if (gap == gaps) {
            return NO_ROOM;
        }
        int offset = starts[gap];
        starts[gap] += cost;
        if (starts[gap] == ends[gap]) {
            shift(gap + 1, -1);
        }
        used += cost;
        touched = Math.max(touched, offset + cost);
        return offset;
    }

    public void release(int offset, int size) {
        int cost = cost(size);
        used -= cost;
        int next = -Arrays.binarySearch(starts, 0, gaps, offset) - 1;
        boolean joinsNext = next < gaps && starts[next] == offset + cost;
        if (next > 0 && ends[next - 1] == offset) {
            ends[next - 1] = joinsNext ? ends[next] : offset + cost;
            if (joinsNext) {
                shift(next + 1, -1);
            }
        } else {
            if (!joinsNext) {
                shift(next, 1);
                ends[next] = offset + cost;
            }
            starts[next] = offset;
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

    private void shift(int from, int by) {
        if (gaps + by > starts.length) {
            starts = Arrays.copyOf(starts, 2 * gaps);
            ends = Arrays.copyOf(ends, 2 * gaps);
        }
        System.arraycopy(starts, from, starts, from + by, gaps - from);
        System.arraycopy(ends, from, ends, from + by, gaps - from);
        gaps += by;
    }
}
