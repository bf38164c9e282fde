package dev.efatx.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Program;
import dev.efatx.testing.RawClient;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServeSettingsTest {
    @TempDir
    Path folder;

    @Test
    void checkJudgesAFileWithoutStartingOrWritingAnything() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Path file = Files.writeString(
                    folder.resolve("efatx.yaml"),
                    "http: {listen: '127.0.0.1:%d'}\nstateDir: %s/state\nreceivers: {r: {listen: '127.0.0.1:0', file: %s/out}}\n"
                            .formatted(taken.getLocalPort(), folder, folder));
            try (Program good = Program.efatx("serve", "--check", "--config", file);
                    Program bad = Program.start(
                            Map.of("EFATX_HTTP_TOKEN_FILE", folder + "/none"),
                            Program.efatxCommand(List.of(), "serve", "--check", "--config", file))) {
                assertThat(good.exitStatus()).as(good.err()).isZero();
                assertThat(good.out()).contains("is valid", "receivers: 1");
                assertThat(bad.exitStatus()).isEqualTo(2);
                assertThat(bad.err()).contains("http.tokenFile", "no such file");
            }
            assertThat(folder.toFile().list()).containsExactly("efatx.yaml");
        }
    }

    @Test
    void jsonLogsHaveAnObjectALineAndNeverTheToken() throws IOException {
        Map<String, String> environment = Map.of(
                "EFATX_HTTP_LISTEN", "127.0.0.1:0",
                "EFATX_HTTP_TOKEN_FILE",
                        Files.writeString(folder.resolve("token"), "hush-hush").toString(),
                "EFATX_STATE_DIR", folder.toString(),
                "EFATX_LOG_FORMAT", "json",
                "EFATX_LOG_LEVEL", "debug");
        try (Program service = Program.start(environment, Program.efatxCommand(List.of(), "serve"))) {
            RawClient.ask(
                            service.port(),
                            "PUT /v1/endpoints/e",
                            "Authorization: Bearer hush-hush!",
                            "Content-Length: 1")
                    .expect(401);
            RawClient.ask(
                            service.port(),
                            "POST /v1/endpoints/a%0Ab/payloads",
                            "Authorization: Bearer hush-hush",
                            "Content-Length: 1")
                    .expect(400);
            service.signal("TERM");
            assertThat(service.exitStatus()).isZero();
            List<JsonObject> lines = service.err().lines().map(JsonObject::new).toList();
            assertThat(lines)
                    .extracting(line -> line.getString("message"))
                    .anyMatch(text -> text.contains("token is wrong"))
                    .contains("shutting down");
            assertThat(lines)
                    .allMatch(line -> line.getInstant("time").isAfter(Instant.EPOCH)
                            && line.getString("level").matches("[a-z]+"));
            assertThat(service.out() + service.err()).doesNotContain("hush");
        }
        Files.writeString(folder.resolve("state.json"), "{");
        try (Program service = Program.start(environment, Program.efatxCommand(List.of(), "serve"))) {
            assertThat(service.exitStatus()).isEqualTo(2);
            assertThat(new JsonObject(service.err()).getString("message")).contains("state.json", "is damaged");
        }
    }
}
