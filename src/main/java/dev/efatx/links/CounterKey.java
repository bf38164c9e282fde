package dev.efatx.links;

import io.vertx.core.json.JsonObject;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * Where a counter is within its link. A name is unique only within its folder.
 *
 * @param port null at device level
 * @param group the sysfs folder
 */
public record CounterKey(@Nullable Integer port, String group, String name) implements Comparable<CounterKey> {
    private static final Comparator<CounterKey> ORDER = Comparator.comparingInt(
                    (CounterKey key) -> key.port == null ? -1 : key.port)
            .thenComparing(CounterKey::group)
            .thenComparing(CounterKey::name);

    @Override
    public int compareTo(CounterKey other) {
        return ORDER.compare(this, other);
    }

    JsonObject toJson() {
        return new JsonObject().put("port", port).put("group", group).put("name", name);
    }

    /** The file's path below the link's folder. */
    @Override
    public String toString() {
        return (port == null ? "" : "ports/" + port + "/") + group + "/" + name;
    }
}
