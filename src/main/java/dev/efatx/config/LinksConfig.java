package dev.efatx.config;

import io.vertx.core.json.JsonObject;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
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
        @Setting(reader = "folder", or = "/sys") Path sysfs,
        @Setting(min = "10ms", or = "1s") Duration interval,
        @Setting(reader = "glob") List<String> include,
        @Setting(reader = "glob") List<String> exclude,
        @Setting(or = "30s") Duration healthWindow,
        Snapshots snapshots,
        @Nullable Log log) {

    /** The kernel caches a counter group for about this long, so faster sampling shows nothing new. */
    public static final Duration SHORTEST_INTERVAL = Duration.ofMillis(10);

    /** How sampled diffs are logged. */
    public record Log(
            @Setting(or = "link counters") String description,
            @Nullable String pattern,
            @Setting(or = "info") Level level,
            @Setting(or = "true") boolean skipEmpty) {}

    /** How many kept snapshots there may be, and for how long. */
    public record Snapshots(
            @Setting(min = "1", max = "100000", or = "1024") int max,
            @Setting(min = "1ms", or = "24h") Duration maxAge) {}

    public static LinksConfig read(JsonObject document) {
        return Binder.read(document, LinksConfig.class);
    }

    static Path folder(String text) {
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

    static String glob(String text) {
        if (text.isEmpty() || text.contains("/")) {
            throw new IllegalArgumentException("a link's name, in which * and ? are wildcards");
        }
        return text;
    }
}
