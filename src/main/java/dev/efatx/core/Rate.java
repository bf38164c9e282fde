package dev.efatx.core;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Map;

/** An exact number of payloads, frames or samples a second, in lowest terms. */
public record Rate(long numerator, long denominator) {
    private static final long NANOS = 1_000_000_000L;
    private static final long LARGEST_TERM = 100_000_000;

    /** The decimals by which people mean television's rates of n/1.001. */
    private static final Map<String, Long> BROADCAST = Map.of(
            "23.976", 24_000L, "23.98", 24_000L, "29.97", 30_000L, "47.95", 48_000L, "47.952", 48_000L, "59.94",
            60_000L, "119.88", 120_000L);

    /** Reads {@code 60}, {@code 59.94} (which means 60000/1001) or {@code 60000/1001}. */
    public static Rate parse(String text) {
        if (text.matches("\\d{1,9}/\\d{1,9}")) {
            int slash = text.indexOf('/');
            return reduced(Long.parseLong(text.substring(0, slash)), Long.parseLong(text.substring(slash + 1)));
        }
        if (!text.matches("\\d{1,9}(\\.\\d{1,6})?")) {
            throw unreadable();
        }
        BigDecimal decimal = new BigDecimal(text);
        Long broadcast = BROADCAST.get(decimal.stripTrailingZeros().toPlainString());
        return broadcast != null
                ? new Rate(broadcast, 1001)
                : reduced(
                        decimal.unscaledValue().longValueExact(),
                        BigInteger.TEN.pow(decimal.scale()).longValueExact());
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

    private static Rate reduced(long numerator, long denominator) {
        if (numerator == 0 || denominator == 0) {
            throw unreadable();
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
