package dev.efatx.process;

import static dev.efatx.process.Services.PATIENT;
import static dev.efatx.process.Services.PATIENT_PEER;
import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.efatx.testing.LocalService;
import dev.efatx.testing.Program;
import dev.efatx.testing.Recorded;
import dev.efatx.testing.Samples;
import dev.efatx.testing.Settings;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What an operator does with a running service. */
class OperationTest {
    private static final String CONFIG = """
        http: {tokenFile: FOLDER/token, tls: {certFile: FOLDER/cert, keyFile: FOLDER/key}}
        receivers:
          in: {listen: "127.0.0.1:PORT", peerTimeout: 60s, format: records, file: FOLDER/out}
        endpoints:
          bars:
            remote: "127.0.0.1:PORT"
            peerTimeout: 60s
            timeout: 60s
            streams: {1: {video: {width: 16, height: 2, rate: 50}}}
            source: {pattern: bars}
        """;

    @TempDir
    Path folder;

    @Test
    void sighupAppliesTheFileTheTokenAndTheCertificateOnAir() throws IOException {
        String config = CONFIG.replace("FOLDER", folder.toString()).replace("PORT", "" + Samples.freeUdpPort());
        Path file = Files.writeString(folder.resolve("efatx.yaml"), config);
        renew("old");
        List<String> command = new ArrayList<>(List.of("nohup"));
        command.addAll(Program.efatxCommand(List.of(), "serve", "--listen", "127.0.0.1:0", "--config", file));
        try (Program service = Program.start(Map.of(), command)) {
            String url = "https://127.0.0.1:" + service.port();
            eventually().until(() -> Recorded.all(folder.resolve("out")).size() > 2);

            Files.writeString(
                    file, config + "    batch: {packets: 3}\n  extra: {remote: '127.0.0.1:9'}\ndrainTimeout: 1s\n");
            renew("new");
            service.signal("HUP");

            service.awaitOutput(
                    Pattern.quote(
                            "{\"added\":[\"endpoints/extra\"],\"changed\":[\"endpoints/bars\"],\"removed\":[],\"needsRestart\":[\"drainTimeout\"]}"));
            assertThat(curl(url + "/v1/endpoints/bars", "new")).contains("\"packets\":3");
            assertThat(curl(url + "/v1/endpoints", "old")).contains("unauthorized");
            assertThat(run(
                            1,
                            "status",
                            "--url",
                            url,
                            "--token-file",
                            folder.resolve("token"),
                            "--ca-file",
                            folder.resolve("cert")))
                    .containsPattern("failing +endpoints/extra");

            Files.writeString(file, config + "  extra: {remote: [\n");
            service.signal("HUP");
            service.awaitOutput("\\d{4}-\\d\\d-\\d\\dT\\S+ ERROR nothing was reloaded: .* at line 12");
            try (DatagramSocket taken = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
                Files.writeString(
                        file,
                        config.replace(
                                "receivers:\n",
                                "receivers:\n  busy: {listen: '127.0.0.1:" + taken.getLocalPort() + "'}\n"));
                assertThat(curl(url + "/v1/reload", "new", "-X", "POST"))
                        .contains("\"status\":400", "receivers.busy", "already in use");
            }
            assertThat(curl(url + "/v1/endpoints", "new")).contains("\"packets\":3", "extra");

            int before = Recorded.all(folder.resolve("out")).size();
            eventually().until(() -> Recorded.all(folder.resolve("out")).size() > before);
            assertThat(Recorded.steps(Recorded.all(folder.resolve("out")))).containsOnly(20_000_000L);
        }
    }

