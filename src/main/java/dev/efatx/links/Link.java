package dev.efatx.links;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * An RDMA device or a network interface, as sysfs described it at one moment. Any detail may be missing.
 *
 * @param state an interface's operational state, {@link #DISABLED}, or the best state among a device's ports
 * @param identity the folder's inode, which changes when a link is deleted and made again under its name
 */
public record Link(
        String name,
        Kind kind,
        @Nullable String driver,
        @Nullable String state,
        List<Port> ports,
        @Nullable Object identity) {
    /** The state of an interface that was switched off on purpose. */
    static final String DISABLED = "disabled";

    /** The state of a link that has left sysfs. */
    static final String GONE = "gone";

    /** Which class of sysfs a link is in. */
    public enum Kind {
        RDMA,
        NET;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** A port of an RDMA device. */
    public record Port(
            int number,
            @Nullable String state,
            @Nullable String rate,
            @Nullable String linkLayer,
            @Nullable String physicalState) {
        /** From text such as {@code 100 Gb/sec (4X EDR)}; 0 if it is not known. */
        double gigabits() {
            return rate != null && rate.matches("\\d+(\\.\\d+)? .*")
                    ? Double.parseDouble(rate.substring(0, rate.indexOf(' ')))
                    : 0;
        }

        boolean active() {
            return state != null && state.startsWith("active");
        }

        JsonObject toJson() {
            return new JsonObject()
                    .put("port", number)
                    .put("state", state)
                    .put("rate", rate)
                    .put("linkLayer", linkLayer)
                    .put("physicalState", physicalState);
        }
    }

    JsonObject toJson() {
        return new JsonObject()
                .put("name", name)
                .put("kind", kind.toString())
                .put("driver", driver)
                .put("state", state)
                .put("ports", new JsonArray(ports.stream().map(Port::toJson).toList()));
    }
}
