package dev.efatx.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.efatx.core.Cidr;
import dev.efatx.testing.Settings;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ServiceConfigTest {
    private static final Path REFERENCE = Path.of("configs/reference.yaml");
    private static final List<String> RESOURCES = List.of("regions", "receivers", "endpoints");
    private static final String CLEAN = """
            limits:
              endpoints: 10
            endpoints:
              studio:
                remote: 127.0.0.1:2000
                provider: tcp
                live: true
                batch: {packets: 8}
            """;

    @Test
    void aFileMeansTheSameHoweverItWasSaved() {
        ServiceConfig clean = read(CLEAN.getBytes(UTF_8));
        assertThat(clean.endpoints().get("studio").batch().packets()).isEqualTo(8);
        for (String text : List.of(
                "\uFEFF" + CLEAN,
                CLEAN.replace("\n", "\r\n"),
                CLEAN.replace("tcp", "TCP").replace("true", "True"),
                CLEAN.replace("10", "\"10\"").replace("8", "'8'"),
                CLEAN.replace("10", "010"),
                "\uFEFF"
                        + Documents.yaml(CLEAN.getBytes(UTF_8), "")
                                .encodePrettily()
                                .replace("  ", "\t"))) {
            assertThat(read(text.getBytes(UTF_8))).as(text).isEqualTo(clean);
        }
        assertThat(read(("\uFEFF" + CLEAN).getBytes(StandardCharsets.UTF_16LE))).isEqualTo(clean);
    }

    @Test
    void jsonNumbersMayHaveExponentsAndANoBreakSpaceIsPointedOut() {
        String json = "{\"limits\": {\"endpoints\": %s, \"queueMemory\": %s}}";
        assertThat(read(json.formatted("1.2E+03", "1e9").getBytes(UTF_8)))
                .isEqualTo(read(json.formatted(1200, 1_000_000_000).getBytes(UTF_8)));
        assertThatThrownBy(() -> read(json.formatted("1e999999999", 1).getBytes(UTF_8)))
                .hasMessageContaining("limits.endpoints");
        assertThatThrownBy(() -> read(CLEAN.replace("remote: ", "remote:\u00a0").getBytes(UTF_8)))
                .hasMessageContaining("line 5 has a no-break space");
    }

    @Test
    void aDuplicateKeyIsRefusedWithItsLine() {
        assertThatThrownBy(() ->
                        read((CLEAN + "    live: false\n").replace("\n", "\r\n").getBytes(UTF_8)))
                .hasMessageContaining("line 9: duplicate key 'live'");
        assertThatThrownBy(() -> read("{\"log\": {},\n\"log\": {}}".getBytes(UTF_8)))
                .hasMessageContaining("line 2: duplicate key 'log'");
    }

    @ParameterizedTest
    @ValueSource(strings = {"0.0.0.0", "[::]", "10.0.0.5", "128.0.0.1", "efatx.internal", "127.0.0.1.example"})
    void anAddressBeyondLoopbackNeedsATokenOrAnOptOut(String host) {
        String http = "http: {listen: '" + host + ":8080', %s}";
        assertThatThrownBy(() -> ServiceConfig.read(Settings.of(http, "")))
                .hasMessageContainingAll("http.tokenFile", "http.allowAnonymous");
        assertThat(ServiceConfig.read(Settings.of(http, "tokenFile: /token"))
                        .http()
                        .listen())
                .hasToString(host + ":8080");
        assertThat(ServiceConfig.read(Settings.of(http, "allowAnonymous: true"))
                        .http()
                        .tokenFile())
                .isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "127.8.9.1", "[::1]", "LocalHost"})
    void loopbackNeedsNoToken(String host) {
        assertThat(ServiceConfig.read(Settings.of("http: {listen: '%s:1'}", host))
                        .http()
                        .listen())
                .hasToString(host + ":1");
    }

    @ParameterizedTest
    @CsvSource({
        "10.1.0.0/16, 10.1.255.255, true", "10.1.0.0/16, 10.2.0.0, false", "10.1.0.0/16, 10.0.255.255, false",
        "192.168.0.7, 192.168.0.7, true", "192.168.0.7, 192.168.0.6, false", "128.0.0.0/1, 255.0.0.1, true",
        "128.0.0.0/1, 127.0.0.1, false", "0.0.0.0/0, 200.0.0.1, true", "0.0.0.0/0, ::1, false"
    })
    void aRangeHoldsExactlyItsAddresses(String range, String address, boolean held) {
        assertThat(Cidr.allow(List.of(Cidr.parse(range)), InetAddress.ofLiteral(address)))
                .isEqualTo(held);
    }

    @ParameterizedTest
    @ValueSource(strings = {"10.0.0.0/33", "10.0.0/8", "256.0.0.0/8", "localhost", "::1/128", ""})
    void whatIsNoRangeIsRefused(String range) {
        assertThatThrownBy(() -> ServiceConfig.read(Settings.of("allowedSenders: ['%s']", range)))
                .hasMessageContainingAll("allowedSenders", "IPv4 range");
    }

    @Test
    void aFlagWinsOverAVariableAndThatOverTheFile() {
        Layers layers = new Layers(
                Settings.of(
                        "http: {listen: '127.0.0.1:1'}, log: {level: warn, figures: 1s}, stateDir: /kept, endpoints: {a: {remote: 'h:1'}, b: {remote: 'h:1'}}"),
                "f");
        layers.addEnvironment(Map.of(
                "EFATX_HTTP_LISTEN", "127.0.0.1:2",
                "EFATX_LOG_LEVEL", "DEBUG",
                "EFATX_STATE_DIR", "",
                "EFATX_FILE_ROOTS", "/a, /b",
                "EFATX_ENDPOINTS", "{b: {remote: 'h:2'}}"));
        layers.add("--listen", "http.listen", "127.0.0.1:3");
        ServiceConfig config = layers.read();
        assertThat(config.http().listen().port()).isEqualTo(3);
        assertThat(config.log()).isEqualTo(new LogConfig("debug", "text", Duration.ofSeconds(1)));
        assertThat(config.stateDir()).isEqualTo(Path.of("/kept"));
        assertThat(config.fileRoots()).containsExactly(Path.of("/a"), Path.of("/b"));
        assertThat(config.endpoints().values())
                .extracting(spec -> spec.remote().port())
                .containsExactly(1, 2);
    }

    @Test
    void aRefusalNamesTheVariableOrTheFileThatIsAtFault() {
        assertThatThrownBy(() -> layered("", Map.of("EFATX_HTTP_TOKENFILE", "/t")))
                .hasMessage("unknown variable 'EFATX_HTTP_TOKENFILE': did you mean EFATX_HTTP_TOKEN_FILE?");
        assertThatThrownBy(() -> layered("", Map.of("EFATX_LIMITS_ENDPOINTS", "many")))
                .hasMessageStartingWith("EFATX_LIMITS_ENDPOINTS: limits.endpoints is 'many'");
        assertThatThrownBy(() -> layered("", Map.of("EFATX_ENDPOINTS", "{a: {remot: x}}")))
                .hasMessageStartingWith("EFATX_ENDPOINTS: unknown field 'endpoints.a.remot'");
        assertThatThrownBy(() -> layered("log: {level: loud}", Map.of("EFATX_LOG_FORMAT", "json")))
                .hasMessageStartingWith("file: log.level");
        assertThatThrownBy(() -> layered("log: loud", Map.of("EFATX_LOG_FORMAT", "json")))
                .hasMessageContaining("log must be an object");
    }

    @Test
    void variablesThatAreNotSettingsAreLeftAlone() {
        Map<String, String> others = new HashMap<>();
        Stream.of(
                        "EFATX_LIBFABRIC",
                        "EFATX_CDI_TEST",
                        "EFATX_PORT",
                        "EFATX_SERVICE_HOST",
                        "EFATX_SERVICE_PORT_HTTP",
                        "EFATX_PORT_8080_TCP_ADDR",
                        "EFATX_B_SERVICE_PORT",
                        "HOME")
                .forEach(name -> others.put(name, "tcp://10.0.0.1:8080"));
        assertThat(layered("", others)).isEqualTo(layered("", Map.of()));
        assertThatThrownBy(() -> layered("", Map.of("EFATX_HTTP_PORT", "9000")))
                .hasMessageContaining("unknown variable");
    }

    @Test
    void everySettingHasAVariable() {
        JsonObject reference = ServiceConfig.load(REFERENCE);
        Map<String, String> environment = new HashMap<>();
        flatten("EFATX", reference, environment);
        assertThat(environment).containsEntry("EFATX_HTTP_TLS_CERT_FILE", "/etc/efatx/cert.pem");
        assertThat(layered("", environment)).isEqualTo(ServiceConfig.read(reference));
    }

    /** Each object of the file is given an unknown field, and the refusal lists the fields that the reader knows there. */
    @Test
    void theReferenceFileHasEverySetting() {
        JsonObject reference = ServiceConfig.load(REFERENCE);
        Map<String, Set<String>> shown = new TreeMap<>();
        survey(reference, reference, shown);
        assertThat(shown).hasSizeGreaterThan(15);
        shown.forEach((known, keys) -> assertThat(keys).containsExactlyInAnyOrder(known.split(", ", -1)));
    }

    @Test
    void theReferenceFileStatesTheTrueDefaults() throws IOException {
        String defaults = Files.readString(REFERENCE)
                .replaceFirst("(?s)\nregions:\n.*", "\n")
                .replaceAll("(?m)^( *)\\w+:.*# example.*\n(\\1 .*\n)*", "");
        assertThat(defaults).contains("queueMemory", "drainTimeout", "maxAge");
        assertThat(read(defaults.getBytes(UTF_8))).isEqualTo(layered("", Map.of()));
    }

    @Test
    void theExampleConfigurationsAreValid() throws IOException {
        assertThat(ServiceConfig.read(ServiceConfig.load(Path.of("configs/service.yaml")))
                        .http()
                        .tokenFile())
                .isNotNull();
        List<JsonObject> manifests = Stream.of(
                        Files.readString(Path.of("configs/kubernetes.yaml")).split("\n---\n", -1))
                .map(text -> Documents.yaml(text.getBytes(UTF_8), "a manifest"))
                .toList();
        ServiceConfig pod = read(manifests
                .getFirst()
                .getJsonObject("data")
                .getString("efatx.yaml")
                .getBytes(UTF_8));
        JsonObject container = manifests
                .getLast()
                .getJsonObject("spec")
                .getJsonObject("template")
                .getJsonObject("spec")
                .getJsonArray("containers")
                .getJsonObject(0);
        assertThat(container.getJsonArray("volumeMounts").stream()
                        .map(mount -> Path.of(((JsonObject) mount).getString("mountPath"))))
                .contains(
                        pod.http().tokenFile().getParent(),
                        pod.stateDir(),
                        pod.links().sysfs());
        assertThat(container.getJsonArray("ports").getJsonObject(0).getString("containerPort"))
                .isEqualTo(String.valueOf(pod.http().listen().port()));
    }

    private static void survey(JsonObject document, JsonObject part, Map<String, Set<String>> shown) {
        part.put("zzz", new JsonObject());
        Throwable refusal = catchThrowable(() -> ServiceConfig.read(document));
        part.remove("zzz");
        String[] halves = refusal.getMessage().split("Known here: ", -1);
        if (halves.length == 2) {
            shown.computeIfAbsent(halves[1], _ -> new TreeSet<>()).addAll(part.fieldNames());
        }
        for (String name : List.copyOf(part.fieldNames())) {
            if (part.getValue(name) instanceof JsonObject nested) {
                survey(document, nested, shown);
            }
        }
    }

    private static void flatten(String prefix, JsonObject part, Map<String, String> environment) {
        for (String key : part.fieldNames()) {
            String name = prefix + "_" + key.replaceAll("[A-Z]", "_$0").toUpperCase(Locale.ROOT);
            switch (part.getValue(key)) {
                case JsonObject nested when RESOURCES.contains(key) -> environment.put(name, nested.encode());
                case JsonObject nested -> flatten(name, nested, environment);
                case JsonArray list ->
                    environment.put(
                            name,
                            String.join(",", list.stream().map(String::valueOf).toList()));
                case Object scalar -> environment.put(name, scalar.toString());
            }
        }
    }

    private static ServiceConfig layered(String file, Map<String, String> environment) {
        Layers layers = new Layers(Settings.of(file), "file");
        layers.addEnvironment(environment);
        return layers.read();
    }

    private static ServiceConfig read(byte[] file) {
        return ServiceConfig.read(Documents.yaml(file, "the file"));
    }
}
