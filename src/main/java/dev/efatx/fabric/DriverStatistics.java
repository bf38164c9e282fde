package dev.efatx.fabric;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;

/** What {@code ethtool -S} shows. */
public final class DriverStatistics {
    private static final int NAME_BYTES = 32;

    private DriverStatistics() {}

    /** By name, as 64 unsigned bits; empty if the driver has none. Blocks. */
    public static Map<String, Long> read(String networkInterface) throws IOException {
        Map<String, Long> statistics = new LinkedHashMap<>();
        int result = Glue.call(arena -> {
            for (int room = 256; ; ) {
                MemorySegment names = arena.allocate((long) room * NAME_BYTES);
                MemorySegment values = arena.allocate(ValueLayout.JAVA_LONG, room);
                int count = (int)
                        Glue.DRIVER_STATISTICS.invokeExact(arena.allocateFrom(networkInterface), room, names, values);
                for (long i = 0; i < count && count <= room; i++) {
                    String name = new String(
                            names.asSlice(i * NAME_BYTES, NAME_BYTES).toArray(ValueLayout.JAVA_BYTE),
                            StandardCharsets.US_ASCII);
                    statistics.put(name.split("\0", 2)[0].strip(), values.getAtIndex(ValueLayout.JAVA_LONG, i));
                }
                if (count <= room) {
                    return count;
                }
                room = count;
            }
        });
        if (result < 0) {
            throw new IOException(NativeMemory.describe(result));
        }
        return statistics;
    }
}
