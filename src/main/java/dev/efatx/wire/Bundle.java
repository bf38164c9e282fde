package dev.efatx.wire;

import dev.efatx.fabric.NativeMemory;
import java.nio.ByteBuffer;

/** The records of a packet that holds several small payloads: each a size, stream, time and user data, then a body. */
public final class Bundle {
    /** The length of a record without its body. */
    public static final int RECORD = 24;

    /** The count must fit the sequence number. */
    public static final int MAX_PAYLOADS = 0xffff;

    /** The longest that efatx makes one, whatever the packet size. */
    public static final int LARGEST = 256 * 1024;

    private Bundle() {}

    /** Writes a record without its body, at an address where the caller has made sure of room. */
    public static void write(long address, int size, int stream, long timestampNanos, long userData) {
        NativeMemory.putLong(address, (long) stream << Integer.SIZE | size);
        NativeMemory.putLong(address + 8, timestampNanos);
        NativeMemory.putLong(address + 16, userData);
    }

    public static int size(ByteBuffer in, int at) {
        return in.getInt(at);
    }

    /** The stream id, or {@link ExtraData#RAW}. */
    public static int stream(ByteBuffer in, int at) {
        return in.getInt(at + 4);
    }

    public static long timestampNanos(ByteBuffer in, int at) {
        return in.getLong(at + 8);
    }

    public static long userData(ByteBuffer in, int at) {
        return in.getLong(at + 16);
    }
}
