package dev.efatx.links;

import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/**
 * Where a counter is within its link. A name is unique only within its folder.
 *
 * @param port null at device level
 * @param group the sysfs folder
 */
public record CounterKey(@Nullable Integer port, String group, String name) implements Comparable<CounterKey> {
    @Override
    public int compareTo(CounterKey other) {
        int order = Integer.compare(port == null ? -1 : port, other.port == null ? -1 : other.port);
        order = order != 0 ? order : group.compareTo(other.group);
        return order != 0 ? order : name.compareTo(other.name);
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
