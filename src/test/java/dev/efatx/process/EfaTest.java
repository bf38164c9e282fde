package dev.efatx.process;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import dev.efatx.testing.Program;
import dev.efatx.testing.Providers;
import dev.efatx.testing.RawClient;
import dev.efatx.testing.Samples;
import dev.efatx.testing.SoftEfa;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What only libfabric's efa provider does to efatx, between processes on the software device. */
@Tag("efa")
class EfaTest {
    private static final int MIB = 1 << 20;
    private static final int FRAME = 1920 * 1080 * 5 / 2;

    @TempDir
    Path folder;

    private SoftEfa net;

    @BeforeEach
    void makeNetwork() {
        net = new SoftEfa(folder);
    }

    @AfterEach
    void stop() {
        net.close();
    }

    @Test
    void framesFromFfmpegArriveByteForByteAndTheLinksDiffsShowThem() throws IOException {
        Path out = folder.resolve("out");
        Path expected = folder.resolve("expected");
        Program receiver = net.efatx("receive", "--listen", "127.0.0.1:0", "--out", out);
        Api api = net.serve("links: {interval: 100ms}").api();
        String path = api.connected(
                "out",
                receiver.port(),
                Services.PATIENT + ",'streams':{'1':{'video':{'width':1920,'height':1080,'rate':50}}}");
        assertThat(api.get(path).json().getMap())
                .containsEntry("provider", Providers.UNDER_TEST)
                .containsEntry("link", "efa_0");
        try (RawClient events = new RawClient(api.port())) {
            events.begin("GET /v1/events?types=links.diff").reply();
            for (Object target : List.of(expected, api.url(path + "/stream"))) {
                Program.output(
                        "ffmpeg",
                        "-v",
                        "error",
                        "-f",
                        "lavfi",
                        "-i",
                        "testsrc2=s=1920x1080:r=50",
                        "-frames:v",
                        10,
                        "-pix_fmt",
                        "yuv422p10",
                        "-c:v",
                        "bitpacked",
                        "-f",
                        "rawvideo",
                        target);
            }
            eventually().until(() -> api.stats(path).getLong("delivered") == 10);
            assertThat(Files.size(out)).isEqualTo(10L * FRAME);
            assertThat(Files.mismatch(out, expected)).isEqualTo(-1);
            assertThat(api.stats(path).getLong("packets"))
                    .as("packets, in batches")
                    .isGreaterThan(2 * api.stats(path).getLong("flushes"));
            for (long sent = 0; sent < 10L * FRAME; ) {
                events.readUntil("data: ");
                sent += new JsonObject(events.readUntil("\n"))
                        .getJsonArray("counters").stream()
                                .map(JsonObject.class::cast)
                                .filter(counter -> counter.getString("name").equals("tx_bytes"))
                                .mapToLong(counter -> counter.getLong("delta"))
                                .sum();
            }
        }
    }

