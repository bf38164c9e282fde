package dev.efatx.wire;

import java.nio.ByteBuffer;

/** Origination times: nanoseconds of TAI in Java, seconds and nanoseconds on the wire and in text. */
public final class Timestamps {
    /** How far TAI has been ahead of UTC since 2017. */
    public static final long TAI_AHEAD_NANOS = 37_000_000_000L;

    private static final long NANOS = 1_000_000_000L;

    private Timestamps() {}

    /** Reads {@code seconds:nanoseconds}. */
    public static long parse(String text) {
        if (text.matches("\\d{1,10}:\\d{1,9}")) {
            long seconds = Long.parseLong(text, 0, text.indexOf(':'), 10);
            if (seconds <= 0xffff_ffffL) {
                return seconds * NANOS + Long.parseLong(text, text.indexOf(':') + 1, text.length(), 10);
            }
        }
        throw new IllegalArgumentException("TAI seconds:nanoseconds, such as 1798171495:500000000");
    }

    public static String format(long nanos) {
        return nanos / NANOS + ":" + Long.toString(NANOS + nanos % NANOS).substring(1);
    }

    static void write(ByteBuffer out, int at, long nanos) {
        out.putInt(at, (int) (nanos / NANOS)).putInt(at + Integer.BYTES, (int) (nanos % NANOS));
    }

    static long read(ByteBuffer in, int at) {
        return Integer.toUnsignedLong(in.getInt(at)) * NANOS + Integer.toUnsignedLong(in.getInt(at + Integer.BYTES));
    }
}
