package dev.efatx.memory;

import dev.efatx.fabric.NativeMemory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/** A file's one read-only mapping, shared by its regions. It lives until the last of its holders lets go. */
final class MappedFile {
    /** Address space is cheap, and a mapping with room to grow keeps every byte of the file at one address. */
    private static final long ROOM_TO_GROW = 64L << 30;

    private final int descriptor;
    private final long address;
    private final long length;
    private final ByteBuffer faults;
    private final AtomicInteger holders = new AtomicInteger(1);
    private long mendedAt;

    MappedFile(Path path) throws IOException {
        descriptor = NativeMemory.openFile(path);
        try {
            length = NativeMemory.fileSize(descriptor) + ROOM_TO_GROW;
            address = NativeMemory.mapFile(descriptor, length);
            faults = NativeMemory.faults(address);
            mendedAt = faults();
        } catch (IOException e) {
            NativeMemory.closeFile(descriptor);
            throw e;
        }
    }

    long address() {
        return address;
    }

    long mappedLength() {
        return length;
    }

    /** Rises when a page is read that the file no longer has. That page then reads as zeros. */
    long faults() {
        return faults.getLong(0);
    }

    /** Brings part of the file in, and gives {@link #faults} from before; -1 if the file is too short. Blocks. */
    synchronized long load(long start, int size) {
        long before = faults();
        if (NativeMemory.fileSize(descriptor) < start + size
                || (before != mendedAt && !NativeMemory.remapFile(descriptor, address, length))) {
            return -1;
        }
        mendedAt = before;
        NativeMemory.touch(address + start, size);
        return before;
    }

    /** For a device that pins only writable pages; efatx still writes nothing. False if the file may only be read. */
    boolean makeWritable() {
        return NativeMemory.makeWritable(descriptor, address, length);
    }

    boolean isHeld() {
        return holders.get() > 0;
    }

    /** Adds a holder, unless the last one has already let go. */
    boolean retain() {
        return holders.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    void release() {
        if (holders.decrementAndGet() == 0) {
            // Tearing down the page tables of a large file takes too long for an event loop.
            Thread.ofPlatform().name("efatx-unmap").daemon().start(() -> {
                NativeMemory.unmap(address, length);
                NativeMemory.closeFile(descriptor);
            });
        }
    }
}
