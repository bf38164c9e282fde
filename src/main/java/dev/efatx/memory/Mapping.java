package dev.efatx.memory;

import dev.efatx.fabric.NativeMemory;
import java.nio.ByteBuffer;

/** Native memory that becomes resident as it is touched. */
public final class Mapping implements AutoCloseable {
    private final long address;
    private final int length;
    private final ByteBuffer bytes;

    public Mapping(int length) {
        this.length = length;
        address = NativeMemory.map(length);
        bytes = NativeMemory.view(address, length);
    }

    public long address() {
        return address;
    }

    public int length() {
        return length;
    }

    /** The owner's view, for absolute reads and writes. Whoever moves its position or limit puts them back. */
    public ByteBuffer bytes() {
        return bytes;
    }

    @Override
    public void close() {
        NativeMemory.unmap(address, length);
    }
}