    @Test
    void anIdleConnectionCostsATransmitterAtMost25MebibytesBesideItsQueue() throws IOException {
        int port = net.efatx("receive", "--listen", "127.0.0.1:0").port();
        Program service = net.serve("", "-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch");
        String fields = Services.PATIENT + ",'queueSize':'1MiB'";
        service.api().connected("first", port, fields);
        long before = Services.status(service, "RssAnon");
        for (int i = 0; i < 4; i++) {
            service.api()
                    .post(service.api().connected("e" + i, port, fields) + "/payloads", new byte[MIB])
                    .expect(200);
        }
        double each = (Services.status(service, "RssAnon") - before) / 4.0 / MIB - 1;
        Services.measured("an idle connection beside its queue", each, "MiB");
        assertThat(each).isLessThan(25);
        assertThat(Files.readAllLines(Path.of("/proc/" + service.process().pid() + "/maps")))
                .as("the shm provider's files, which are named after the adapter's address")
                .noneMatch(mapping -> mapping.contains("/dev/shm/fe80"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ",'source':{'pattern':'counter','payloadSize':100000,'rate':50}"})
    void aCutFabricIsNamedLongBeforeTheDeviceGivesUpAndTheEndpointComesBack(String source) throws IOException {
        net.with("SOFT_EFA_TIMEOUT_MS", 600_000);
        int port = net.efatx("receive", "--listen", "127.0.0.1:0").port();
        Program service = net.serve("");
        Api api = service.api();
        String path = api.connected("out", port, "'timeout':'120s'" + source);
        net.cut();
        long cut = System.nanoTime();
        JsonObject error = api.awaitState(path, "error").getJsonObject("lastError");
        Services.measured("a cut fabric was noticed after", Services.secondsSince(cut), "s");
        assertThat(error.getString("code")).isEqualTo("data-path");
        assertThat(error.getString("detail")).contains("the data path has carried nothing for 2s");
        Duration before = service.process().info().totalCpuDuration().orElseThrow();
        api.get(path + "?waitFor=connected&timeout=2s").expect(504);
        Duration used =
                service.process().info().totalCpuDuration().orElseThrow().minus(before);
        Services.measured("share of a core meanwhile", used.toMillis() / 20.0, "%");
        assertThat(used)
                .as("processor time in two seconds, of which a close that spins takes all")
                .isLessThan(Duration.ofSeconds(1));
        net.mend();
        api.awaitState(path, "connected");
        api.post(path + "/payloads", new byte[1000]).expect(200);
    }

    @Test
    void aReceiverOutlivesATransmitterThatIsFrozenAndOneThatIsKilled() throws IOException {
        Api api = net.serve("").api();
        int port = api.receiver("in", "");
        for (String signal : List.of("STOP", "KILL")) {
            long before = api.stats("/v1/receivers/in").getLong("payloads");
            Program transmitter = net.serve("");
            transmitter.api().connected("out", port, "'source':{'pattern':'counter','payloadSize':'1MB','rate':50}");
            eventually().until(() -> api.stats("/v1/receivers/in").getLong("payloads") > before + 5);
            transmitter.signal(signal);
            eventually()
                    .until(() -> api.get("/v1/receivers/in")
                            .json()
                            .getJsonArray("transmitters")
                            .isEmpty());
            assertThat(api.get("/v1/receivers/in")
                            .json()
                            .getJsonObject("lastError")
                            .getString("detail"))
                    .contains("silent");
        }
        api.post(api.connected("own", port, "") + "/payloads", new byte[MIB]).expect(200);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRegionIsSentByAnAdapterThatHasRdmaEvenIfItsFileMayOnlyBeRead(boolean writable) throws IOException {
        byte[] bytes = Samples.bytes(1, 3 * MIB);
        Path file = Files.write(folder.resolve("shared"), bytes);
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString(writable ? "rw-------" : "r--------"));
        Api api = net.with("SOFT_EFA_RDMA", 1)
                .start(without(
                        "dac_override",
                        "serve",
                        "--listen",
                        "127.0.0.1:0",
                        "--config",
                        Files.writeString(folder.resolve("config"), "fileRoots: [" + folder + "]")))
                .api();
        String path = api.connected("out", api.receiver("in", "'file':'" + folder.resolve("out") + "'"), "");
        api.put("/v1/regions/g", "{'path':'" + file + "'}").expect(201);
        api.post(path + "/payloads?region=g&length=" + bytes.length).expect(200);
        assertThat(folder.resolve("out")).hasBinaryContent(bytes);
        assertThat(file).hasBinaryContent(bytes);
        if (writable) {
            assertThat(api.get("/v1/regions/g").json().getJsonArray("copiedBy")).isEmpty();
        }
    }

    @Test
    void tooLittleLockedMemoryIsRefusedAtOnceWithTheRemedy() {
        Program receiver =
                net.with("SOFT_EFA_MEMLOCK", 65_536).start(without("ipc_lock", "receive", "--listen", "127.0.0.1:0"));
        assertThat(receiver.exitStatus()).isEqualTo(1);
        assertThat(receiver.err()).contains("may pin 64KiB", "ulimit -l unlimited");
    }

    @Test
    void lockedMemoryThatRunsOutLaterIsNamedAndHarmsNoOtherEndpoint() throws IOException {
        int port = net.efatx("receive", "--listen", "127.0.0.1:0").port();
        Api api = net.with("SOFT_EFA_MEMLOCK", 100 * MIB).serve("").api();
        String first = api.connected("first", port, "");
        assertThat(api.awaitState(api.endpoint("second", port, ""), "error")
                        .getJsonObject("lastError")
                        .encode())
                .contains("memlock");
        api.post(first + "/payloads", new byte[MIB]).expect(200);
    }

    @Test
    void anAdapterThatIsOutOfQueuePairsSaysSo() throws IOException {
        int port = net.efatx("receive", "--listen", "127.0.0.1:0").port();
        Api api = net.with("SOFT_EFA_QUEUE_PAIRS", 2).serve("").api();
        String fields = "'queueSize':'1MiB'";
        api.connected("a", port, fields);
        api.connected("b", port, fields);
        String last = api.endpoint("c", port, fields);
        assertThat(api.awaitState(last, "error").getJsonObject("lastError").encode())
                .contains("out of queue pairs", "it has 2 ")
                .doesNotContain("memlock");
        api.delete("/v1/endpoints/a").expect(204);
        api.awaitState(last, "connected");
    }

    @Test
    void whatConnectionsPinCountsAgainstTheLimitAndCapsAReceiversTransmitters() throws IOException {
        Api far = net.serve("limits: {queueMemory: 70MiB}").api();
        int port = far.receiver("in", "'bufferSize':'1MiB'");
        far.put("/v1/receivers/more", "{'listen':'127.0.0.1:0','bufferSize':'1MiB'}")
                .refused(429, "limit", "pin", "limits.queueMemory");
        Api api = net.serve("").api();
        api.connected("a", port, "");
        String second = api.endpoint("b", port, "");
        assertThat(api.awaitState(second, "error").getJsonObject("lastError").getString("detail"))
                .contains("no room for another transmitter");
        api.delete("/v1/endpoints/a").expect(204);
        api.awaitState(second, "connected");
    }

    @ParameterizedTest
    @CsvSource({"true, link, unresponsive_remote_events rose", "false, receiver, the receiver"})
    void anErrorBlamesTheLinkForACutFabricAndTheReceiverForItsFreeze(boolean cut, String blame, String words)
            throws IOException {
        Program receiver = net.efatx("receive", "--listen", "127.0.0.1:0");
        Api api = net.serve("").api();
        String path =
                api.connected("out", receiver.port(), "'source':{'pattern':'counter','payloadSize':100000,'rate':50}");
        eventually().until(() -> api.stats(path).getLong("delivered") > 5);
        try (RawClient events = new RawClient(api.port())) {
            events.begin("GET /v1/events?types=errors").reply();

            if (cut) {
                net.cut();
            } else {
                receiver.signal("STOP");
            }

            events.readUntil("data: ");
            JsonObject error = new JsonObject(events.readUntil("\n"));
            assertThat(error.getString("blame")).as(error.encode()).isEqualTo(blame);
            assertThat(error.getString("diagnosis")).contains(words);
            assertThat(error.getJsonObject("linkDiff").getString("link")).isEqualTo("efa_0");
            assertThat(error.getJsonObject("linkDiff")
                            .getJsonArray("counters")
                            .encode()
                            .contains("unresponsive_remote_events"))
                    .isEqualTo(cut);
            eventually()
                    .until(() -> api.get(path).json().getJsonObject("lastError").containsKey("linkDiff"));
        }
    }

    @Test
    void theDoctorSaysWhatAConnectionPinsAndHowManyTheAdapterTakes() {
        Program doctor = net.efatx("doctor");
        doctor.exitStatus();
        assertThat(doctor.out()).contains("efa_0", "256", "pins");
    }

    /** The efatx program without one of root's capabilities. */
    private static List<String> without(String capability, Object... arguments) {
        List<String> command = new ArrayList<>();
        if (Program.output("id", "-u").strip().equals("0")) {
            command.addAll(List.of("setpriv", "--bounding-set=-" + capability, "--inh-caps=-" + capability));
        }
        command.addAll(Program.efatxCommand(List.of(), arguments));
        return command;
    }
}
