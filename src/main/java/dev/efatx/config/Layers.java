package dev.efatx.config;

import dev.efatx.api.EfatxException;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.fabric.Libfabric;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The configuration of {@code efatx serve}: a file, with variables and flags laid over it. A refusal names the layer. */
public final class Layers {
    private static final String PREFIX = "EFATX_";

    private static final List<String> SCALARS = List.of(
            "http.listen",
            "http.tokenFile",
            "http.allowAnonymous",
            "http.tls.certFile",
            "http.tls.keyFile",
            "links.sysfs",
            "links.interval",
            "links.healthWindow",
            "links.snapshots.max",
            "links.snapshots.maxAge",
            "links.log.description",
            "links.log.pattern",
            "links.log.level",
            "links.log.skipEmpty",
            "transmit.verticles",
            "transmit.busyPoll",
            "receive.verticles",
            "receive.busyPoll",
            "log.level",
            "log.format",
            "log.figures",
            "limits.endpoints",
            "limits.receivers",
            "limits.regions",
            "limits.queueMemory",
            "limits.eventReaders",
            "limits.idleTimeout",
            "stateDir",
            "drainTimeout",
            "cluster.node",
            "cluster.listen",
            "cluster.busPort");
    private static final List<String> LISTS = List.of(
            "http.allowedHosts",
            "links.include",
            "links.exclude",
            "fileRoots",
            "allowedRemotes",
            "allowedSenders",
            "cluster.members");
    private static final List<String> RESOURCES = List.of("regions", "receivers", "endpoints");

    private static final Set<String> NOT_SETTINGS = Set.of(Libfabric.LIBRARY_VARIABLE, "EFATX_CDI_TEST");

    /** What Kubernetes puts into every pod for a Service whose name starts with efatx, as NAME=VALUE. */
    private static final Pattern SERVICE_LINK =
            Pattern.compile("\\w+_(SERVICE_(HOST|PORT\\w*)=|PORT_\\d+_\\w+=|PORT=(tcp|udp|sctp)://).*");

    private final JsonObject document;
    private final @Nullable String file;
    private final Map<String, String> origins = new LinkedHashMap<>();

    /** Starts from a file's document, which it changes. */
    public Layers(JsonObject document, @Nullable String file) {
        this.document = document;
        this.file = file;
    }

    /** Takes the {@code EFATX_} variables. An empty one counts as unset, and an unknown one is refused. */
    public void addEnvironment(Map<String, String> environment) {
        Map<String, String> settings = new LinkedHashMap<>();
        Stream.of(SCALARS, LISTS, RESOURCES).flatMap(List::stream).forEach(path -> settings.put(variable(path), path));
        new TreeMap<>(environment).forEach((name, text) -> {
            if (!name.startsWith(PREFIX)
                    || text.isBlank()
                    || NOT_SETTINGS.contains(name)
                    || SERVICE_LINK.matcher(name + "=" + text).matches()) {
                return;
            }
            String path = settings.get(name);
            if (path == null) {
                throw Problem.UNKNOWN_FIELD.because("unknown variable " + Values.quote(name) + ": did you mean "
                        + Fields.nearest(name, settings.keySet()).orElseThrow() + "?");
            }
            if (RESOURCES.contains(path)) {
                Documents.yaml(text.getBytes(StandardCharsets.UTF_8), name)
                        .forEach(entry -> put(name, List.of(path, entry.getKey()), entry.getValue()));
            } else {
                add(name, path, LISTS.contains(path) ? new JsonArray(Arrays.asList(text.split(",", -1))) : text);
            }
        });
    }

    /** Sets the setting at a path such as {@code http.listen}. */
    public void add(String origin, String path, Object value) {
        put(origin, List.of(path.split("\\.", -1)), value);
    }

    /** The settings, which always have an HTTP server. */
    public ServiceConfig read() {
        try {
            return ServiceConfig.read(
                    document.put("http", Fields.of(document).object("http").json()));
        } catch (EfatxException e) {
            String detail = Problem.detail(e);
            String origin = origins.entrySet().stream()
                    .filter(entry ->
                            detail.matches("(?s)(unknown field ')?" + Pattern.quote(entry.getKey()) + "[ .'].*"))
                    .map(Map.Entry::getValue)
                    .findFirst()
                    .orElse(file);
            // Whatever its kind, the fault is in what the user wrote.
            throw Problem.INVALID.because(origin == null ? detail : origin + ": " + detail);
        }
    }

    /** {@code http.tokenFile} is {@code EFATX_HTTP_TOKEN_FILE}. */
    private static String variable(String path) {
        return PREFIX + path.replaceAll("\\.|(?=[A-Z])", "_").toUpperCase(Locale.ROOT);
    }

    private void put(String origin, List<String> path, @Nullable Object value) {
        Fields parent = Fields.of(document);
        for (String name : path.subList(0, path.size() - 1)) {
            Fields child = parent.object(name);
            parent.json().put(name, child.json());
            parent = child;
        }
        parent.json().put(path.getLast(), value);
        origins.put(String.join(".", path), origin);
    }
}
