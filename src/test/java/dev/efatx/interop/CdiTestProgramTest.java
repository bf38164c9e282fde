package dev.efatx.interop;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import dev.efatx.testing.Ffmpeg;
import dev.efatx.testing.LocalService;
import dev.efatx.testing.Program;
import dev.efatx.testing.Providers;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * efatx against the AWS CDI SDK's own test application, unchanged, on its SOCKET_LIBFABRIC adapter, and under bin/test-efa on its EFA adapter. The rates are low
 * because that application drops payloads, or gives up, when a busy machine holds it up.
 */
@Tag("transport")
@DisabledIfSystemProperty(
        named = "efatx.provider",
        matches = "efa-direct",
        disabledReason = "the SDK speaks the efa fabric's protocol")
@EnabledIfEnvironmentVariable(
        named = "EFATX_CDI_TEST",
        matches = ".+",
        disabledReason = "set EFATX_CDI_TEST to the path of the CDI SDK's cdi_test")
class CdiTestProgramTest {
    private static final String RECEIVER = "/v1/receivers/in";
    private static final int FRAMES = 5;
    private static final int RAW_SIZE = 20_000;

    /** The SDK gives its 1000 probes 3 s, which a busy machine may not allow, and it often crashes after a miss. */
    private static final String MISSED_PROBES = "insufficient number of probe packets";

    private static final int ATTEMPTS = 10;

    /** One stream in the words of both programs. */
    private record Lane(int id, int size, String efatx, String sdk, String config) {
        byte[] bytes() {
            return Samples.bytes(id, FRAMES * size);
        }
    }

    @TempDir
    Path folder;

    private LocalService service;
    private Api api;

    @BeforeEach
    void start() {
        service = new LocalService(folder);
        api = service.api();
    }

    @AfterEach
    void stop() {
        service.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {64, 8914, 8915, 5_184_000})
    void theSdkReceivesRawPayloads(int size) {
        int port = Samples.freeUdpPort();
        byte[] bytes = Samples.bytes(size, FRAMES * size);
        try (Program sdk = rawReceiver(port, FRAMES, size, "out")) {
            api.post(api.endpoint("out", port, "'timeout':'50s'") + "/stream?rate=5&payloadSize=" + size, bytes)
                    .expect(200);

            assertPassed(sdk);
            assertFile("out", bytes);
        }
    }

    @Test
    void aPacedUploadThatBeganBeforeTheSdkDoesNotOverrunIt() {
        int port = Samples.freeUdpPort();
        byte[] bytes = Samples.bytes(1, 40 * RAW_SIZE);
        var upload = api.begin(
                "POST",
                api.endpoint("out", port, "'timeout':'50s'") + "/stream?rate=20&payloadSize=" + RAW_SIZE,
                bytes);
        try (Program sdk = rawReceiver(port, 40, RAW_SIZE, "out")) {
            upload.join().expect(200);

            assertPassed(sdk);
            assertFile("out", bytes);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"01.00", "02.00"})
    void theSdkReceives1080pAudioAndAncillaryDataAndAcceptsTheirConfiguration(String profile) {
        int port = Samples.freeUdpPort();
        List<Lane> lanes = lanes(profile);
        try (Program sdk = sdk(port, FRAMES, "--rx AVM" + streams(lanes, "--file_write"))) {
            String out = api.connected(
                    "out",
                    port,
                    lanes.stream()
                            .map(lane -> "'%d':{'profile':'%s',%s}".formatted(lane.id(), profile, lane.efatx()))
                            .collect(Collectors.joining(",", "'streams':{", "}")));

            lanes.stream()
                    .map(lane -> api.begin(
                            "POST",
                            out + "/stream?rate=2&stream=" + lane.id() + "&payloadSize=" + lane.size(),
                            lane.bytes()))
                    .toList()
                    .forEach(upload -> upload.join().expect(200));

            assertPassed(sdk);
            for (Lane lane : lanes) {
                assertFile("stream" + lane.id(), lane.bytes());
                assertThat(sdk.out()).contains(lane.config());
            }
        }
    }

