package dev.efatx.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import dev.efatx.testing.Program;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a reload must leave as it was. */
class ReloadTest {
    private static final String RECEIVERS = "receivers:\n  in: {listen: '127.0.0.1:%d'}\n";
    private static final String RELAY = "  relay: {remote: '127.0.0.1:9', source: {receiver: in}}\n";
    private static final String STUDIO = "  studio: {remote: '127.0.0.1:9', queueSize: 1MiB}\n";

    @TempDir
    Path folder;

    @AutoClose
    private Program service;

    private final int port = Samples.freeUdpPort();
    private final String receivers = RECEIVERS.formatted(port);
    private Api api;
    private Path file;

    @BeforeEach
    void serve() throws IOException {
        file = Files.writeString(folder.resolve("efatx.yaml"), receivers + "endpoints:\n" + RELAY + STUDIO);
        service = Program.serve("--config", file);
        api = service.api();
    }

    @Test
    void resourcesThatDoNotGoTogetherAreRefusedBeforeAnyIsRemoved() throws IOException {
        api.post("/v1/endpoints/studio/stop", new byte[0]).expect(200);
        String since = endpoint("studio").getString("stateSince");

        reload("endpoints:\n" + RELAY).refused(400, "invalid", "endpoints.relay.source.receiver is 'in'");
        try (Program check = Program.efatx("serve", "--check", "--config", file)) {
            assertThat(check.exitStatus()).isEqualTo(2);
            assertThat(check.err()).contains("no such receiver");
        }
        reload(receivers + "endpoints:\n" + RELAY.replace(":9", ":" + port)).refused(400, "invalid", "feed itself");

        assertThat(endpoint("studio").getString("stateSince")).isNotNull().isEqualTo(since);
    }

    @Test
    void aStepThatFailsPutsBackWhatWasRunning() throws IOException {
        api.put("/v1/receivers/mine", "{'listen':'127.0.0.1:0','peerTimeout':'7s'}")
                .expect(201);
        api.post("/v1/endpoints/studio/stop", new byte[0]).expect(200);
        JsonObject mine = api.get("/v1/receivers/mine").json().getJsonObject("spec");

        reload(receivers + "  mine: {listen: '127.0.0.1:0'}\n  broken: {listen: '127.0.0.1:0', file: '"
                        + folder.resolve("no/such/folder") + "'}\nendpoints:\n" + RELAY)
                .refused(400, "invalid", "receivers.broken");

        assertThat(api.get("/v1/receivers/mine").json().getJsonObject("spec")).isEqualTo(mine);
        assertThat(endpoint("studio").getString("state")).isEqualTo("stopped");
    }

    @Test
    void aStoppedEndpointThatIsReplacedStaysStopped() throws IOException {
        api.post("/v1/endpoints/studio/stop", new byte[0]).expect(200);

        reload(receivers + "endpoints:\n" + RELAY + STUDIO.replace("1MiB", "2MiB"))
                .expect(200);

        assertThat(endpoint("studio").getJsonObject("spec").getInteger("queueSize"))
                .isEqualTo(2 << 20);
        assertThat(endpoint("studio").getString("state")).isEqualTo("stopped");
    }

    private Api.Reply reload(String yaml) throws IOException {
        Files.writeString(file, yaml);
        return api.post("/v1/reload", new byte[0]);
    }

    private JsonObject endpoint(String name) {
        return api.get("/v1/endpoints/" + name).json();
    }
}
