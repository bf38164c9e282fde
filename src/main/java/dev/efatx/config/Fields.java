package dev.efatx.config;

import dev.efatx.api.EfatxException;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A query's parameters, a message's headers or a command's flags, read one by one from their text. */
public final class Fields {
    private final JsonObject json;

    private Fields(JsonObject json) {
        this.json = json;
    }

    public static Fields of(JsonObject json) {
        return new Fields(json);
    }

    /** Refuses any other query parameter. */
    public Fields only(List<String> known) {
        for (String name : json.fieldNames()) {
            if (!known.contains(name)) {
                throw unknown("query parameter", "", name, known);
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
        String text = has(name) ? json.getValue(name).toString().strip() : null;
        try {
            return text == null ? null : reader.apply(text);
        } catch (IllegalArgumentException e) {
            throw Problem.INVALID.because(
                    name + " is " + Values.quote(String.valueOf(text)) + " but must be " + e.getMessage());
        }
    }

    public <T> T get(String name, Function<String, T> reader, T fallback) {
        return Objects.requireNonNullElse(optional(name, reader), fallback);
    }

    public <T> T required(String name, Function<String, T> reader) {
        T value = optional(name, reader);
        if (value == null) {
            throw Problem.INVALID.because(name + " is required");
        }
        return value;
    }

    public @Nullable String text(String name) {
        return optional(name, Function.identity());
    }

    public boolean flag(String name, boolean fallback) {
        return get(name, Values::flag, fallback);
    }

    public @Nullable Integer size(String name, int max) {
        return optional(name, text -> (int) Values.size(text, 1, max));
    }

    public Duration duration(String name, Duration min, Duration fallback) {
        return get(name, text -> Values.duration(text, min), fallback);
    }

    /** A refusal that suggests the nearest of the known names. */
    static EfatxException unknown(String noun, String path, String name, List<String> known) {
        return Problem.UNKNOWN_FIELD.because("unknown " + noun + " " + Values.quote(path + name) + ": "
                + nearest(name, known)
                        .map(nearest -> "did you mean '" + nearest + "'? Known here: " + String.join(", ", known))
                        .orElse("none is taken here"));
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
