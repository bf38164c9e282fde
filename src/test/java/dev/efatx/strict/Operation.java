package dev.efatx.strict;

import dev.efatx.fabric.Batch;
import dev.efatx.fabric.Channel.Registration;
import dev.efatx.fabric.NativeMemory;
import java.util.List;
import java.util.zip.CRC32;

/** A send or a receive that has been posted: its slot, and its one or two buffers. */
record Operation(int slot, boolean sending, List<Part> parts, long checksum) {
    /** A buffer, in a registration of the real provider. */
    record Part(long address, int length, Registration in) {}

    static Operation of(int slot, boolean sending, List<Part> parts) {
        return new Operation(slot, sending, parts, sending ? checksum(parts) : 0);
    }

    boolean uses(Registration registration) {
        return parts.stream().anyMatch(part -> part.in().equals(registration));
    }

    /** Whether a send's bytes are still those that were posted. */
    boolean isIntact() {
        return !sending || checksum(parts) == checksum;
    }

    void addTo(Batch batch) {
        Part head = parts.getFirst();
        Batch.Entry entry =
                batch.add(slot, head.address(), head.length(), head.in().descriptor());
        if (parts.size() > 1) {
            entry.body = parts.getLast().address();
            entry.bodyLength = parts.getLast().length();
            entry.bodyDescriptor = parts.getLast().in().descriptor();
        }
    }

    private static long checksum(List<Part> parts) {
        CRC32 crc = new CRC32();
        parts.forEach(part -> crc.update(NativeMemory.view(part.address(), part.length())));
        return crc.getValue();
    }
}
