package dev.efatx.fabric;

/** What one poll found: for each completion its slot and, for a receive, its length. */
public final class Completions {
    public static final int CAPACITY = 64;

    private final int[] slots = new int[CAPACITY];
    private final int[] lengths = new int[CAPACITY];

    public void set(int index, int slot, int length) {
        slots[index] = slot;
        lengths[index] = length;
    }

    public int slot(int index) {
        return slots[index];
    }

    public int length(int index) {
        return lengths[index];
    }
}
