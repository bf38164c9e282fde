package dev.efatx.media;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.efatx.interop.FakeSdkReceiver;
import dev.efatx.interop.FakeSdkReceiver.Received;
import dev.efatx.testing.Api;
import dev.efatx.testing.Ffmpeg;
import dev.efatx.testing.LocalService;
import dev.efatx.testing.Program;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Bare frames and samples from the real ffmpeg. */
class FfmpegTest {
    private static final String RECEIVER = "/v1/receivers/in";

    @TempDir
    static Path shared;

    private static LocalService service;
    private static Api api;

    @BeforeAll
    static void start() {
        assumeTrue(
                Arrays.stream(System.getenv("PATH").split(":", -1))
                        .anyMatch(folder -> Files.isExecutable(Path.of(folder, "ffmpeg"))),
                "ffmpeg is not installed");
        service = new LocalService(shared);
        api = service.api();
    }

    @AfterAll
    static void stop() {
        if (service != null) {
            service.close();
        }
    }

    @AfterEach
    void clear() {
        api.delete("/v1/endpoints/out");
        api.delete(RECEIVER);
    }

    /** Without -re ffmpeg is ahead of the pacing, so it has closed its connection while frames are still queued. */
    @ParameterizedTest
    @CsvSource({
        "1920, 1080, 10, 6, yuv422p10le, -c:v bitpacked, -f bitpacked -pixel_format yuv422p10le",
        "320, 180, 8, 30, uyvy422, -c:v rawvideo, -f rawvideo -pixel_format uyvy422"
    })
    void everyFrameArrivesWithItsChecksumThoughFfmpegNeverReadsTheAnswer(
            int width, int height, int depth, int frames, String pixels, String encode, String decode) {
        Path file = shared.resolve("video" + depth);
        String out = api.endpoint(
                "out",
                api.receiver("in", "'file':'" + file + "'"),
                "'streams':{'1':{'video':{'width':%d,'height':%d,'depth':%d,'rate':'60000/1001'}}}"
                        .formatted(width, height, depth));
        String size = width + "x" + height;
        String input =
                "-f lavfi -i testsrc2=size=" + size + ":rate=60000/1001 -frames:v " + frames + " -pix_fmt " + pixels;

        Ffmpeg.run(input + " " + encode + " -f rawvideo " + api.url(out + "/stream?stream=1"));

        eventually().until(() -> api.stats(out).getInteger("delivered") == frames);
        assertThat(checksums(decode + " -video_size " + size + " -i " + file))
                .hasSize(frames)
                .isEqualTo(checksums(input));
        assertThat(api.get(out).json().getValue("lastError")).isNull();
    }

    @Test
    void audioGoesInFromOneFfmpegAndComesOutIntoAnother() {
        String out = api.connected("out", api.receiver("in", ""), "'streams':{'2':{'audio':{}}}");
        String input = "-f lavfi -i sine=sample_rate=48000:duration=0.31 -ac 2";
        try (Program reader = Ffmpeg.start(
                "-f s24be -ar 48000 -ac 2 -i " + api.url(RECEIVER + "/stream?stream=2") + " -c:a pcm_s24be -f md5 -")) {
            eventually().until(() -> api.stats(RECEIVER).getInteger("readers") == 1);

            Ffmpeg.run(input + " -f s24be -send_expect_100 1 " + api.url(out + "/stream?stream=2"));
            eventually().until(() -> api.stats(out).getInteger("bytes") == 310 * 48 * 6);
            api.delete(RECEIVER).expect(204);

            assertThat(reader.exitStatus()).isZero();
            assertThat(reader.out()).startsWith("MD5=").isEqualTo(Ffmpeg.run(input + " -c:a pcm_s24be -f md5 -"));
        }
    }

    @Test
    void ffmpegReportsARefusalWhenItIsToldToAskFirst() {
        String out = api.endpoint("out", Samples.freeUdpPort(), "'streams':{'2':{'audio':{}}}");
        try (Program ffmpeg = Ffmpeg.start(
                "-f lavfi -i sine=duration=1 -f s24be -send_expect_100 1 " + api.url(out + "/stream?stream=1"))) {
            assertThat(ffmpeg.exitStatus()).isNotZero();
            assertThat(ffmpeg.err()).contains("400");
        }
        assertThat(eventually()
                        .until(() -> api.get(out).json().getJsonObject("lastError"), Objects::nonNull)
                        .getString("detail"))
                .contains("streams: [2]");
    }

    @Test
    void oneFfmpegFeedsALiveEndpointThroughAReceiverRestartAndSoundStaysWithPicture() {
        try (FakeSdkReceiver sdk = new FakeSdkReceiver()) {
            String out = api.connected(
                    "out",
                    sdk.port(),
                    "'live':true,'streams':{'1':{'video':{'width':64,'height':36,'depth':8,'rate':25}},'2':{'audio':{'order':'M'}}}");
            // Each frame and each sample holds its own number.
            try (Program ffmpeg = Ffmpeg.start(
                    "-re -f lavfi -i nullsrc=s=64x36:r=25,format=yuv422p,geq=lum='mod(N,256)':cb='floor(N/256)':cr=128"
                            + " -re -f lavfi -i aevalsrc=n/8388608:s=48000"
                            + " -map 0 -pix_fmt uyvy422 -f rawvideo " + api.url(out + "/stream?stream=1")
                            + " -map 1 -f s24be " + api.url(out + "/stream?stream=2"))) {
                List<Received> before = awaitBothStreams(sdk);

                sdk.freeze(true);
                sdk.restart();
                JsonObject outage = eventually()
                        .until(
                                () -> api.stats(out),
                                stats -> stats.getJsonObject("failedByCause").getInteger("dropped", 0) >= 30);
                sdk.freeze(false);

                List<Received> after = awaitBothStreams(sdk);
                assertThat(ffmpeg.process().isAlive()).as(ffmpeg.err()).isTrue();
                assertThat(first(after, 1).config()).contains("width=64");
                assertThat(mediaNanos(first(after, 1)) / 40_000_000 + mediaNanos(first(after, 2)) / 20_000_000)
                        .as("nothing from before the receiver was back")
                        .isGreaterThanOrEqualTo(outage.getLong("accepted"));
                assertThat(Stream.concat(before.stream(), after.stream())
                                .map(payload -> payload.timestamp() - mediaNanos(payload))
                                .distinct())
                        .as("one origin for both streams, before and after")
                        .hasSize(1);
            }
        }
    }

    private static List<Received> awaitBothStreams(FakeSdkReceiver sdk) {
        return eventually()
                .until(
                        () -> sdk.await(15),
                        payloads -> payloads.stream()
                                        .map(Received::stream)
                                        .distinct()
                                        .count()
                                == 2);
    }

    private static Received first(List<Received> payloads, int stream) {
        return payloads.stream()
                .filter(payload -> payload.stream() == stream)
                .findFirst()
                .orElseThrow();
    }

    /** Where in ffmpeg's input a payload begins, told from its content alone. */
    private static long mediaNanos(Received payload) {
        return payload.stream() == 1
                ? new BigInteger(1, payload.body(), 0, 2).longValue() * 40_000_000
                : new BigInteger(payload.body(), 0, 3).longValue() * 1_000_000_000 / 48_000;
    }

    private static List<String> checksums(String input) {
        return Ffmpeg.run(input + " -f framemd5 -")
                .lines()
                .filter(line -> !line.startsWith("#"))
                .map(line -> line.substring(line.lastIndexOf(' ') + 1))
                .toList();
    }
}
