package dev.efatx.media;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.core.Rate;
import dev.efatx.interop.FakeSdkReceiver;
import dev.efatx.interop.FakeSdkReceiver.Received;
import dev.efatx.testing.Api;
import dev.efatx.testing.LocalService;
import dev.efatx.testing.Program;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Video, audio and ancillary streams through the HTTP API. A fake SDK receiver shows what was on the wire. */
class StreamsTest {
    private static final String VIDEO = "'1':{'video':{'width':128,'height':72,'rate':'59.94'}";
    private static final String STREAMS = "'streams':{" + VIDEO + "},'2':{'audio':{}},'3':{'ancillary':{}}}";
    private static final String RECEIVER = "/v1/receivers/in";
    private static final int FRAME = 23_040;
    private static final int AUDIO_20_MS = 5760;

    /** More than the packets that may be in flight to an SDK peer. */
    private static final int LARGE = 600_000;

    @TempDir
    static Path folder;

    private static LocalService service;
    private static Api api;
    private final FakeSdkReceiver sdk = new FakeSdkReceiver();

    @BeforeAll
    static void start() {
        service = new LocalService(folder);
        api = service.api();
    }

    @AfterAll
    static void stop() {
        service.close();
    }

    @AfterEach
    void clear() {
        api.delete("/v1/endpoints/out");
        api.delete(RECEIVER);
        sdk.close();
    }

    @Test
    void configurationGoesWithEveryPayloadOrAsOftenAsAsked() {
        String out = api.connected(
                "out",
                sdk.port(),
                "'streams':{'1':{'ancillary':{}},'2':{'ancillary':{},'configEvery':3},'3':{'ancillary':{},'configEvery':0}}");
        for (int stream = 1; stream <= 3; stream++) {
            api.post(out + "/stream?payloadSize=4&stream=" + stream, new byte[5 * 4])
                    .expect(200);
        }

        assertThat(String.join(
                        "",
                        sdk.await(15).stream()
                                .map(payload -> payload.config() == null ? "-" : "" + payload.stream())
                                .toList()))
                .isEqualTo("11111" + "2--2-" + "3----");
    }

    @Test
    void aPayloadOfTheWrongSizeOrForNoStreamIsRefusedWithWhatIsExpected() {
        String out = api.connected("out", api.receiver("in", ""), STREAMS);

        api.post(out + "/payloads?stream=1", new byte[FRAME - 5])
                .refused(400, "wrong-size", "23040 bytes", "128x72", "not 23035");
        api.post(out + "/stream?stream=1&payloadSize=100", new byte[100]).refused(400, "wrong-size", "23040 bytes");
        api.post(out + "/payloads?stream=2", new byte[7]).refused(400, "wrong-size", "multiple of 6");
        api.post(out + "/payloads?stream=2", new byte[14_406]).refused(400, "wrong-size", "at most 14400");
        api.post(out + "/payloads?stream=3", new byte[6]).refused(400, "wrong-size", "multiple of 4");
        api.post(out + "/stream?stream=3", new byte[4]).refused(400, "invalid", "payloadSize");
        api.post(out + "/payloads", new byte[4]).refused(400, "invalid", "[1, 2, 3]");
        api.post(out + "/payloads?stream=4", new byte[4]).refused(400, "invalid", "[1, 2, 3]");

        assertThat(api.stats(out).getInteger("accepted")).isZero();
    }

    @Test
    void partOfAFrameIsDiscardedAndReportedWhileAudioEndsShort() {
        String out = api.connected("out", api.receiver("in", ""), STREAMS);

        assertThat(api.post(out + "/stream?stream=1", new byte[2 * FRAME + 100])
                        .expect(200)
                        .json()
                        .getMap())
                .containsEntry("delivered", 2)
                .containsEntry("discardedBytes", 100);
        assertThat(api.get(out).json().getJsonObject("lastError").getString("code"))
                .isEqualTo("partial-frame");
        assertThat(api.post(out + "/stream?stream=2", new byte[AUDIO_20_MS + 13])
                        .expect(200)
                        .json()
                        .getMap())
                .containsEntry("delivered", 2)
                .containsEntry("bytes", AUDIO_20_MS + 12)
                .containsEntry("discardedBytes", 1);
    }

