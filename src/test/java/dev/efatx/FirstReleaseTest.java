package dev.efatx;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.cli.Main;
import dev.efatx.config.Binder;
import dev.efatx.config.Declared;
import dev.efatx.config.Documents;
import dev.efatx.config.ServiceConfig;
import dev.efatx.testing.LocalService;
import dev.efatx.testing.Samples;
import dev.efatx.testing.Settings;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.vertx.core.json.pointer.JsonPointer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** What the first release accepted, offered and answered, from files that it wrote, is all still there. */
class FirstReleaseTest {
    private static final Path KEPT = Path.of("src/test/resources/version-1");

    static Set<String> configurations() throws IOException {
        return document("specs.json").fieldNames();
    }

    @ParameterizedTest
    @MethodSource("configurations")
    void aConfigurationGivesTheSameResources(String file) throws IOException {
        Declared declared = Declared.of(configuration(file));
        JsonObject specs = new JsonObject();
        declared.specs().forEach((path, spec) -> specs.put(path, Binder.write(spec)));

        JsonObject then = document("specs.json").getJsonObject(file);
        assertThat(specs.fieldNames()).isEqualTo(then.fieldNames());
        assertThat(leaves("", specs)).containsAll(leaves("", then));
    }

    @ParameterizedTest
    @ValueSource(strings = {"typed-bom-crlf.yaml", "typed-utf-16le.yaml", "typed-utf-16be.yaml"})
    void aTypedConfigurationGivesTheSameSettings(String file) {
        ServiceConfig config = configuration(file);

        assertThat(config.http().listen()).hasToString("localhost:8081");
        assertThat(config.drainTimeout()).hasMillis(1500);
        assertThat(config.stateDir()).isNull();
        assertThat(config.limits().endpoints()).isEqualTo(12);
        assertThat(config.limits().queueMemory()).isEqualTo(2L << 30);
        assertThat(config.transmit().busyPoll()).isTrue();
    }

    /** OpenApiTest holds the service to its description. */
    @Test
    void everyRouteParameterAnswerFieldAndChoiceIsStillDescribed() throws IOException {
        Path today = Path.of("src/main/resources/dev/efatx/openapi/openapi.yaml");
        List<String> promised = routes(document("openapi.yaml")).stream()
                .filter(leaf -> !leaf.matches("(?s)[^=]*/(description|summary)=.*"))
                // An endpoint may have destinations in place of that.
                .filter(leaf -> !leaf.endsWith("/required=remote"))
                .toList();
        Set<String> described = Set.copyOf(routes(Documents.yaml(Files.readAllBytes(today), "it")));
        assertThat(promised).hasSizeGreaterThan(1000);
        assertThat(promised).filteredOn(leaf -> !described.contains(leaf)).isEmpty();
    }

    @Test
    void everyPublicMemberHasTheSameSignature() throws IOException, ClassNotFoundException {
        for (String line : Files.readAllLines(KEPT.resolve("java.txt"))) {
            String[] parts = line.split(": ", 2);
            Class<?> type = Class.forName(parts[0]);
            List<String> members = new ArrayList<>();
            Arrays.stream(type.getMethods()).forEach(method -> members.add(method.toGenericString()));
            Arrays.stream(type.getConstructors()).forEach(constructor -> members.add(constructor.toGenericString()));
            Arrays.stream(type.getFields()).forEach(field -> members.add(field.toGenericString()));

            assertThat(members).contains(parts[1]);
        }
    }

    @Test
    void everyCommandHasItsFlags() throws Exception {
        CommandLine program = new CommandLine(Main.class);

        for (String line : Files.readAllLines(KEPT.resolve("flags.txt"))) {
            String[] parts = line.split(" ", 2);
            assertThat(program.getSubcommands().get(parts[0]).getUsageMessage()).contains(parts[1]);
        }
    }

    @Test
    void theSameServiceHasTheSameSeriesAndEvents() throws IOException {
        int port = Samples.freeUdpPort();
        try (LocalService service = Settings.serve(
                "links: {include: lo, interval: 50ms}, receivers: {r: {listen: '127.0.0.1:%s'}},"
                        + " endpoints: {e: {remote: '127.0.0.1:%s', source: {pattern: counter, payloadSize: 100, rate: 50}}}",
                port, port)) {
            Map<String, Set<String>> fields = new ConcurrentHashMap<>();
            JsonObject then = document("event-fields.json");
            then.fieldNames()
                    .forEach(type -> service.vertx()
                            .eventBus()
                            .<JsonObject>consumer(
                                    "efatx." + type,
                                    event -> fields.put(type, event.body().fieldNames())));
            List<String> series = Files.readAllLines(KEPT.resolve("metrics.txt"));

            eventually()
                    .untilAsserted(() ->
                            assertThat(service.api().get("/metrics").body()).contains(series));
            eventually().until(() -> fields.keySet().containsAll(then.fieldNames()));
            fields.forEach(
                    (type, names) -> assertThat(List.<Object>copyOf(names)).containsAll(then.getJsonArray(type)));
        }
    }

    private static ServiceConfig configuration(String file) {
        return ServiceConfig.read(ServiceConfig.load(KEPT.resolve("configs").resolve(file)));
    }

    private static JsonObject document(String file) throws IOException {
        return Documents.yaml(Files.readAllBytes(KEPT.resolve(file)), file);
    }

    /** The leaves of a description's routes. The names of its components are no promise, so each is put in place. */
    private static List<String> routes(JsonObject description) {
        return leaves("", description.getJsonObject("paths"), description);
    }

    private static List<String> leaves(String path, JsonObject document) {
        return leaves(path, document, document);
    }

    /** Each value with its path. A list counts as a set, since it may have grown. */
    private static List<String> leaves(String path, Object value, JsonObject root) {
        return switch (value) {
            case JsonObject object ->
                object.stream()
                        .flatMap(entry -> entry.getKey().equals("$ref")
                                ? leaves(
                                        path,
                                        JsonPointer.from(entry.getValue()
                                                        .toString()
                                                        .substring(1))
                                                .queryJson(root),
                                        root)
                                        .stream()
                                : leaves(path + "/" + entry.getKey(), entry.getValue(), root).stream())
                        .toList();
            case JsonArray array ->
                array.stream()
                        .flatMap(item -> leaves(path, item, root).stream())
                        .toList();
            case null, default -> List.of(path + "=" + value);
        };
    }
}