    @Test
    void applyMakesAHundredEndpointsOnceAndStatusPutsTheFailingOneFirst() throws IOException {
        try (LocalService service = Settings.serve("links: {exclude: '*'}, limits: {queueMemory: 1000GiB}")) {
            String url = service.api().url("");
            String config = IntStream.range(0, 100)
                    .mapToObj(i -> "  e" + i + ": {remote: '127.0.0.1:PORT', queueSize: 1MiB, peerTimeout: 60s}\n")
                    .collect(Collectors.joining(
                            "", "receivers: {r: {listen: '127.0.0.1:PORT', peerTimeout: 60s}}\nendpoints:\n", ""))
                    .replace("PORT", "" + Samples.freeUdpPort());
            Path file = Files.writeString(folder.resolve("wanted.yaml"), config);

            assertThat(run(0, "apply", file, "--url", url).lines())
                    .hasSize(101)
                    .allMatch(line -> line.startsWith("added "));
            assertThat(run(0, "apply", file, "--url", url)).isEqualTo("nothing to change\n");
            IntStream.range(0, 100).forEach(i -> service.api().awaitState("/v1/endpoints/e" + i, "connected"));
            assertThat(new JsonObject(run(0, "status", "--url", url, "--json")).getJsonArray("endpoints"))
                    .hasSize(100);

            Files.writeString(
                    file,
                    config.replaceFirst("e57: \\{remote: '[^']*'", "e57: {remote: '127.0.0.1:9'")
                            .replaceFirst("1MiB", "2MiB")
                            .replaceFirst("  e99.*\n", ""));
            assertThat(run(0, "apply", file, "--url", url, "--prune", "--dry-run")
                            .lines())
                    .containsExactly(
                            "would have removed endpoints/e99",
                            "would have changed endpoints/e0 {\"queueSize\":2097152}",
                            "would have changed endpoints/e57 {\"remote\":\"127.0.0.1:9\"}");
            assertThat(run(0, "apply", file, "--url", url).lines())
                    .map(line -> line.replaceFirst(" \\{.*", ""))
                    .containsExactly("replaced endpoints/e0", "changed endpoints/e57");

            service.api().awaitState("/v1/endpoints/e0", "connected");
            assertThat(run(1, "status", "--url", url).lines().skip(1).limit(2))
                    .satisfiesExactly(
                            first -> assertThat(first)
                                    .matches("failing +endpoints/e57 .*not connected to 127.0.0.1:9.*"),
                            second -> assertThat(second).startsWith("ok"));
        }
    }

    @Test
    void healthzFailsWhileALoopIsStuckAndNotWhileOneIsOnlyBusy() {
        try (LocalService busy = Settings.serve("");
                LocalService stuck = Settings.serve("")) {
            busy.api()
                    .connected(
                            "e",
                            busy.api().receiver("r", PATIENT_PEER),
                            PATIENT + ",'source':{'pattern':'counter','payloadSize':256}");
            stuck.api().endpoint("e", Samples.freeUdpPort(), "");
            CompletableFuture<Void> release = new CompletableFuture<>();
            // Nothing of a user's runs on a loop, but the log's own error handler does.
            stuck.server().node().events().errorHandler(_ -> release.join());
            try {
                stuck.api().post("/v1/endpoints/e/payloads").expect(400);

                eventually().until(() -> {
                    busy.api().get("/healthz").expect(200);
                    return stuck.api().get("/healthz").status() == 503;
                });
            } finally {
                release.complete(null);
            }
            eventually().until(() -> stuck.api().get("/healthz").status() == 200);
        }
    }

    @Test
    void aDriversOwnStatisticsAreReadFromARealInterface() {
        try (Program probe =
                Program.start("unshare", "-rnm", "sh", "-c", "ip link add type veth && mount -t sysfs none /sys")) {
            assumeTrue(probe.exitStatus() == 0, "this user may not make a network namespace");
        }
        List<String> command = new ArrayList<>(List.of(
                "unshare",
                "-rnm",
                "sh",
                "-c",
                "ip link add far index 4711 type veth peer name near && mount -t sysfs none /sys && exec \"$@\"",
                "-"));
        command.addAll(Program.efatxCommand(List.of(), "links", "stats", "near", "--json"));

        JsonArray counters = new JsonObject(Program.output(command.toArray())).getJsonArray("counters");

        assertThat(counters)
                .contains(new JsonObject(
                        "{\"port\":null,\"group\":\"ethtool\",\"name\":\"peer_ifindex\",\"value\":4711}"));
        assertThat(counters.encode()).doesNotContain("queue_0");
    }

    private void renew(String token) throws IOException {
        Files.writeString(folder.resolve("token"), token);
        Program.output(
                "openssl",
                "req",
                "-x509",
                "-nodes",
                "-subj",
                "/CN=" + token,
                "-addext",
                "subjectAltName=IP:127.0.0.1",
                "-out",
                folder.resolve("cert"),
                "-keyout",
                folder.resolve("key"),
                "-newkey",
                "ec",
                "-pkeyopt",
                "ec_paramgen_curve:P-256");
    }

    /** It trusts only the latest certificate. */
    private String curl(String url, String token, String... more) {
        return Program.output(java.util.stream.Stream.concat(
                        java.util.stream.Stream.of(
                                "curl",
                                "-sS",
                                "--cacert",
                                folder.resolve("cert"),
                                "-H",
                                "Authorization: Bearer " + token,
                                url),
                        java.util.stream.Stream.of(more))
                .toArray());
    }

    private static String run(int status, Object... arguments) {
        try (Program command = Program.efatx(arguments)) {
            assertThat(command.exitStatus()).as(command.out() + command.err()).isEqualTo(status);
            return command.out();
        }
    }
}