    @Test
    void aReceiverShowsEachStreamAndAReaderPicksOne() throws Exception {
        String out = api.connected("out", api.receiver("in", ""), STREAMS);
        byte[] audio = Samples.bytes(2, 3 * AUDIO_20_MS);
        try (InputStream reader = Api.CLIENT
                .send(
                        HttpRequest.newBuilder(URI.create(api.url(RECEIVER + "/stream?stream=2")))
                                .build(),
                        HttpResponse.BodyHandlers.ofInputStream())
                .body()) {
            api.post(out + "/payloads?stream=1&timestamp=5:6&userData=7", new byte[FRAME])
                    .expect(200);
            api.post(out + "/stream?stream=2", audio).expect(200);

            assertThat(reader.readNBytes(audio.length)).isEqualTo(audio);
        }
        JsonObject streams = api.get(RECEIVER).json().getJsonObject("streams");
        assertThat(streams.fieldNames()).containsExactly("1", "2");
        assertThat(streams.getJsonObject("1").getMap())
                .containsAllEntriesOf(Map.of(
                        "payloads",
                        1,
                        "bytes",
                        FRAME,
                        "timestamp",
                        "5:000000006",
                        "userData",
                        "7",
                        "uri",
                        "https://cdi.elemental.com/specs/baseline-video"));
        assertThat(streams.getJsonObject("2").getMap())
                .containsEntry("payloads", 3)
                .containsEntry("config", "cdi_profile_version=02.00; order=SMPTE2110.(ST); rate=48kHz;");
    }

    @Test
    void theReceiveCommandWritesAndCountsOnlyTheStreamNamed() {
        Path file = folder.resolve("picked");
        byte[] video = Samples.bytes(1, 2 * FRAME);
        try (Program receive = Program.receive(0, "--stream", 1, "--count", 2, "--out", file)) {
            String out = api.connected("out", receive.port(), STREAMS);
            api.post(out + "/stream?stream=2", new byte[3 * AUDIO_20_MS]).expect(200);
            api.post(out + "/stream?stream=1", video).expect(200);

            assertThat(receive.exitStatus()).isZero();
            assertThat(file).hasBinaryContent(video);
        }
    }

    @Test
    void aSecondWriterOnAVideoStreamIsRefusedUntilTheFirstHasGone() throws IOException {
        String out = api.connected("out", api.receiver("in", ""), STREAMS);
        try (Socket first = new Socket(InetAddress.getLoopbackAddress(), api.port())) {
            first.getOutputStream()
                    .write(("POST " + out + "/stream?stream=1 HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: "
                                    + 2 * FRAME + "\r\n\r\n")
                            .getBytes(StandardCharsets.US_ASCII));
            first.getOutputStream().write(new byte[FRAME]);
            eventually().until(() -> api.stats(out).getInteger("delivered") == 1);

            api.post(out + "/stream?stream=1", new byte[FRAME]).refused(409, "stream-busy", "stream 1");
            api.post(out + "/payloads?stream=1", new byte[FRAME]).refused(409, "stream-busy");
            api.post(out + "/stream?stream=2", new byte[6]).expect(200);
        }
        eventually()
                .until(() -> api.post(out + "/stream?stream=1", new byte[FRAME]).status() == 200);
    }

    @Test
    void framesAreNeverEarlyAndAreStampedInTaiByTheirCount() {
        String out = api.connected("out", sdk.port(), STREAMS);
        long taiBefore = (System.currentTimeMillis() + 37_000) * 1_000_000;
        long before = System.nanoTime();

        api.post(out + "/stream?stream=1", new byte[7 * FRAME]).expect(200);

        assertThat(System.nanoTime() - before).isGreaterThanOrEqualTo(100_100_000);
        List<Received> frames = sdk.await(7);
        long origin = frames.getFirst().timestamp();
        assertThat(origin).isBetween(taiBefore - 1_000_000_000, (System.currentTimeMillis() + 38_000) * 1_000_000);
        Rate rate = Rate.parse("59.94");
        assertThat(frames)
                .extracting(Received::timestamp)
                .as("on the frame grid")
                .isEqualTo(LongStream.range(0, 7)
                        .mapToObj(frame -> rate.nanosAt(rate.countAt(origin) + frame))
                        .toList());
    }

    @Test
    void aCallersTimestampIsTheFirstPayloadsAndTheRestFollowIt() {
        String out = api.connected("out", sdk.port(), STREAMS);

        api.post(out + "/stream?stream=2&pace=false&timestamp=10:990000000", new byte[2 * AUDIO_20_MS])
                .expect(200);

        assertThat(sdk.await(2)).extracting(Received::timestamp).containsExactly(10_990_000_000L, 11_010_000_000L);
    }

