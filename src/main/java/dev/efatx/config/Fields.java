package dev.efatx.config;

import dev.efatx.api.EfatxException;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One object of a document or a query, read field by field. Every scalar is read from its text, so a quoted number
 * means the same as a bare one, and every refusal names the field by its whole path. A null counts as absent.
 */
public final class Fields {
    private final JsonObject json;
    private final String path;
    private final String noun;

    private Fields(JsonObject json, String path, String noun) {
        this.json = json;
        this.path = path;
        this.noun = noun;
    }

    public static Fields of(JsonObject json) {
        return new Fields(json, "", "field");
    }

    public static Fields ofQuery(JsonObject parameters) {
        return new Fields(parameters, "", "query parameter");
    }

    /** Refuses any other field, suggesting the nearest of these. */
    public Fields only(String... known) {
        return only(List.of(known));
    }

    public Fields only(List<String> known) {
        for (String name : json.fieldNames()) {
            if (!known.contains(name)) {
                String advice = nearest(name, known)
                        .map(nearest -> "did you mean '" + nearest + "'? Known here: " + String.join(", ", known))
                        .orElse("none is taken here");
                throw Problem.UNKNOWN_FIELD.because(
                        "unknown " + noun + " " + Values.quote(path + name) + ": " + advice);
            }
        }
        return this;
    }

    /** What was given, untouched. */
    public JsonObject json() {
        return json;
    }

    public boolean has(String name) {
        return json.getValue(name) != null;
    }

    public <T> @Nullable T optional(String name, Function<String, T> reader) {
        Object value = json.getValue(name);
        return value == null ? null : read(name, value, reader);
    }

    public <T> T get(String name, Function<String, T> reader, T fallback) {
        T value = optional(name, reader);
        return value == null ? fallback : value;
    }

    public <T> T required(String name, Function<String, T> reader) {
        T value = optional(name, reader);
        if (value == null) {
            throw invalid(name, "is required");
        }
        return value;
    }

    public @Nullable String text(String name) {
        return optional(name, Function.identity());
    }

    public boolean flag(String name, boolean fallback) {
        return get(name, Values::flag, fallback);
    }

    public int integer(String name, int min, int max, int fallback) {
        return get(name, text -> (int) Values.integer(text, min, max), fallback);
    }

    public long size(String name, long min, long max, long fallback) {
        long size = get(name, Values::size, fallback);
        if (has(name) && (size < min || size > max)) {
            throw invalid(
                    name,
                    "must be from " + Values.formatSize(min) + " to " + Values.formatSize(max) + ", not " + size
                            + " bytes");
        }
        return size;
    }

    public Duration duration(String name, Duration min, Duration fallback) {
        Duration duration = get(name, Values::duration, fallback);
        if (duration.compareTo(min) < 0) {
            throw invalid(name, "must be at least " + Values.format(min));
        }
        return duration;
    }

    public @Nullable Duration optionalDuration(String name, Duration min) {
        return has(name) ? duration(name, min, min) : null;
    }

    /** A list of scalars; one scalar counts as a list of one. */
    public <T> List<T> list(String name, Function<String, T> reader) {
        Object value = json.getValue(name);
        List<T> items = new ArrayList<>();
        if (value instanceof JsonArray array) {
            array.forEach(item -> items.add(read(name, item == null ? "" : item, reader)));
        } else if (value != null) {
            items.add(read(name, value, reader));
        }
        return List.copyOf(items);
    }

    /** A nested object, empty if absent. */
    public Fields object(String name) {
        return switch (json.getValue(name)) {
            case null -> new Fields(new JsonObject(), path + name + ".", noun);
            case JsonObject nested -> new Fields(nested, path + name + ".", noun);
            default -> throw invalid(name, "must be an object");
        };
    }

    /** A nested object whose keys are the user's own, in the order given. */
    public <K, V> Map<K, V> entries(String name, Function<String, K> keyReader, Function<Fields, V> reader) {
        Fields nested = object(name);
        Map<K, V> entries = new LinkedHashMap<>();
        for (String key : nested.json.fieldNames()) {
            if (entries.put(read(name + " key", key, keyReader), reader.apply(nested.object(key))) != null) {
                throw invalid(name, "has " + Values.quote(key) + " twice");
            }
        }
        return entries;
    }

    /** A refusal that starts with the field's path. */
    public EfatxException invalid(String name, String complaint) {
        return Problem.INVALID.because(Values.printable(path + name) + " " + complaint);
    }

    private <T> T read(String name, Object value, Function<String, T> reader) {
        if (value instanceof JsonObject || value instanceof JsonArray) {
            throw invalid(name, "must be a single value, not an object or a list");
        }
        String text = value instanceof Double number && Double.isFinite(number)
                ? BigDecimal.valueOf(number).toPlainString()
                : value.toString().strip();
        try {
            return reader.apply(text);
        } catch (IllegalArgumentException e) {
            throw invalid(name, "is " + Values.quote(text) + " but must be " + e.getMessage());
        }
    }

    /** The known name that is most like the given one. */
    static Optional<String> nearest(String given, Collection<String> known) {
        return known.stream().min(Comparator.comparingInt(candidate -> distance(given, candidate)));
    }

    /** Levenshtein distance, ignoring case. */
    private static int distance(String given, String known) {
        String from = given.substring(0, Math.min(given.length(), 64)).toLowerCase(Locale.ROOT);
        String to = known.toLowerCase(Locale.ROOT);
        int[] row = new int[to.length() + 1];
        Arrays.setAll(row, j -> j);
        for (int i = 1; i <= from.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= to.length(); j++) {
                int replaced = diagonal + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[to.length()];
    }
}
