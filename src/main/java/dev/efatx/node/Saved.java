package dev.efatx.node;

import dev.efatx.config.EndpointSpec;
import dev.efatx.config.ReceiverSpec;
import dev.efatx.config.RegionSpec;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What HTTP callers have created: the content of the state file. Every release must read every earlier version of it.
 * The maps are never changed.
 */
public record Saved(
        int version, Map<String, Region> regions, Map<String, Receiver> receivers, Map<String, Endpoint> endpoints) {
    static final int VERSION = 1;
    static final Saved NOTHING = new Saved(VERSION, Map.of(), Map.of(), Map.of());

    /** An endpoint, and whether it was last started or stopped. */
    public record Endpoint(boolean started, EndpointSpec spec) {}

    /** A region. */
    public record Region(RegionSpec spec) {}

    /** A receiver. */
    public record Receiver(ReceiverSpec spec) {}

    /** With this region, or without that name if it is null; so for the other two. */
    Saved withRegion(String name, @Nullable RegionSpec spec) {
        return new Saved(VERSION, with(regions, name, spec == null ? null : new Region(spec)), receivers, endpoints);
    }

    Saved withReceiver(String name, @Nullable ReceiverSpec spec) {
        return new Saved(VERSION, regions, with(receivers, name, spec == null ? null : new Receiver(spec)), endpoints);
    }

    Saved withEndpoint(String name, @Nullable Endpoint endpoint) {
        return new Saved(VERSION, regions, receivers, with(endpoints, name, endpoint));
    }

    private static <T> Map<String, T> with(Map<String, T> entries, String name, @Nullable T value) {
        Map<String, T> changed = new TreeMap<>(entries);
        changed.compute(name, (_, _) -> value);
        return changed;
    }
}
