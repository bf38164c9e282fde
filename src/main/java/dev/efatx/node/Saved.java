package dev.efatx.node;

import dev.efatx.config.EndpointSpec;
import dev.efatx.config.Fields;
import dev.efatx.config.ReceiverSpec;
import dev.efatx.config.RegionSpec;
import dev.efatx.core.Values;
import io.vertx.core.json.JsonObject;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What HTTP callers have created: the content of the state file. Every release must read every earlier version of it.
 * The maps are never changed.
 */
public record Saved(
        Map<String, RegionSpec> regions, Map<String, ReceiverSpec> receivers, Map<String, Endpoint> endpoints) {
    static final int VERSION = 1;
    static final Saved NOTHING = new Saved(Map.of(), Map.of(), Map.of());

    /** An endpoint, and whether it was last started or stopped. */
    public record Endpoint(EndpointSpec spec, boolean started) {
        static Endpoint read(Fields fields) {
            fields.only("spec", "started");
            return new Endpoint(EndpointSpec.read(fields.object("spec")), fields.required("started", Values::flag));
        }
    }

    static Saved read(Fields fields) {
        fields.only("version", "regions", "receivers", "endpoints");
        return new Saved(
                fields.entries(
                        "regions",
                        Values::name,
                        entry -> RegionSpec.read(entry.only("spec").object("spec"))),
                fields.entries(
                        "receivers",
                        Values::name,
                        entry -> ReceiverSpec.read(entry.only("spec").object("spec"))),
                fields.entries("endpoints", Values::name, Endpoint::read));
    }

    JsonObject toJson() {
        return new JsonObject()
                .put("version", VERSION)
                .put("regions", entries(regions, spec -> JsonObject.of("spec", spec.toJson())))
                .put("receivers", entries(receivers, spec -> JsonObject.of("spec", spec.toJson())))
                .put(
                        "endpoints",
                        entries(
                                endpoints,
                                saved -> JsonObject.of("started", saved.started, "spec", saved.spec.toJson())));
    }

    /** With this region, or without that name if it is null; so for the other two. */
    Saved withRegion(String name, @Nullable RegionSpec spec) {
        return new Saved(with(regions, name, spec), receivers, endpoints);
    }

    Saved withReceiver(String name, @Nullable ReceiverSpec spec) {
        return new Saved(regions, with(receivers, name, spec), endpoints);
    }

    Saved withEndpoint(String name, @Nullable Endpoint endpoint) {
        return new Saved(regions, receivers, with(endpoints, name, endpoint));
    }

    private static <T> Map<String, T> with(Map<String, T> entries, String name, @Nullable T value) {
        Map<String, T> changed = new TreeMap<>(entries);
        changed.compute(name, (_, _) -> value);
        return changed;
    }

    private static <T> JsonObject entries(Map<String, T> entries, Function<T, JsonObject> writer) {
        JsonObject json = new JsonObject();
        entries.forEach((name, value) -> json.put(name, writer.apply(value)));
        return json;
    }
}
