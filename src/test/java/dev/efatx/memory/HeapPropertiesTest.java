package dev.efatx.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class HeapPropertiesTest {
    private record Block(int offset, int size) {}

    /** The model is one bit for each byte. */
    @Property(tries = 200)
    void itAlwaysGivesTheLowestGapThatFitsAndIsWholeAgainInTheEnd(
            @ForAll @IntRange(min = 1, max = 30_000) int capacity,
            @ForAll @Size(min = 20, max = 100) List<@IntRange(min = 1, max = 6000) Integer> sizes,
            @ForAll Random random) {
        try (Heap heap = new Heap(capacity)) {
            BitSet taken = new BitSet();
            List<Block> blocks = new ArrayList<>();
            for (int size : sizes) {
                while (!blocks.isEmpty() && random.nextInt(5) < 2) {
                    Block block = blocks.remove(random.nextInt(blocks.size()));
                    heap.release(block.offset(), block.size());
                    taken.clear(block.offset(), block.offset() + Heap.cost(block.size()));
                }
                int offset = heap.allocate(size);
                assertThat(offset).isEqualTo(lowestGap(taken, Heap.cost(size), heap.capacity()));
                if (offset != Heap.NO_ROOM) {
                    blocks.add(new Block(offset, size));
                    taken.set(offset, offset + Heap.cost(size));
                }
                assertThat(heap.used()).isEqualTo(taken.cardinality());
            }
            blocks.forEach(block -> heap.release(block.offset(), block.size()));
            assertThat(heap.used()).isZero();
            assertThat(heap.allocate(capacity)).isZero();
        }
    }

    @Property(tries = 200)
    void aBlockCostsItsSizeInWholeCacheLinesAndNeverLessThanTheOverhead(
            @ForAll @IntRange(min = 1, max = 1 << 30) int size) {
        assertThat(Heap.cost(size)).isBetween(Math.max(size, Heap.MIN_BLOCK), Math.max(size + 63, Heap.MIN_BLOCK));
        assertThat(Heap.cost(size) % 64).isZero();
    }

    @Example
    void trimmingTouchesNothingWhileABlockIsInUseAndThenGivesPagesBack() {
        int size = 7 << 20;
        try (Heap heap = new Heap(size)) {
            int offset = heap.allocate(size);
            heap.mapping().bytes().put(size - 1, (byte) 1);
            heap.trim();
            assertThat(heap.mapping().bytes().get(size - 1)).isOne();
            heap.release(offset, size);
            for (int step = 0; step < 3; step++) {
                assertThat(heap.canTrim()).isTrue();
                heap.trim();
            }
            assertThat(heap.canTrim()).isFalse();
            assertThat(heap.mapping().bytes().get(size - 1)).isZero();
        }
    }

    private static int lowestGap(BitSet taken, int length, int capacity) {
        int start = taken.nextClearBit(0);
        for (int end = taken.nextSetBit(start); end >= 0 && end - start < length; end = taken.nextSetBit(start)) {
            start = taken.nextClearBit(end);
        }
        return start + length <= capacity ? start : Heap.NO_ROOM;
    }
}
