package dev.efatx.memory;

import dev.efatx.fabric.NativeMemory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/** A file's one read-only mapping, shared by its regions. It lives until the last of its holders lets go. */
final class MappedFile {
    /** Address space is cheap, and a mapping with room to grow keeps every byte of the file at one address. */
    private static final long ROOM_TO_GROW = 64L << 30;

    private final int descriptor;
    private final long address;
    private final long length;
    private final AtomicInteger holders = new AtomicInteger(1);

    MappedFile(Path path) throws IOException {
        descriptor = NativeMemory.openFile(path);
        try {
            length = size() + ROOM_TO_GROW;
            address = NativeMemory.mapFile(descriptor, length);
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

    long size() {
        return NativeMemory.fileSize(descriptor);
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
