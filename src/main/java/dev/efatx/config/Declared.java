package dev.efatx.config;

import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The regions, receivers and endpoints of a configuration or of a running service, by paths such as {@code endpoints/studio}. */
public record Declared(Map<String, Record> specs) {
    /** In the order in which they may depend on each other. */
    public static final List<String> KINDS = List.of("regions", "receivers", "endpoints");

    /** One resource that differs. A spec is null where there is none. */
    public record Difference(
            String path, @Nullable Record from, @Nullable Record to) {
        public String name() {
            return nameOf(path);
        }

        public String verb() {
            return from == null ? "added" : to == null ? "removed" : "changed";
        }
    }

    public static Declared of(ServiceConfig config) {
        Map<String, Record> specs = new LinkedHashMap<>();
        config.regions().forEach((name, spec) -> specs.put("regions/" + name, spec));
        config.receivers().forEach((name, spec) -> specs.put("receivers/" + name, spec));
        config.endpoints().forEach((name, spec) -> specs.put("endpoints/" + name, spec));
        return new Declared(specs);
    }

    /** Those of one kind, by name. */
    public <T> Map<String, T> named(Class<T> kind) {
        Map<String, T> named = new LinkedHashMap<>();
        specs.forEach((path, spec) -> {
            if (kind.isInstance(spec)) {
                named.put(nameOf(path), kind.cast(spec));
            }
        });
        return named;
    }

    private static String nameOf(String path) {
        return path.substring(path.indexOf('/') + 1);
    }

    /** Refuses a relay whose receiver is neither here nor among the others. */
    public void checkRelays(Set<String> otherReceivers) {
        specs.forEach((path, spec) -> {
            String relayed = spec instanceof EndpointSpec endpoint ? endpoint.relayed() : null;
            if (relayed != null && !specs.containsKey("receivers/" + relayed) && !otherReceivers.contains(relayed)) {
                throw Problem.INVALID.because(path.replace('/', '.') + ".source.receiver is " + Values.quote(relayed)
                        + ", and there is no such receiver");
            }
        });
    }

    /** In the order in which to apply them: removals come first, to free ports and room. */
    public List<Difference> until(Declared next) {
        return java.util.stream.Stream.concat(
                        List.copyOf(specs.keySet()).reversed().stream().filter(path -> !next.specs.containsKey(path)),
                        next.specs.keySet().stream())
                .map(path -> new Difference(path, specs.get(path), next.specs.get(path)))
                .filter(difference -> !Objects.equals(difference.from, difference.to))
                .toList();
    }
}
