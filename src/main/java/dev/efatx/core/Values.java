package dev.efatx.core;

import io.vertx.core.json.JsonObject;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes the values that files, bodies, queries and flags share. A reader throws {@link
 * IllegalArgumentException} with what it expected; the caller knows the field's name and adds it.
 */
public final class Values {
    private static final Pattern NAME = Pattern.compile("(?!\\.{1,2}$)[A-Za-z0-9._-]{1,64}");
    private static final Pattern QUANTITY = Pattern.compile("(\\d{1,20}(?:\\.\\d{1,12})?) ?([A-Za-z]*)");
    private static final Map<String, Long> BYTES = Map.of(
            "",
            1L,
            "b",
            1L,
            "kib",
            1L << 10,
            "mib",
            1L << 20,
            "gib",
            1L << 30,
            "kb",
            1_000L,
            "mb",
            1_000_000L,
            "gb",
            1_000_000_000L);
    private static final Map<String, Long> NANOS = Map.of(
            "ns",
            1L,
            "us",
            1_000L,
            "ms",
            1_000_000L,
            "s",
            1_000_000_000L,
            "m",
            60_000_000_000L,
            "h",
            3_600_000_000_000L);
    private static final Duration LONGEST = Duration.ofDays(365);

    private Values() {}

    /** Checks the name of an endpoint, receiver, region or node. */
    public static String name(String text) {
        if (!NAME.matcher(text).matches()) {
            throw Problem.INVALID_NAME.because(
                    quote(text) + " is not a name: use 1 to 64 letters, digits, '.', '_' and '-'");
        }
        return text;
    }

    public static long size(String text) {
        return quantity(text, BYTES, "a size, such as 8961 or 64MiB");
    }

    public static Duration duration(String text) {
        String expected = "a duration with its unit, such as 250ms or 10s, up to a year";
        Duration duration = text.equals("0") ? Duration.ZERO : Duration.ofNanos(quantity(text, NANOS, expected));
        if (duration.compareTo(LONGEST) > 0) {
            throw new IllegalArgumentException(expected);
        }
        return duration;
    }

    public static long size(String text, long min, long max) {
        long size = size(text);
        if (size < min || size > max) {
            throw new IllegalArgumentException("from " + formatSize(min) + " to " + formatSize(max));
        }
        return size;
    }

    public static Duration duration(String text, Duration min) {
        Duration duration = duration(text);
        if (duration.compareTo(min) < 0) {
            throw new IllegalArgumentException("at least " + format(min));
        }
        return duration;
    }

    public static long integer(String text, long min, long max) {
        try {
            long value = Long.parseLong(text.endsWith(".0") ? text.substring(0, text.length() - 2) : text);
            if (value >= min && value <= max) {
                return value;
            }
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException(wholeNumber(min, max), e);
        }
        throw new IllegalArgumentException(wholeNumber(min, max));
    }

    public static long unsigned(String text) {
        try {
            return Long.parseUnsignedLong(text);
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException("a whole number from 0 to " + Long.toUnsignedString(-1), e);
        }
    }

    public static boolean flag(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true" -> true;
            case "false" -> false;
            default -> throw new IllegalArgumentException("true or false");
        };
    }

    /** The choice whose {@code toString} is the text, in any case. */
    public static <T> T choice(String text, List<T> choices) {
        return choices.stream()
                .filter(choice -> choice.toString().equalsIgnoreCase(text))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("one of " + choices));
    }

    public static String matching(String text, String pattern, String expected) {
        if (!text.matches(pattern)) {
            throw new IllegalArgumentException(expected);
        }
        return text;
    }

    public static Path path(String text) {
        return Path.of(matching(text, "[^\\x00]+", "a path"));
    }

    /** An enum's constant as users write it. */
    public static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** The object without its null fields. */
    public static JsonObject present(JsonObject json) {
        json.getMap().values().removeIf(Objects::isNull);
        return json;
    }

    /** A value's text, for a field that may be null. */
    public static @Nullable String text(@Nullable Object value) {
        return value == null ? null : value instanceof Duration duration ? format(duration) : value.toString();
    }

    /** Exact text that {@link #size} reads back. */
    public static String formatSize(long bytes) {
        return format(bytes, List.of("GiB", "MiB", "KiB"), BYTES, "B");
    }

    /** A size for a person: from one mebibyte on, rounded up to whole ones. */
    public static String roundSize(long bytes) {
        return formatSize(bytes < 1 << 20 ? bytes : Math.ceilDiv(bytes, 1 << 20) << 20);
    }

    /** Exact text that {@link #duration} reads back. */
    public static String format(Duration duration) {
        return duration.isZero() ? "0s" : format(duration.toNanos(), List.of("s", "ms", "us"), NANOS, "ns");
    }

    /** Somebody's text, made fit for a message: quoted, short, and on one line. */
    public static String quote(String text) {
        return "'" + printable(text.length() > 200 ? text.substring(0, 200) + "..." : text) + "'";
    }

    /** Replaces control characters, so that the text can neither start a log line nor drive a terminal. */
    public static String printable(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
    }

    private static String wholeNumber(long min, long max) {
        return "a whole number from " + min + (max == Long.MAX_VALUE ? " up" : " to " + max);
    }

    private static String format(long value, List<String> units, Map<String, Long> factors, String smallest) {
        for (String unit : units) {
            long factor = factors.getOrDefault(unit.toLowerCase(Locale.ROOT), 1L);
            if (value != 0 && value % factor == 0) {
                return value / factor + unit;
            }
        }
        return value + smallest;
    }

    private static long quantity(String text, Map<String, Long> units, String expected) {
        Matcher matcher = QUANTITY.matcher(text);
        Long factor = matcher.matches() ? units.get(matcher.group(2).toLowerCase(Locale.ROOT)) : null;
        if (factor == null) {
            throw new IllegalArgumentException(expected);
        }
        try {
            return new BigDecimal(matcher.group(1))
                    .multiply(BigDecimal.valueOf(factor))
                    .longValueExact();
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException(expected, e);
        }
    }
}
