package dev.efatx.fabric;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;

/** Mappings that the JDK cannot make: untouched until used, or longer than their file. */
public final class NativeMemory {
    /** How to lift the limit on registered memory. */
    public static final String MEMLOCK_HINT =
            "registered memory counts against the memlock limit: raise it with `ulimit -l unlimited`, LimitMEMLOCK=infinity in a systemd unit, or --ulimit memlock=-1 for a container";

    /** As a constant it costs no check of bounds or lifetime. */
    private static final MemorySegment EVERYTHING = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private static final ValueLayout.OfLong WORD = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

    private NativeMemory() {}

    /** Maps zeroed memory that takes no room until it is touched. */
    public static long map(long length) {
        long address = Glue.call(_ -> (long) Glue.MAP.invokeExact(length));
        if (address < 0) {
            throw new FabricException(
                    "cannot map " + length + " bytes",
                    describe(address),
                    "lower queueSize or bufferSize",
                    FabricException.NO_SLOT);
        }
        return address;
    }

    /** Maps a file for reading. A page past the file's end turns into zeros when it is read, and counts in {@link #faults}. */
    public static long mapFile(int descriptor, long length) throws IOException {
        return checked(Glue.call(_ -> (long) Glue.MAP_FILE.invokeExact(descriptor, length)));
    }

    /** One word, which counts the missing pages that have been read in a mapping from {@link #mapFile}. */
    public static ByteBuffer faults(long address) {
        return view(Glue.call(_ -> (long) Glue.FILE_FAULTS.invokeExact(address)), Long.BYTES);
    }

    /** Puts the file back where pages have turned into zeros. */
    public static boolean remapFile(int descriptor, long address, long length) {
        return Glue.call(_ -> (int) Glue.REMAP_FILE.invokeExact(descriptor, address, length)) == 0;
    }

    /** Reads every page of a range, so that a later reader need not wait for it. */
    public static void touch(long address, int length) {

        require(Glue.call(_ -> (int) Glue.TOUCH.invokeExact(address, (long) length)));
    }

    /** Allows writing through a mapping from {@link #mapFile}; false if this process may not write to the file. */
    public static boolean makeWritable(int descriptor, long address, long length) {
        return Glue.call(_ -> (int) Glue.MAKE_WRITABLE.invokeExact(descriptor, address, length)) == 0;
    }

    public static void unmap(long address, long length) {
        require(Glue.call(_ -> (int) Glue.UNMAP.invokeExact(address, length)));
    }

    /** Gives pages back to the system; they read as zeros afterwards. Never for pages that a device has pinned. */
    public static void discard(long address, long length) {
        require(Glue.call(_ -> (int) Glue.DISCARD.invokeExact(address, length)));
    }

    /** Opens a file for reading, unless it is a symbolic link. */
    public static int openFile(Path path) throws IOException {
        return (int) checked(Glue.call(arena -> (int) Glue.OPEN_FILE.invokeExact(arena.allocateFrom(path.toString()))));
    }

    /** The file's size now, or a negative number if that cannot be told. */
    public static long fileSize(int descriptor) {
        return Glue.call(_ -> (long) Glue.FILE_SIZE.invokeExact(descriptor));
    }

    public static void closeFile(int descriptor) {
        require(Glue.call(_ -> (int) Glue.CLOSE_FILE.invokeExact(descriptor)));
    }

    /** How many bytes this process may pin; {@link Long#MAX_VALUE} for no limit. */
    public static long memlockLimit() {
        return Glue.call(_ -> (long) Glue.MEMLOCK_LIMIT.invokeExact());
    }

    /** Whether the memlock limit allows so many bytes, or CAP_IPC_LOCK lifts it. Blocks. */
    public static boolean mayPin(long bytes) {
        try {
            return memlockLimit() >= bytes
                    || Files.readAllLines(Path.of("/proc/self/status")).stream()
                            .filter(line -> line.startsWith("CapEff:"))
                            .anyMatch(line -> new BigInteger(
                                            line.substring("CapEff:".length()).strip(), 16)
                                    .testBit((int) Glue.constant("CAP_IPC_LOCK")));
        } catch (IOException e) {
            return false;
        }
    }

    /** A little-endian view of mapped memory. It must not be used once that is unmapped. */
    public static ByteBuffer view(long address, int length) {
        return MemorySegment.ofAddress(address)
                .reinterpret(length)
                .asByteBuffer()
                .order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Writes a little-endian word. Nothing is checked: use a {@link #view} except in a loop over small payloads. */
    public static void putLong(long address, long value) {
        EVERYTHING.set(WORD, address, value);
    }

    /** Copies between addresses, as unchecked as {@link #putLong}. */
    public static void copy(long from, long to, int length) {
        MemorySegment.copy(EVERYTHING, ValueLayout.JAVA_BYTE, from, EVERYTHING, ValueLayout.JAVA_BYTE, to, length);
    }

    private static long checked(long result) throws IOException {
        if (result < 0) {
            throw new IOException(describe(result));
        }
        return result;
    }

    private static void require(int result) {
        if (result < 0) {
            throw new IllegalStateException(describe(result));
        }
    }

    static String describe(long result) {
        return Glue.call(_ -> ((MemorySegment) Glue.STRERROR.invokeExact((int) -result))
                .reinterpret(Integer.MAX_VALUE)
                .getString(0));
    }
}
