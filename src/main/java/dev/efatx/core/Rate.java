package dev.efatx.core;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.List;

/** An exact number of payloads, frames or samples a second, in lowest terms. */
public record Rate(long numerator, long denominator) {
    private static final long NANOS = 1_000_000_000L;
    private static final long LARGEST_TERM = 100_000_000;

    /** Television's rates are these, divided by 1.001. */
    private static final List<Long> BROADCAST = List.of(24_000L, 30_000L, 48_000L, 60_000L, 120_000L);

    /** How far off a program may print one, as 23.98 is. The whole number beside it is five times as far. */
    private static final double ROUNDING = 2e-4;

    /** Reads {@code 60}, {@code 59.94} (which means 60000/1001) or {@code 60000/1001}. */
    public static Rate parse(String text) {
        if (text.matches("\\d{1,9}/\\d{1,9}")) {
            int slash = text.indexOf('/');
            return of(Long.parseLong(text.substring(0, slash)), Long.parseLong(text.substring(slash + 1)));
        }
        if (!text.matches("\\d{1,9}(\\.\\d{1,20})?")) {
            throw unreadable();
        }
        return of(
                new BigDecimal(text)
                        .setScale(6, RoundingMode.HALF_UP)
                        .unscaledValue()
                        .longValueExact(),
                1_000_000);
    }

    /** The number of the one that is due nearest to this time. */
    public long nearest(long nanos) {
        return countAt(nanos - nanosAt(1) / 2);
    }

    /** The number of the last one that is due at or before this time. */
    public long current(long nanos) {
        return countAt(nanos + 1) - 1;
    }

    /** When the one of this number is due, counted from number 0 and rounded down. It never drifts. */
    public long nanosAt(long count) {
        long scaled = count * denominator;
        return scaled / numerator * NANOS + scaled % numerator * NANOS / numerator;
    }

    /** The number of the first one that is due at or after this time. */
    public long countAt(long nanos) {
        long count = (long) ((double) nanos / NANOS * numerator / denominator);
        while (nanosAt(count) < nanos) {
            count++;
        }
        return count;
    }

    @Override
    public String toString() {
        return denominator == 1 ? Long.toString(numerator) : numerator + "/" + denominator;
    }

    /** In lowest terms, or the broadcast rate that it is a rounding of. */
    public static Rate of(long numerator, long denominator) {
        if (numerator == 0 || denominator == 0) {
            throw unreadable();
        }
        for (long broadcast : BROADCAST) {
            if (Math.abs(1001.0 * numerator / denominator / broadcast - 1) < ROUNDING) {
                return new Rate(broadcast, 1001);
            }
        }
        long divisor = BigInteger.valueOf(numerator)
                .gcd(BigInteger.valueOf(denominator))
                .longValueExact();
        if (numerator / divisor > LARGEST_TERM || denominator / divisor > LARGEST_TERM) {
            throw unreadable();
        }
        return new Rate(numerator / divisor, denominator / divisor);
    }

    private static IllegalArgumentException unreadable() {
        return new IllegalArgumentException("a rate above 0 and up to 100000000, such as 60, 59.94 or 60000/1001");
    }
}
