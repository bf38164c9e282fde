package dev.efatx.node;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.efatx.config.Binder;
import dev.efatx.config.Documents;
import dev.efatx.config.ServiceConfig;
import dev.efatx.testing.Api;
import dev.efatx.testing.LocalService;
import dev.efatx.testing.Program;
import dev.efatx.testing.RawClient;
import dev.efatx.testing.Samples;
import dev.efatx.testing.Settings;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StateTest {
    private static final Path VERSION_1 = Path.of("src/test/resources/version-1/state.json");

    private final int nobody = Samples.freeUdpPort();

    @TempDir
    Path folder;

    private Path state;
    private Path file;

    @BeforeEach
    void name() {
        state = folder.resolve("state");
        file = state.resolve("state.json");
    }

    @Test
    void endpointsMadeOverHttpSendAgainAfterKill9() throws IOException {
        Path config = Files.writeString(folder.resolve("efatx.yaml"), "stateDir: " + state);
        try (LocalService peer = new LocalService(folder)) {
            int port = peer.api().receiver("r", "");
            try (Program first = Program.serve("--config", config)) {
                Api api = first.api();
                assertThatThrownBy(this::start).hasMessageContaining("another efatx is using");
                api.endpoint("sending", port, "'source':{'pattern':'counter','payloadSize':100,'rate':50}");
                api.delete(api.endpoint("deleted", port, "")).expect(204);
                api.post(api.endpoint("restarted", port, "") + "/stop").expect(200);
                api.post("/v1/endpoints/restarted/start").expect(200);
                api.post(api.endpoint("stopped", port, "") + "/stop").expect(200);
                first.kill();
            }
            try (Program second = Program.serve("--config", config)) {
                Api api = second.api();
                assertThat(names(api, "endpoints")).containsExactly("restarted", "sending", "stopped");
                eventually().until(() -> api.stats("/v1/endpoints/sending").getLong("delivered") >= 3);
                api.post("/v1/endpoints/restarted/payloads", new byte[1]).expect(200);
                assertThat(api.get("/v1/endpoints/stopped").json().getString("state"))
                        .isEqualTo("stopped");
            }
        }
    }

    @Test
    void aFileOfVersion1OpensAndOutlastsAShutdown() throws IOException {
        Files.write(folder.resolve("frames"), new byte[16384]);
        String sample = Files.readString(VERSION_1)
                .replace("/tmp/efatx-sample", folder.toString())
                .replace(":2000", ":" + nobody);
        Files.writeString(Files.createDirectory(state).resolve("state.json"), sample);
        try (LocalService service = start()) {
            for (String path : List.of("regions/frames", "receivers/monitor", "endpoints/studio")) {
                String[] parts = path.split("/", -1);
                JsonObject saved =
                        new JsonObject(sample).getJsonObject(parts[0]).getJsonObject(parts[1]);
                assertThat(service.api()
                                .get("/v1/" + path)
                                .expect(200)
                                .json()
                                .getJsonObject("spec")
                                .getMap())
                        .containsAllEntriesOf(saved.getJsonObject("spec").getMap());
            }
            assertThat(service.api().get("/v1/endpoints/studio").json().getString("state"))
                    .isEqualTo("stopped");
        }
        assertThat(file).hasContent(sample);
    }

    @Test
    void aPatchOutlastsARestart() {
        try (LocalService service = start()) {
            Api api = service.api();
            api.receiver("r", "");
            api.patch("/v1/receivers/r", "{'file':'" + folder.resolve("next") + "'}")
                    .expect(200);
            api.patch(api.endpoint("e", nobody, ""), "{'destinations':{'backup':{'remote':'127.0.0.1:9'}}}")
                    .expect(200);
            api.patch("/v1/endpoints/e", "{'queueSize':'1MiB'}").refused(409, "needs-replace");
        }

        try (LocalService service = start()) {
            JsonObject endpoint = service.api().get("/v1/endpoints/e").json();
            assertThat(endpoint.getJsonObject("destinations").fieldNames())
                    .containsExactlyInAnyOrder("default", "backup");
            assertThat(endpoint.getJsonObject("spec").getInteger("queueSize")).isEqualTo(64 << 20);
            assertThat(service.api()
                            .get("/v1/receivers/r")
                            .json()
                            .getJsonObject("spec")
                            .getString("file"))
                    .endsWith("next");
        }
    }

    @Test
    void everyFieldOfASpecSurvivesTheFile() {
        ServiceConfig all = ServiceConfig.read(ServiceConfig.load(Path.of("configs/reference.yaml")));
        Saved saved = new Saved(
                Saved.VERSION,
                wrapped(all.regions(), Saved.Region::new),
                wrapped(all.receivers(), Saved.Receiver::new),
                wrapped(all.endpoints(), spec -> new Saved.Endpoint(true, spec)));

        assertThat(Binder.read(Documents.json(Binder.write(saved).toBuffer().getBytes(), "it"), Saved.class))
                .isEqualTo(saved);
    }

    @Test
    void theConfigurationWinsOnANameAndIsNeverSavedItself() {
        try (LocalService service = start()) {
            service.api().endpoint("both", nobody, "'tag':'http'");
        }
        try (LocalService service = Settings.serve(
                "stateDir: %s, endpoints: {both: {remote: '127.0.0.1:%s', tag: file}, own: {remote: '127.0.0.1:%s'}}",
                state, nobody, nobody)) {
            assertThat(service.api()
                            .post("/v1/endpoints/both/stop")
                            .json()
                            .getJsonObject("spec")
                            .getString("tag"))
                    .isEqualTo("file");
            service.api().post("/v1/endpoints/own/stop").expect(200);
        }
        Saved saved = StateDir.read(state);
        assertThat(saved.endpoints()).containsOnlyKeys("both");
        assertThat(saved.endpoints().get("both").spec().tag()).isEqualTo("http");
        assertThat(saved.endpoints().get("both").started()).isTrue();
    }

    @Test
    void whatCannotComeBackIsReportedAndKeptUntilItIsDeleted() throws IOException {
        Path narrower = Files.createDirectory(folder.resolve("narrower"));
        Path gone = Files.write(narrower.resolve("gone"), new byte[8]);
        Path source = Files.write(folder.resolve("source"), new byte[8]);
        int port;
        try (LocalService service = start()) {
            port = Samples.freeUdpPort();
            service.api()
                    .put("/v1/receivers/busy", "{'listen':'127.0.0.1:" + port + "'}")
                    .expect(201);
            service.api().put("/v1/regions/gone", "{'path':'" + gone + "'}").expect(201);
            service.api().endpoint("outside", nobody, "'source':{'file':'" + source + "'}");
            service.api().endpoint("well", nobody, "");
        }
        Files.delete(gone);
        try (DatagramSocket _ = new DatagramSocket(port, InetAddress.getLoopbackAddress());
                LocalService service = Settings.serve("stateDir: %s, fileRoots: %s", state, narrower);
                RawClient events = new RawClient(service.api().port())) {
            assertThat(names(service.api(), "endpoints")).containsExactly("well");
            assertThat(events.begin("GET /v1/events?types=errors&since=2000-01-01T00:00:00Z")
                            .readUntil("outside the roots"))
                    .containsSubsequence(
                            "regions/gone",
                            "not-restored",
                            "no such file",
                            "receivers/busy",
                            "in use",
                            "endpoints/outside");
            service.api().delete("/v1/regions/gone").expect(204);
            service.api().delete("/v1/regions/gone").expect(404);
        }
        assertThat(StateDir.read(state).regions()).isEmpty();
        try (LocalService service = start()) {
            assertThat(names(service.api(), "endpoints")).containsExactly("outside", "well");
            assertThat(names(service.api(), "receivers")).containsExactly("busy");
        }
    }

    @Test
    void thousandsThatCannotComeBackDoNotHoldUpTheStart() throws IOException {
        JsonObject endpoints = new JsonObject();
        for (int i = 0; i < 3000; i++) {
            endpoints.put(
                    "e" + i, JsonObject.of("started", false, "spec", JsonObject.of("remote", "127.0.0.1:" + nobody)));
        }
        Files.writeString(
                Files.createDirectory(state).resolve("state.json"),
                JsonObject.of("version", 1, "endpoints", endpoints).encode());
        Path config =
                Files.writeString(folder.resolve("efatx.yaml"), "{stateDir: " + state + ", limits: {endpoints: 1}}");
        try (Program service = Program.serve("--config", config)) {
            assertThat(names(service.api(), "endpoints")).containsExactly("e0");
            assertThat(service.err()
                            .lines()
                            .filter(line -> line.contains("not-restored"))
                            .count())
                    .isEqualTo(2999);
        }
    }

    @Test
    void aRefusedChangeLeavesNoRecordAndOneThatCannotBeRecordedIsRefused() throws IOException {
        try (LocalService service = start()) {
            Api api = service.api();
            String kept = api.endpoint("kept", nobody, "");
            String before = Files.readString(file);
            assertThat(before).contains("kept");
            api.put("/v1/regions/r", "{'path':'" + folder.resolve("none") + "'}")
                    .expect(400);
            assertThat(state.toFile().list()).containsExactlyInAnyOrder("lock", "state.json");

            for (String[] request :
                    new String[][] {{"PUT", "/v1/endpoints/new"}, {"POST", kept + "/stop"}, {"DELETE", kept}}) {
                Files.createSymbolicLink(state.resolve("state.json.new"), Path.of("/dev/full"));
                byte[] body = request[0].equals("PUT")
                        ? JsonObject.of("remote", "127.0.0.1:" + nobody)
                                .toBuffer()
                                .getBytes()
                        : new byte[0];
                api.begin(request[0], request[1], body)
                        .join()
                        .refused(503, "unavailable", "stateDir", "nothing was changed");
            }
            assertThat(names(api, "endpoints")).containsExactly("kept");
            assertThat(api.get(kept).json().getString("state")).isEqualTo("connecting");
            assertThat(file).hasContent(before);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ``                                                      | is damaged
            {"version": 1, "endpoints": {"a": {"spec": {"remote": "h | is damaged
            {"version": 1, "endpoints": {"a": {"started": true}}}    | endpoints.a.spec.remote is required
            {"version": 2, "novelty": {}}                            | has version 2
            """)
    void aDamagedOrNewerFileStopsTheStartAndIsLeftAsItIs(String content, String complaint) throws IOException {
        Files.writeString(Files.createDirectory(state).resolve("state.json"), content);
        assertThatThrownBy(this::start).hasMessageContainingAll(file.toString(), complaint);
        assertThat(Files.readString(file)).isEqualTo(content);
    }

    @Test
    void aDraftThatACrashLeftIsIgnoredAndTwoServicesNeverShareAFolder() throws IOException {
        Files.writeString(
                Files.createDirectory(state).resolve("state.json.new"),
                "{\"version\": 1, \"endp" + " ".repeat(9999) + "x");
        try (LocalService service = start()) {
            assertThatThrownBy(this::start).hasMessageContaining("another efatx is using");
            service.api().endpoint("e", nobody, "");
        }
        assertThat(StateDir.read(state).endpoints()).containsOnlyKeys("e");
    }

    private LocalService start() {
        return Settings.serve("stateDir: %s, fileRoots: %s", state, folder);
    }

    private static List<String> names(Api api, String kind) {
        return api.get("/v1/" + kind).array().stream()
                .map(view -> ((JsonObject) view).getString("name"))
                .toList();
    }

    private static <S, T> Map<String, T> wrapped(Map<String, S> specs, Function<S, T> wrap) {
        return specs.entrySet().stream()
                .collect(Collectors.toMap(Map.Entry::getKey, entry -> wrap.apply(entry.getValue())));
    }
}
