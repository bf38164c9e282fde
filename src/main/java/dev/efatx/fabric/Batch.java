package dev.efatx.fabric;

import java.util.Arrays;

/** Operations to post in one call. Entries are reused, so filling a batch allocates nothing. */
public final class Batch {
    /** A packet of a head and perhaps a body, or a receive buffer, which is a head alone. */
    public static final class Entry {
        public int slot;
        public long head;
        public int headLength;
        public long headDescriptor;
        public long body;
        public int bodyLength;
        public long bodyDescriptor;

        /** FI_MORE: the provider may hold this packet until one without the flag follows. */
        public boolean more;
    }

    private final Entry[] entries;
    private int first;
    private int end;

    public Batch(int capacity) {
        entries = new Entry[capacity];
        Arrays.setAll(entries, _ -> new Entry());
    }

    /** Appends an entry with no body and no flag. */
    public Entry add(int slot, long head, int headLength, long headDescriptor) {
        Entry entry = entries[end++];
        entry.slot = slot;
        entry.head = head;
        entry.headLength = headLength;
        entry.headDescriptor = headDescriptor;
        entry.bodyLength = 0;
        entry.more = false;
        return entry;
    }

    public Entry get(int index) {
        return entries[first + index];
    }

    public int size() {
        return end - first;
    }

    public boolean isEmpty() {
        return end == first;
    }

    public boolean isFull() {
        return end == entries.length;
    }

    /** Drops entries from the front, once they are posted. */
    public void remove(int count) {
        first += count;
        if (first == end) {
            first = 0;
            end = 0;
        }
    }
}
