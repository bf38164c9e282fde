package dev.efatx.config;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What {@code efatx serve} writes to standard error.
 *
 * @param format with {@code json}, each message is an object on a line of its own
 * @param figures how often it prints the figures of endpoints that are sending; null for never
 */
public record LogConfig(
        @Setting(
                oneOf = {"error", "warn", "info", "debug"},
                or = "info")
        String level,

        @Setting(
                oneOf = {"text", "json"},
                or = "text")
        String format,

        @Setting(min = "100ms") @Nullable Duration figures) {
    public boolean json() {
        return format.equals("json");
    }
}