    @Test
    void aPacedUploadStartsItsClockWhenThereIsAPeer() {
        sdk.freeze(true);
        String out = api.endpoint("out", sdk.port(), STREAMS + ",'timeout':'50s'");
        var upload = api.begin("POST", out + "/stream?stream=2", new byte[6 * AUDIO_20_MS]);
        api.get(out + "?waitFor=connected&timeout=300ms").expect(504);
        assertThat(api.stats(out).getInteger("accepted")).isZero();

        sdk.freeze(false);

        assertThat(upload.join().expect(200).json().getInteger("sent")).isEqualTo(6);
    }

    @Test
    void aPacedUploadWithNoPeerStillTimesOut() {
        String out = api.endpoint("out", Samples.freeUdpPort(), STREAMS + ",'timeout':'100ms'");
        api.post(out + "/stream?stream=2", new byte[6 * AUDIO_20_MS]).refused(504, "timeout", "no answer");
    }

    @Test
    void aPayloadSlowerThanTheDeadlineIsSentAndCountedLate() {
        String out = api.connected("out", sdk.port(), "'deadline':'1us'");

        assertThat(api.post(out + "/payloads", new byte[10]).expect(200).json().getMap())
                .containsEntry("outcome", "sent")
                .containsEntry("late", true);
        assertThat(api.stats(out).getInteger("late")).isEqualTo(1);
        assertThat(sdk.await(1).getFirst().latencyLimitMicros()).isEqualTo(1);
    }

    @Test
    void dropLateFinishesWhatHasBegunFailsWhatHasNotAndSkipsNoNumber() {
        String out = api.connected("out", sdk.port(), "'deadline':'100ms','dropLate':true,'timeout':'50s'");
        api.post(out + "/payloads?userData=1", new byte[1]).expect(200);
        sdk.freeze(true);
        String begun = submit(out, 2, LARGE);
        String waiting = submit(out, 3, 1);
        assertThat(api.get(waiting + "?timeout=150ms").json().getString("outcome"))
                .isEqualTo("pending");

        sdk.freeze(false);

        assertThat(api.get(begun + "?timeout=50s").json().getMap())
                .containsEntry("outcome", "sent")
                .containsEntry("late", true);
        assertThat(api.get(waiting + "?timeout=50s").json().getMap())
                .containsEntry("outcome", "failed")
                .containsEntry("cause", "late");
        api.post(out + "/payloads?userData=4", new byte[1]).expect(200);
        assertThat(sdk.await(3))
                .extracting(payload -> payload.number() + ":" + payload.userData())
                .containsExactly("0:1", "1:2", "2:4");
    }

    @Test
    void aFullLiveEndpointDropsWholeFramesSkipsNoNumberAndKeepsTime() {
        String out = api.connected(
                "out", sdk.port(), "'live':true,'timeout':'50s','queueSize':'100KiB','streams':{" + VIDEO + "}}");
        byte[] frames = Samples.bytes(1, 10 * FRAME);
        sdk.freeze(true);
        var upload = api.begin("POST", out + "/stream?timestamp=0:0", frames);
        eventually().until(() -> api.stats(out).getInteger("accepted") == 10);

        sdk.freeze(false);

        int sent = upload.join().expect(200).json().getInteger("sent");
        assertThat(sent).isBetween(1, 5);
        assertThat(api.stats(out).getJsonObject("failedByCause").getInteger("dropped"))
                .isEqualTo(10 - sent);
        api.post(out + "/payloads?timestamp=0:0", Arrays.copyOf(frames, FRAME)).expect(200);
        assertThat(sdk.await(sent + 1))
                .hasSize(sent + 1)
                .allSatisfy(frame -> {
                    int number = (int) Math.round(frame.timestamp() / 16_683_333.3);
                    assertThat(frame.body())
                            .isEqualTo(Arrays.copyOfRange(frames, number * FRAME, (number + 1) * FRAME));
                })
                .extracting(Received::number)
                .isEqualTo(IntStream.rangeClosed(0, sent).boxed().toList());
    }

    @Test
    void aLiveEndpointWithNoPeerDropsAtOnceAndTheUploadSucceeds() {
        String out = api.endpoint("out", Samples.freeUdpPort(), STREAMS + ",'live':true");

        assertThat(api.post(out + "/stream?stream=1", new byte[3 * FRAME])
                        .expect(200)
                        .json()
                        .getMap())
                .containsEntry("payloads", 3)
                .containsEntry("failed", 3);
        assertThat(api.post(out + "/payloads?stream=3", new byte[4])
                        .expect(502)
                        .json()
                        .getString("cause"))
                .isEqualTo("dropped");
    }