    @Test
    void theSdkAcceptsRepackedFramesAndHasFfmpegsOwnPackingOfThem() {
        int port = Samples.freeUdpPort();
        Lane video = lanes("02.00").getFirst();
        // Within v210's range, to which ffmpeg would clip.
        String picture = "-f lavfi -i testsrc2=s=1920x1080,format=yuv422p10le,limiter=4:1019 -frames:v " + FRAMES
                + " -f rawvideo -c:v ";
        try (Program sdk = sdk(port, FRAMES, "--rx AVM" + streams(List.of(video), "--file_write"))) {
            String out = api.connected("out", port, "'streams':{'1':{" + video.efatx() + "}}");

            api.post(out + "/stream?rate=2&format=v210", Ffmpeg.bytes(picture + "v210 -"))
                    .expect(200);

            assertPassed(sdk);
            assertFile("stream1", Ffmpeg.bytes(picture + "bitpacked -"));
        }
    }

    @Test
    void anSdkTransmittersTimestampsShowItsGapsAndItsEnd() throws IOException {
        // It stamps each frame with the time at which it is due: here one frame in five of the rate that it declares.
        Lane video = new Lane(
                1,
                64 * 36 * 2,
                "",
                "--avm_video 02.00 64 36 YCbCr-4:2:2 Unused 8bit 10 1 BT709 false false SDR NARROW 1 1 0 0 0 0",
                "");
        Files.write(folder.resolve("stream1"), video.bytes());
        int port = api.receiver("in", "");

        try (Program sdk = transmitter(port, FRAMES, "AVM" + streams(List.of(video), "--file_read"))) {
            assertPassed(sdk);
        }

        eventually()
                .untilAsserted(() -> assertThat(api.get(RECEIVER)
                                .json()
                                .getJsonObject("streams")
                                .getJsonObject("1")
                                .getMap())
                        .containsEntry("payloads", FRAMES)
                        .containsEntry("gaps", FRAMES - 1)
                        .containsEntry("missing", 4 * (FRAMES - 1))
                        .containsEntry("idle", true));
    }

    @Test
    void theSdksOwnPatternCheckPassesTheCounterSource() {
        int port = Samples.freeUdpPort();
        try (Program sdk = sdk(port, FRAMES, "--rx RAW -S --pattern INC --payload_size " + RAW_SIZE)) {
            api.endpoint(
                    "out",
                    port,
                    "'source':{'pattern':'counter','rate':2,'count':" + FRAMES + ",'payloadSize':" + RAW_SIZE + "}");
            assertPassed(sdk);
        }
    }

    @Test
    void anEndpointGoesOnAfterTheSdkReceiverIsKilledAndStartedAgain() {
        int port = Samples.freeUdpPort();
        String out = api.endpoint("out", port, "'timeout':'50s'");
        byte[] bytes = Samples.bytes(2, FRAMES * RAW_SIZE);
        try (Program _ = rawReceiver(port, 1000, RAW_SIZE, "before")) {
            api.post(out + "/stream?rate=10&payloadSize=" + RAW_SIZE, Samples.bytes(1, 3 * RAW_SIZE))
                    .expect(200);
        }
        try (Program sdk = rawReceiver(port, FRAMES, RAW_SIZE, "after")) {
            eventually().until(() -> api.stats(out).getInteger("resets") == 1);

            api.post(out + "/stream?rate=10&payloadSize=" + RAW_SIZE, bytes).expect(200);

            assertPassed(sdk);
            assertFile("after", bytes);
        }
    }

    @Test
    void moreResetsThanTheSdkHasSlotsLoseNothing() {
        int port = Samples.freeUdpPort();
        byte[] bytes = Samples.bytes(4, 8 * RAW_SIZE);
        try (Program sdk = rawReceiver(port, 8, RAW_SIZE, "out")) {
            String out = api.connected("out", port, "'timeout':'50s'");
            for (int at = 0; at < bytes.length; at += RAW_SIZE) {
                api.post(out + "/reset").expect(200);
                api.post(out + "/payloads", Arrays.copyOfRange(bytes, at, at + RAW_SIZE))
                        .expect(200);
            }
            assertPassed(sdk);
            assertFile("out", bytes);
        }
    }

