package dev.efatx.strict;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Asks the kernel what is mapped, since reading freed memory would end the JVM instead of failing a test. */
final class AddressSpace {
    private AddressSpace() {}

    static boolean isReadable(long address, long length) {
        long reached = address;
        try {
            for (String line : Files.readAllLines(Path.of("/proc/self/maps"), StandardCharsets.ISO_8859_1)) {
                int dash = line.indexOf('-');
                int space = line.indexOf(' ');
                long start = Long.parseUnsignedLong(line, 0, dash, 16);
                long end = Long.parseUnsignedLong(line, dash + 1, space, 16);
                if (start <= reached && reached < end && line.charAt(space + 1) == 'r') {
                    reached = end;
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return reached >= address + length;
    }
}
