package dev.efatx.config;

import dev.efatx.core.Values;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/**
 * The {@code links} object of the configuration.
 *
 * @param include names with {@code *} and {@code ?}; empty takes every link
 * @param healthWindow how long a link stays degraded after a counter showed trouble
 * @param log null if diffs are not logged
 */
public record LinksConfig(
        Path sysfs,
        Duration interval,
        List<String> include,
        List<String> exclude,
        Duration healthWindow,
        int maxSnapshots,
        Duration maxSnapshotAge,
        @Nullable Log log) {

    /** The kernel caches a counter group for about this long, so faster sampling shows nothing new. */
    public static final Duration SHORTEST_INTERVAL = Duration.ofMillis(10);

    /** How sampled diffs are logged. */
    public record Log(String description, String pattern, Level level, boolean skipEmpty) {
        static Log read(Fields fields) {
            fields.only("description", "pattern", "level", "skipEmpty");
            return new Log(
                    Objects.requireNonNullElse(fields.text("description"), "link counters"),
                    Objects.requireNonNullElse(fields.text("pattern"), ""),
                    fields.get("level", text -> Values.choice(text, List.of(Level.values())), Level.INFO),
                    fields.flag("skipEmpty", true));
        }
    }

    public static LinksConfig read(Fields fields) {
        fields.only("sysfs", "interval", "include", "exclude", "healthWindow", "snapshots", "log");
        Fields snapshots = fields.object("snapshots").only("max", "maxAge");
        return new LinksConfig(
                fields.get("sysfs", LinksConfig::folder, Path.of("/sys")),
                fields.duration("interval", SHORTEST_INTERVAL, Duration.ofSeconds(1)),
                fields.list("include", LinksConfig::glob),
                fields.list("exclude", LinksConfig::glob),
                fields.duration("healthWindow", Duration.ZERO, Duration.ofSeconds(30)),
                snapshots.integer("max", 1, 100_000, 1024),
                snapshots.duration("maxAge", Duration.ofMillis(1), Duration.ofHours(24)),
                fields.has("log") ? Log.read(fields.object("log")) : null);
    }

    private static Path folder(String text) {
        String expected = "the folder that holds class/infiniband and class/net, such as /sys";
        if (text.isEmpty()) {
            throw new IllegalArgumentException(expected);
        }
        try {
            return Path.of(text);
        } catch (InvalidPathException e) {
            throw new IllegalArgumentException(expected, e);
        }
    }

    private static String glob(String text) {
        if (text.isEmpty() || text.contains("/")) {
            throw new IllegalArgumentException("a link's name, in which * and ? are wildcards");
        }
        return text;
    }
}
