package dev.efatx.config;

import dev.efatx.api.EfatxException;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.fabric.Libfabric;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.lang.reflect.RecordComponent;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The configuration of {@code efatx serve}: a file, with variables and flags laid over it. A refusal names the layer. */
public final class Layers {
    private static final String PREFIX = "EFATX_";

    private static final Set<String> NOT_SETTINGS = Set.of(Libfabric.LIBRARY_VARIABLE, "EFATX_CDI_TEST");

    /** What Kubernetes puts into every pod for a Service whose name starts with efatx, as NAME=VALUE. */
    private static final Pattern SERVICE_LINK =
            Pattern.compile("\\w+_(SERVICE_(HOST|PORT\\w*)=|PORT_\\d+_\\w+=|PORT=(tcp|udp|sctp)://).*");

    private record Variable(String path, Class<?> type) {}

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
        Map<String, Variable> settings = new LinkedHashMap<>();
        list(ServiceConfig.class, "", settings);
        new TreeMap<>(environment).forEach((name, text) -> {
            if (!name.startsWith(PREFIX)
                    || text.isBlank()
                    || NOT_SETTINGS.contains(name)
                    || SERVICE_LINK.matcher(name + "=" + text).matches()) {
                return;
            }
            Variable setting = settings.get(name);
            if (setting == null) {
                throw Problem.UNKNOWN_FIELD.because("unknown variable " + Values.quote(name) + ": did you mean "
                        + Fields.nearest(name, settings.keySet()).orElseThrow() + "?");
            }
            String path = setting.path();
            if (setting.type() == Map.class) {
                Documents.yaml(text.getBytes(StandardCharsets.UTF_8), name)
                        .forEach(entry -> put(name, List.of(path, entry.getKey()), entry.getValue()));
            } else {
                add(
                        name,
                        path,
                        setting.type() == List.class ? new JsonArray(Arrays.asList(text.split(",", -1))) : text);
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
            return ServiceConfig.read(document.put("http", document.getValue("http")));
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
    private static void list(Class<?> record, String prefix, Map<String, Variable> into) {
        for (RecordComponent component : record.getRecordComponents()) {
            String path = prefix + component.getName();
            if (SettingReader.isNested(component.getType())) {
                list(component.getType(), path + ".", into);
            } else {
                into.put(
                        PREFIX + path.replaceAll("\\.|(?=[A-Z])", "_").toUpperCase(Locale.ROOT),
                        new Variable(path, component.getType()));
            }
        }
    }

    private void put(String origin, List<String> path, @Nullable Object value) {
        JsonObject parent = document;
        for (String name : path.subList(0, path.size() - 1)) {
            if (!(Objects.requireNonNullElseGet(parent.getValue(name), JsonObject::new) instanceof JsonObject child)) {
                throw Problem.INVALID.because(name + " must be an object");
            }
            parent.put(name, child);
            parent = child;
        }
        parent.put(path.getLast(), value);
        origins.put(String.join(".", path), origin);
    }
}
