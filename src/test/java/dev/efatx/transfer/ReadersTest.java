package dev.efatx.transfer;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.efatx.testing.Api;
import dev.efatx.testing.Ffmpeg;
import dev.efatx.testing.Program;
import dev.efatx.testing.RawClient;
import dev.efatx.testing.Recorded;
import dev.efatx.testing.Samples;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.WebSocketClient;
import io.vertx.core.http.WebSocketClientOptions;
import io.vertx.core.json.JsonObject;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReadersTest extends Channels {
    private static final String STREAM = "/v1/receivers/r/stream";

    @Test
    void aFilmGoesInAndComesOutAsNutWithEveryFrameAndSampleWhereItWas() throws IOException {
        Path source = folder.resolve("source.nut");
        Path film = folder.resolve("film.nut");
        Ffmpeg.run(Ffmpeg.film("30000/1001", 30).replace(" -f lavfi -i aeval", " -itsoffset 0.0123 -f lavfi -i aeval")
                + " -c:v rawvideo -c:a pcm_s24le " + source);

        try (Program receiver = Program.receive(0, "--once", "--format", "nut", "--out", film);
                Program sender =
                        Program.efatx("send", "--to", "127.0.0.1:" + receiver.port(), "--format", "nut", source)) {
            assertThat(sender.exitStatus()).as(sender.err()).isZero();
            assertThat(receiver.exitStatus()).as(receiver.err()).isZero();
            assertThat(receiver.err().lines().toList().getLast())
                    .matches("efatx received \\d+ payloads, \\d+ bytes; 0 missing in 0 gaps, 0 failed");
        }

        for (String stream : List.of("-map 0:v -f rawvideo -", "-map 0:a -f s24le -")) {
            assertSameBytes(Ffmpeg.bytes("-i " + film + " " + stream), Ffmpeg.bytes("-i " + source + " " + stream));
        }
        assertThat(soundAfterPicture(film))
                .isCloseTo(soundAfterPicture(source), within(1 / 48_000.0))
                .isGreaterThan(0.012);
    }

    @Test
    void receiveOnceEndsWithOneAndAPlayableFileAfterItsSenderIsKilled() throws IOException {
        Path source = folder.resolve("source.nut");
        Path film = folder.resolve("film.nut");
        Ffmpeg.run("-f lavfi -i testsrc2=s=64x36:r=25:d=120 -c:v rawvideo -pix_fmt uyvy422 " + source);

        try (Program receiver = Program.receive(0, "--once", "--format", "nut", "--out", film);
                Program sender =
                        Program.efatx("send", "--to", "127.0.0.1:" + receiver.port(), "--format", "nut", source)) {
            eventually().until(() -> Files.size(film) > 3 * FRAME);
            sender.kill();
            assertThat(receiver.exitStatus()).isOne();
            assertThat(receiver.err()).contains("without a goodbye");
        }

        byte[] frames = Ffmpeg.bytes("-i " + film + " -f rawvideo -");
        assertSameBytes(
                frames, Ffmpeg.bytes("-i " + source + " -frames:v " + frames.length / FRAME + " -f rawvideo -"));
    }

    @Test
    void ffplayStartsOnAReaderThatJoinsInMidStream() {
        connected("e", api.receiver("r", ""), FILM + ",'source':{'pattern':'bars'}");
        eventually().until(() -> stream("r", 1).getInteger("payloads", 0) > 15);

        try (Program player = Program.start(
                Map.of("SDL_VIDEODRIVER", "dummy", "SDL_AUDIODRIVER", "dummy"),
                List.of(
                        "sh",
                        "-c",
                        "curl -sN \"$0\" | ffplay -hide_banner -stats -",
                        api.url(STREAM + "?format=nut")))) {
            player.awaitOutput("A-V: +-?\\d");
            assertThat(player.err())
                    .contains("Video: rawvideo (UYVY", "64x36", "50 tbr", "Audio: pcm_s24le", "48000 Hz")
                    .doesNotContain("[nut @");
        }
    }

    @Test
    void aRecordingSentAgainGivesTheSamePayloads() throws IOException {
        String endpoint =
                connected("e", recorder("first"), "'streams':{" + VIDEO + ",'2':{'audio':{}},'3':{'ancillary':{}}}");
        api.post(endpoint + "/stream?stream=1&userData=18446744073709551615", frames(0, 3))
                .expect(200);
        api.post(endpoint + "/payloads?stream=2&timestamp=5:6", Samples.bytes(1, 600))
                .expect(200);
        api.post(endpoint + "/payloads?stream=3&userData=4", new byte[4]).expect(200);
        byte[] recording = Files.readAllBytes(folder.resolve("first"));

        api.post(connected("bare", recorder("second"), "") + "/stream?format=records", recording)
                .expect(200);
        api.post(endpoint + "/stream?format=records", recording).expect(200);

        List<List<Object>> original =
                recorded("first").subList(0, 5).stream().map(Recorded::content).toList();
        assertThat(recorded("second")).map(Recorded::content).isEqualTo(original);
        assertThat(recorded("first").subList(5, 10))
                .map(Recorded::nanos)
                .isEqualTo(recorded("second").stream().map(Recorded::nanos).toList());
        assertThat(recorded("second").get(3).line().getString("timestamp")).isEqualTo("5:000000006");
    }

    @Test
    void aLosslessReaderSlowsTheSenderAndALossyOneIsToldWhatItMissed() throws Exception {
        int size = 1 << 20;
        int count = 90;
        String endpoint =
                connected("e", api.receiver("r", "'peerTimeout':'50s','bufferSize':'4MiB'"), "'queueSize':'4MiB'");
        ByteBuffer body = ByteBuffer.wrap(Samples.bytes(1, count * size));
        upTo(count).forEach(number -> body.putInt(number * size, number));
        try (InputStream lossless = api.read(STREAM + "?lossless=true");
                InputStream lossy = api.read(STREAM + "?format=records")) {
            CompletableFuture<Api.Reply> upload = api.begin("POST", endpoint + "/stream?rate=300", body.array());

            for (int number = 0; number < count; number++) {
                assertThat(stat(endpoint, "accepted"))
                        .as("no further ahead than the buffers on the way")
                        .isLessThan(number + 40);
                assertThat(ByteBuffer.wrap(lossless.readNBytes(size))).isEqualTo(body.slice(number * size, size));
                TimeUnit.MILLISECONDS.sleep(10);
            }
            upload.join().expect(200);

            long missed = stat(RECEIVER, "missedByReaders");
            List<Recorded> got = new ArrayList<>();
            while (got.size() < count - missed) {
                got.add(Recorded.next(lossy));
            }
            deliver(endpoint, ByteBuffer.allocate(4).putInt(count).array());
            got.add(Recorded.next(lossy));
            assertThat(missed).isPositive();
            for (int i = 1; i < got.size(); i++) {
                assertThat(got.get(i).line().getInteger("missed", 0))
                        .isEqualTo(numbers(got).get(i) - numbers(got).get(i - 1) - 1);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"true, has left", "false, has taken nothing for 5s"})
    void aLosslessReaderThatLeavesOrStallsFailsThePayloadsByName(boolean leaves, String cause) throws IOException {
        String endpoint = connected("e", api.receiver("r", "'peerTimeout':'50s'"), "");
        RawClient reader = new RawClient(api.port());
        reader.begin("GET " + STREAM + "?lossless=true").reply().expect(200);

        CompletableFuture<Api.Reply> answer = api.begin("POST", endpoint + "/payloads", new byte[40 << 20]);
        reader.readUntil("\r\n");
        if (leaves) {
            reader.close();
        }

        answer.join().refused(502, "payload-failed", "the lossless reader at 127.0.0.1:", cause);
        reader.close();
    }

    @Test
    void gapsAndAStreamThatStopsAreCountedAndReported() throws IOException {
        String endpoint = pair(PICTURE);
        try (InputStream nut = api.read(STREAM + "?format=nut&lossless=true")) {
            for (int first : List.of(0, 12, 20)) {
                api.post(endpoint + "/stream?timestamp=100:" + first * PERIOD, frames(first, 5))
                        .expect(200);
            }

            assertThat(stream("r", 1).getMap()).containsEntry("missing", 10).containsEntry("gaps", 2);
            assertThat(awaitError("receivers/r", "gap").getString("detail"))
                    .contains("stream 1 is missing 7 frames before 100:240000000");
            awaitError("receivers/r", "idle");
            assertThat(stream("r", 1).getMap()).containsEntry("idle", true).containsEntry("rate", 0.0);
            assertThat(api.get("/metrics").body())
                    .contains("efatx_stream_missing_payloads_total{receiver=\"r\",stream=\"1\"} 10.0");
            api.delete(RECEIVER).expect(204);
            Files.write(folder.resolve("gaps.nut"), nut.readAllBytes());
        }
        assertThat(Program.output(
                                "ffprobe",
                                "-v",
                                "error",
                                "-show_entries",
                                "packet=pts",
                                "-of",
                                "csv=p=0",
                                folder.resolve("gaps.nut"))
                        .strip()
                        .replace('\n', ' '))
                .isEqualTo("0 1 2 3 4 12 13 14 15 16 20 21 22 23 24");
    }

    @Test
    void twoTransmittersOnOneStreamAreReportedAndKeptApartInRecords() {
        int port = recorder("r");
        List<String> endpoints = List.of(connected("a", port, PICTURE), connected("b", port, PICTURE));

        eventually().until(() -> {
            endpoints.forEach(endpoint -> api.post(endpoint + "/payloads", frames(endpoints.indexOf(endpoint), 1))
                    .expect(200));
            return errors.stream().anyMatch(error -> error.getString("code").equals("stream-conflict"));
        });

        assertThat(recorded("r").stream()
                        .collect(Collectors.groupingBy(record -> record.line().getString("transmitter")))
                        .values())
                .map(each -> Set.copyOf(numbers(each)))
                .containsExactlyInAnyOrder(Set.of(0), Set.of(1));
    }

    @Test
    void aReaderOfBareFramesIsEndedWhenTheWidthChanges() throws IOException {
        int port = api.receiver("r", "");
        String endpoint = connected("e", port, PICTURE);
        try (InputStream bare = api.read(STREAM);
                InputStream records = api.read(STREAM + "?format=records")) {
            deliver(endpoint, frames(0, 1));
            api.get(STREAM + "?format=v210").refused(400, "wrong-format", "uyvy422");

            api.put(endpoint, spec(port, PICTURE.replace("64", "128"))).expect(200);
            deliver(endpoint, frames(1, 2));

            assertThat(bare.readAllBytes()).isEqualTo(frames(0, 1));
            assertThat(Recorded.next(records).line().getString("config")).contains("width=64");
            assertThat(Recorded.next(records).line().getString("config")).contains("width=128");
        }
    }

    @Test
    void aWebSocketGetsALineAndThenTheBytesOfEachPayload() {
        String endpoint = connected("e", api.receiver("r", ""), "");
        List<String> lines = new CopyOnWriteArrayList<>();
        List<Buffer> messages = new CopyOnWriteArrayList<>();
        WebSocketClient client =
                service.vertx().createWebSocketClient(new WebSocketClientOptions().setMaxMessageSize(1 << 20));
        client.connect(api.port(), "127.0.0.1", RECEIVER + "/socket?lossless=true")
                .map(socket -> socket.textMessageHandler(lines::add).binaryMessageHandler(messages::add))
                .await();

        api.post(endpoint + "/payloads?userData=9&timestamp=1:2", Samples.bytes(1, 300_000))
                .expect(200);
        deliver(endpoint, new byte[1]);

        eventually().until(() -> messages.size() == 2);
        // Vert.x closes a client that nothing refers to any more.
        client.close().await();
        assertThat(messages).containsExactly(Buffer.buffer(Samples.bytes(1, 300_000)), Buffer.buffer(new byte[1]));
        assertThat(new JsonObject(lines.getFirst()).getMap())
                .containsEntry("bytes", 300_000)
                .containsEntry("userData", "9")
                .containsEntry("timestamp", "1:000000002");
    }

    @ParameterizedTest
    @ValueSource(strings = {"nut", "records", "yuv422p"})
    void aFullDiskOrAClosedPipeFailsThePayloadsWithThatCause(String format) throws Exception {
        try (Program full = Program.receive(0, "--format", format, "--out", "/dev/full")) {
            api.post(connected("full", full.port(), PICTURE) + "/payloads", frames(0, 1))
                    .refused(502, "payload-failed", "No space left");
        }
        makeOutputAPipe();
        String endpoint = connected("e", receiver("'format':'" + format + "'"), PICTURE);
        CompletableFuture<Api.Reply> first = api.begin("POST", endpoint + "/payloads", frames(0, 1));
        try (InputStream pipe = new FileInputStream(output().toFile())) {
            first.join().expect(200);
            assertThat(pipe.read()).isNotNegative();
        }

        api.post(endpoint + "/payloads", frames(1, 1)).refused(502, "payload-failed", "Broken pipe");

        eventually()
                .until(() -> api.get(RECEIVER)
                        .json()
                        .getJsonObject("lastError")
                        .getString("code")
                        .equals("idle"));
        assertThat(api.get(RECEIVER).json().getString("health")).isEqualTo("failing");
        assertThat(api.get(RECEIVER).json().getString("healthReason")).contains("Broken pipe");
    }

    @Test
    void whatAFormatCannotHoldIsNeverCalledDelivered() {
        int port = receiver("'format':'nut'");

        api.post(connected("raw", port, "") + "/payloads", new byte[1])
                .refused(502, "payload-failed", "format nut cannot hold raw payloads");
        connected("e", port, PICTURE + ",'source':{'pattern':'bars'}");
        eventually().until(() -> stream("r", 1).containsKey("config"));

        api.get(STREAM + "?lossless=true&stream=1&format=s16le").refused(400, "wrong-format");
        api.patch(RECEIVER, "{'format':'v210','file':'" + folder.resolve("next") + "'}")
                .refused(400, "wrong-format");
        api.patch(RECEIVER, "{'stream':2}").refused(409, "needs-replace", "stream");
        assertThat(folder.resolve("next")).doesNotExist();
    }

    @Test
    void aWavHasItsLengthOnceClosedAndIsNeverAppendedTo() throws IOException {
        byte[] samples = Samples.bytes(1, 5760);
        for (int run = 0; run < 2; run++) {
            String endpoint = connected("e" + run, receiver("'format':'wav'"), FILM);
            api.post(endpoint + "/payloads?stream=1", frames(0, 1)).expect(200);
            api.post(endpoint + "/payloads?stream=2", samples).expect(200);
            assertThat(stat(RECEIVER, "filtered")).isOne();
            api.delete(RECEIVER).expect(204);
        }

        for (Path file : List.of(output(), folder.resolve("output.1"))) {
            assertThat(ByteBuffer.wrap(Files.readAllBytes(file))
                            .order(ByteOrder.LITTLE_ENDIAN)
                            .getInt(64))
                    .isEqualTo(5760);
            assertThat(Ffmpeg.bytes("-f wav -i " + file + " -f s24be -")).isEqualTo(samples);
        }
    }

    private static double soundAfterPicture(Path film) {
        List<Double> starts = java.util.stream.Stream.of("v", "a")
                .map(kind -> Double.valueOf(Program.output(
                                "ffprobe",
                                "-v",
                                "error",
                                "-select_streams",
                                kind,
                                "-show_entries",
                                "packet=pts_time",
                                "-of",
                                "csv=p=0",
                                film)
                        .lines()
                        .findFirst()
                        .orElseThrow()))
                .toList();
        return starts.getLast() - starts.getFirst();
    }
}
