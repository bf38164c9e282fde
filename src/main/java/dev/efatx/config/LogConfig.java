package dev.efatx.config;

import dev.efatx.core.Values;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@code efatx serve} writes to standard error.
 *
 * @param json whether each message is a JSON object on a line of its own
 * @param figures how often it prints the figures of endpoints that are sending; null for never
 */
public record LogConfig(
        String level, boolean json, @Nullable Duration figures) {
    public static final List<String> LEVELS = List.of("error", "warn", "info", "debug");

    static LogConfig read(Fields fields) {
        fields.only("level", "format", "figures");
        return new LogConfig(
                fields.get("level", text -> Values.choice(text, LEVELS), "info"),
                fields.get("format", text -> Values.choice(text, List.of("text", "json")), "text")
                        .equals("json"),
                fields.optionalDuration("figures", Duration.ofMillis(100)));
    }
}