    @Test
    void theSdkReceiverGoesOnAfterEfatxIsKilledAndStartedAgain() {
        int port = Samples.freeUdpPort();
        byte[] bytes = Samples.bytes(3, 6 * RAW_SIZE);
        try (Program sdk = rawReceiver(port, 6, RAW_SIZE, "out")) {
            for (int half = 0; half < 2; half++) {
                try (Program efatx = Program.serve()) {
                    String out = efatx.api().connected("out", port, "");
                    efatx.api()
                            .post(
                                    out + "/stream?rate=10&payloadSize=" + RAW_SIZE,
                                    Arrays.copyOfRange(bytes, half * bytes.length / 2, (half + 1) * bytes.length / 2))
                            .expect(200);
                    if (half == 1) {
                        assertPassed(sdk);
                    }
                }
            }
            assertFile("out", bytes);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {64, 5_184_000})
    void rawPayloadsArriveFromTheSdkAndFromItsNextRun(int size) throws IOException {
        int port = api.receiver("in", "'file':'" + folder.resolve("out") + "'");
        List<byte[]> runs = List.of(Samples.bytes(1, FRAMES * size), Samples.bytes(2, FRAMES * size));
        for (byte[] run : runs) {
            try (Program sdk = rawTransmitter(port, FRAMES, size, run)) {
                assertPassed(sdk);
            }
        }
        awaitPayloads(2 * FRAMES);
        assertFile("out", Samples.joined(runs));
    }

    @ParameterizedTest
    @ValueSource(strings = {"01.00", "02.00"})
    void threeStreamsWith1080pArriveFromTheSdkWithTheirConfiguration(String profile) throws IOException {
        List<Lane> lanes = lanes(profile);
        for (Lane lane : lanes) {
            Files.write(folder.resolve("stream" + lane.id()), lane.bytes());
        }
        int port = api.receiver("in", "'file':'" + folder.resolve("out") + "'");
        try (Program sdk = transmitter(port, FRAMES, "AVM" + streams(lanes, "--file_read"))) {
            assertPassed(sdk);
        }

        awaitPayloads(3 * FRAMES);
        List<byte[]> interleaved = new ArrayList<>();
        for (int frame = 0; frame < FRAMES; frame++) {
            for (Lane lane : lanes) {
                interleaved.add(Arrays.copyOfRange(lane.bytes(), frame * lane.size(), (frame + 1) * lane.size()));
            }
        }
        assertFile("out", Samples.joined(interleaved));
        JsonObject streams = api.get(RECEIVER).json().getJsonObject("streams");
        lanes.forEach(lane -> assertThat(streams.getJsonObject("" + lane.id()).getMap())
                .containsEntry("config", lane.config())
                .containsEntry("payloads", FRAMES));
    }

    @Test
    void theSdkTransmitterGoesOnAfterTheReceiverIsClosedAndOpenedAgain() throws IOException {
        byte[] payload = Samples.bytes(4, RAW_SIZE);
        byte[] written = {};
        for (int attempt = 0; attempt < ATTEMPTS && written.length < 2 * RAW_SIZE; attempt++) {
            int port = api.receiver("in", "");
            try (Program sdk = rawTransmitter(port, 1000, RAW_SIZE, payload)) {
                awaitPayloads(2);

                api.delete(RECEIVER).expect(204);
                api.put(RECEIVER, "{'listen':'127.0.0.1:" + port + "','file':'" + folder.resolve("out") + "'}")
                        .expect(201);

                eventually()
                        .until(() -> api.stats(RECEIVER).getInteger("payloads") >= 2
                                || sdk.out().contains(MISSED_PROBES));
                api.delete(RECEIVER).expect(204);
                written = Files.readAllBytes(folder.resolve("out"));
            }
        }
        assertThat(written).startsWith(Samples.joined(List.of(payload, payload)));
    }

    private static List<Lane> lanes(String profile) {
        boolean first = profile.equals("01.00");
        String sampling = first ? "YCbCr422" : "YCbCr-4:2:2";
        String order = first ? "51" : "SMPTE2110.(51)";
        String version = "cdi_profile_version=" + profile + ";";
        return List.of(
                new Lane(
                        1,
                        5_184_000,
                        "'video':{'width':1920,'height':1080,'rate':'59.94'}",
                        "--avm_video " + profile + " 1920 1080 " + sampling
                                + " Unused 10bit 60000 1001 BT709 false false SDR NARROW 1 1 0 0 0 0",
                        version + " sampling=" + sampling
                                + "; depth=10; width=1920; height=1080; exactframerate=60000/1001; colorimetry=BT709;"),
                new Lane(
                        2,
                        17_280,
                        "'audio':{'order':'51','language':'eng'}",
                        "--avm_audio " + profile + " " + order + " 48kHz eng",
                        version + " order=" + order + "; rate=48kHz; language=eng;"),
                new Lane(3, 64, "'ancillary':{}", "--avm_anc " + profile, version));
    }

    private String streams(List<Lane> lanes, String fileOption) {
        return lanes.stream()
                .map(lane -> " -S --id %d --payload_size %d %s %s %s"
                        .formatted(
                                lane.id(), lane.size(), lane.sdk(), fileOption, folder.resolve("stream" + lane.id())))
                .collect(Collectors.joining());
    }

    private Program rawReceiver(int port, int count, int size, String file) {
        return sdk(port, count, "--rx RAW -S --payload_size " + size + " --file_write " + folder.resolve(file));
    }

    private Program rawTransmitter(int port, int count, int size, byte[] bytes) throws IOException {
        return transmitter(
                port,
                count,
                "RAW -S --payload_size " + size + " --file_read " + Files.write(folder.resolve("in"), bytes));
    }

    /** A transmitter, once it has connected. */
    private static Program transmitter(int port, int count, String more) {
        for (int attempt = 1; ; attempt++) {
            Program sdk = sdk(port, count, "--remote_ip 127.0.0.1 --tx_timeout 30000000 --keep_alive --tx " + more);
            String first =
                    sdk.awaitOutput("Connection established|" + MISSED_PROBES).group();
            if (!first.equals(MISSED_PROBES)) {
                return sdk;
            }
            sdk.close();
            assertThat(attempt)
                    .as("runs in which the SDK missed its probe limit")
                    .isLessThan(ATTEMPTS);
        }
    }

    /** Without --bind_ip it would listen on every address, and without the variable its provider spins. */
    private static Program sdk(int port, int count, String more) {
        List<String> command = new ArrayList<>(List.of(System.getenv("EFATX_CDI_TEST")));
        command.addAll(List.of(("--adapter " + (Providers.onEfa() ? "EFA" : "SOCKET_LIBFABRIC")
                        + " --local_ip 127.0.0.1 --no_payload_user_data -X --bind_ip 127.0.0.1 --buffer_type LINEAR --rate 2 --dest_port "
                        + port + " --num_transactions " + count + " " + more)
                .split(" ", -1)));
        // It refuses the system's libfabric in place of its own.
        String libraries = Path.of(command.getFirst()).resolveSibling("../lib").toString();
        return Program.start(Map.of("FI_SOCKETS_PE_WAITTIME", "0", "LD_LIBRARY_PATH", libraries), command);
    }

    private static void assertPassed(Program sdk) {
        assertThat(sdk.exitStatus()).as(sdk.out()).isZero();
        assertThat(sdk.out()).contains("Tests PASSED");
    }

    private void assertFile(String name, byte[] bytes) {
        assertThat(folder.resolve(name)).hasBinaryContent(bytes);
    }

    private void awaitPayloads(int count) {
        eventually().until(() -> api.stats(RECEIVER).getInteger("payloads") >= count);
    }
}