    @Test
    void barsFeedEveryStreamFromOneOrigin() {
        api.endpoint("out", sdk.port(), STREAMS + ",'source':{'pattern':'bars','count':3}");

        List<Received> all = sdk.await(9);

        long origin = all.getFirst().timestamp();
        Rate grid = new Rate(60_000, 1001);
        long second = grid.nanosAt(grid.nearest(origin) + 1) - origin;
        long third = grid.nanosAt(grid.nearest(origin) + 2) - origin;
        assertThat(second).isBetween(16_683_333L, 16_683_334L);
        assertThat(all.stream()
                        .map(payload ->
                                payload.stream() + " " + payload.body().length + " " + (payload.timestamp() - origin)))
                .containsExactlyInAnyOrder(
                        "1 23040 0",
                        "1 23040 " + second,
                        "1 23040 " + third,
                        "2 5760 0",
                        "2 5760 20000000",
                        "2 5760 40000000",
                        "3 4 0",
                        "3 4 " + second,
                        "3 4 " + third);
    }

    @Test
    void aLoopingFileStartsAgainOnAWholeFrameWithTimeRunningOn() throws IOException {
        byte[] clip = Samples.bytes(1, 2 * FRAME);
        Path file = Files.write(folder.resolve("clip"), Arrays.copyOf(clip, clip.length + 100));
        api.endpoint("out", sdk.port(), "'streams':{" + VIDEO + "}},'source':{'file':'" + file + "','loop':true}");

        List<Received> frames = sdk.await(7).subList(0, 7);

        assertThat(Samples.joined(frames.stream().map(Received::body).toList()))
                .isEqualTo(Samples.joined(List.of(clip, clip, clip, Arrays.copyOf(clip, FRAME))));
        assertThat(frames.getLast().timestamp() - frames.getFirst().timestamp()).isEqualTo(100_100_000);
    }

    @Test
    void aFileIsSentOnceOrUpToItsCount() throws IOException {
        Path file = Files.write(folder.resolve("short"), new byte[] {1, 2, 3, 4, 5});
        String out = api.endpoint("out", sdk.port(), "'source':{'file':'" + file + "','payloadSize':2}");
        assertThat(sdk.await(3))
                .extracting(payload -> Arrays.toString(payload.body()))
                .containsExactly("[1, 2]", "[3, 4]", "[5]");

        api.put(
                        out,
                        "{'remote':'127.0.0.1:" + sdk.port() + "','source':{'file':'" + file
                                + "','payloadSize':2,'loop':true,'count':4}}")
                .expect(200);
        sdk.await(7);
        api.post(out + "/payloads", new byte[] {9}).expect(200);

        assertThat(sdk.await(8).subList(3, 8))
                .extracting(payload -> Arrays.toString(payload.body()))
                .containsExactly("[1, 2]", "[3, 4]", "[5, 1]", "[2, 3]", "[9]");
    }

    @Test
    void aFileThatCannotBeASourceIsRefusedOrReported() throws IOException {
        Path file = Files.write(folder.resolve("small"), new byte[FRAME - 1]);
        String spec = "{'remote':'127.0.0.1:" + sdk.port() + "','streams':{" + VIDEO
                + "}},'source':{'loop':true,'file':'%s'}}";

        api.put("/v1/endpoints/out", spec.formatted(file)).refused(400, "invalid", "23039 bytes", "needs 23040");
        api.put("/v1/endpoints/out", spec.formatted(folder.resolve("none")))
                .refused(400, "invalid", "cannot read source.file");

        Files.write(file, new byte[FRAME]);
        api.put("/v1/endpoints/out", spec.formatted(file)).expect(201);
        sdk.await(1);
        Files.write(file, new byte[0]);
        assertThat(eventually()
                        .until(() -> api.get("/v1/endpoints/out").json().getJsonObject("lastError"), Objects::nonNull)
                        .getString("detail"))
                .contains("source.file", "shortened");
    }

    private static String submit(String out, int userData, int size) {
        return out + "/payloads/"
                + api.post(out + "/payloads?wait=false&userData=" + userData, new byte[size])
                        .expect(202)
                        .json()
                        .getString("id");
    }
}
