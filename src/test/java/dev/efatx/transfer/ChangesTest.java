package dev.efatx.transfer;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.efatx.rx.output.Feed;
import dev.efatx.testing.Api;
import dev.efatx.testing.Ffmpeg;
import dev.efatx.testing.Program;
import dev.efatx.testing.RawClient;
import dev.efatx.testing.Recorded;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ChangesTest extends Channels {
    @Test
    void anUploadMovesToAnotherReceiverWithoutLosingAFrame() throws IOException {
        String endpoint = connected("e", recorder("old"), PICTURE);
        int next = recorder("new");
        int last = recorder("last");
        try (Feed feed = new Feed(endpoint, "?pace=false")) {
            feed.send(20);
            assertThat(api.patch(endpoint, "{'destinations':{" + to("next", next) + "}}")
                            .expect(200)
                            .json()
                            .getJsonObject("destinations")
                            .fieldNames())
                    .containsExactly("default", "next");
            feed.send(20);
            api.patch(endpoint, "{'destinations':{'default':null},'batch':{'packets':3}}")
                    .expect(200);
            feed.send(20);
            eventually().until(() -> numbers(recorded("new")).contains(59));
            api.patch(endpoint, "{'destinations':{" + to("next", last) + "}}").expect(200);
            feed.send(20);

            assertThat(feed.end().expect(200).json().getInteger("delivered")).isEqualTo(80);
        }

        assertThat(java.util.stream.Stream.of("old", "new", "last")
                        .flatMap(name -> numbers(recorded(name)).stream())
                        .distinct()
                        .sorted())
                .isEqualTo(upTo(80));
        assertThat(numbers(recorded("last"))).contains(60, 79).doesNotContainAnyElementsOf(numbers(recorded("new")));
        assertThat(api.stats(endpoint).getMap()).containsEntry("accepted", 80).containsEntry("resets", 0);
    }

    @Test
    void aReceiversFileChangesTenTimesDuringAStream() throws IOException {
        String endpoint = pair("");
        byte[] body = Samples.bytes(1, 400 * 50_000);
        ByteArrayOutputStream joined = new ByteArrayOutputStream();

        CompletableFuture<Api.Reply> upload = api.begin("POST", endpoint + "/stream?payloadSize=50000&rate=400", body);
        for (int part = 0; part < 10; part++) {
            long wanted = 30L * (part + 1);
            eventually().until(() -> stat(RECEIVER, "payloads") >= wanted);
            api.patch(RECEIVER, "{'file':'" + folder.resolve("part" + part) + "'}")
                    .expect(200);
        }
        upload.join().expect(200);

        joined.writeBytes(written());
        for (int part = 0; part < 10; part++) {
            assertThat(joined.size() % 50_000).isZero();
            joined.writeBytes(Files.readAllBytes(folder.resolve("part" + part)));
        }
        assertSameBytes(joined.toByteArray(), body);
        assertThat(stat(RECEIVER, "payloads")).isEqualTo(400);
        assertThat(stat(endpoint, "resets")).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        endpoints/e | 'queueSize':'1MiB'                          | 409 | needs-replace | queueSize
        endpoints/e | 'streams':{'1':{'video':{'width':128}}}     | 409 | needs-replace | streams.1
        endpoints/e | 'streams':null                              | 409 | needs-replace | streams.1
        endpoints/e | 'source':{'pattern':'bars'}                 | 409 | needs-replace | source
        endpoints/e | 'batch':{'packets':0}                       | 400 | invalid       | batch.packets
        endpoints/e | 'destinations':{'default':null}             | 400 | invalid       | remote
        endpoints/e | 'destinations':{'b':{'remot':'a:1'}}        | 400 | unknown-field | destinations.b.remot
        endpoints/e | 'fallback':{}                               | 400 | invalid       | fallback
        receivers/r | 'listen':'127.0.0.1:9'                      | 409 | needs-replace | listen
        receivers/r | 'format':'nut'                              | 409 | needs-replace | format
        receivers/r | 'file':'/elsewhere'                         | 403 | outside-file-roots | /elsewhere
        """)
    void aPatchThatCannotBeAppliedChangesNothingAndNamesTheField(
            String resource, String patch, int status, String code, String field) throws IOException {
        String endpoint = pair(PICTURE);
        JsonObject before = api.get("/v1/" + resource).json().getJsonObject("spec");
        try (Feed feed = new Feed(endpoint, "")) {
            feed.send(1);

            api.patch("/v1/" + resource, "{'peerTimeout':'40s'," + patch + "}").refused(status, code, field);

            feed.send(1);
            feed.end().expect(200);
        }
        assertThat(api.get("/v1/" + resource).json().getJsonObject("spec")).isEqualTo(before);
        assertOutput(frames(0, 2));
    }

    @Test
    void aStreamWithoutAWriterAndASourceChangeInPlace() {
        String endpoint = connected("e", recorder("r"), PICTURE);

        api.patch(endpoint, "{'streams':{'1':{'video':{'width':32}},'2':{'audio':{}}},'source':{'pattern':'bars'}}")
                .expect(200);
        eventually().until(() -> stream("r", 2).containsKey("config"));
        api.patch(endpoint, "{'source':null}").expect(200);

        api.post(endpoint + "/payloads?stream=1", new byte[FRAME / 2]).expect(200);
        assertThat(stream("r", 1).getString("config")).contains("width=32");
    }

    @Test
    void ifNoneMatchCreatesAndNeverReplaces() throws IOException {
        for (String path : List.of("/v1/endpoints/x", "/v1/receivers/x")) {
            byte[] body = (path.contains("end") ? "{\"remote\":\"127.0.0.1:9\"}" : "{\"listen\":\"127.0.0.1:0\"}")
                    .getBytes(StandardCharsets.UTF_8);
            try (RawClient client = new RawClient(api.port())) {
                client.begin("PUT " + path, "If-None-Match: *", "Content-Length: " + body.length)
                        .write(body)
                        .reply()
                        .expect(201);
                client.begin("PUT " + path, "If-None-Match: *", "Content-Length: " + body.length)
                        .write(body)
                        .reply()
                        .refused(412, "exists", "'x'");
            }
        }
    }

    @Test
    void threeFilesThatWaitPlayOutInOrderWithoutAGap() throws IOException {
        String endpoint = connected("e", recorder("r"), PICTURE);
        List<RawRequest> files = new ArrayList<>();
        for (int file = 0; file < 3; file++) {
            files.add(RawRequest.welcomed(api, endpoint + "/stream?whenBusy=wait", 10 * FRAME)
                    .send(frames(10 * file, 10), 0, 10 * FRAME - 1));
        }
        api.post(endpoint + "/stream", frames(0, 1)).refused(409, "stream-busy", "whenBusy");

        for (int file = 2; file >= 0; file--) {
            files.get(file).send(frames(10 * file, 10), 10 * FRAME - 1, 10 * FRAME);
        }
        for (RawRequest file : files) {
            try (file) {
                file.reply().expect(200);
            }
        }

        assertThat(numbers(recorded("r"))).isEqualTo(upTo(30));
        assertThat(Recorded.steps(recorded("r"))).containsOnly(PERIOD);
    }

    @Test
    void anUploadThatIsReplacedOrEndedByAChangeIsToldAndLeavesAnEvent() throws IOException {
        int port = recorder("r");
        String endpoint = connected("e", port, PICTURE);
        try (Feed first = new Feed(endpoint, "")) {
            first.send(2);
            try (Feed second = new Feed(endpoint, "?whenBusy=replace")) {
                first.reply().refused(409, "replaced");
                awaitError("endpoints/e", "replaced");
                second.send(2);
                awaitStat(endpoint, "delivered", 4);

                api.put(endpoint, spec(port, "")).expect(200);

                second.reply().refused(409, "stopped", "replaced");
                assertThat(awaitError("endpoints/e", "stopped").getString("detail"))
                        .contains("an upload was ended");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRelayKeepsStreamsConfigurationsTimestampsAndUserData(boolean live) {
        String source = connected("e", recorder("in"), FILM);
        connected("relay", recorder("out"), "'live':" + live + ",'source':{'receiver':'in'}");

        CompletableFuture<Api.Reply> sound =
                api.begin("POST", source + "/stream?stream=2&userData=7", Samples.bytes(1, 10 * 5760));
        api.post(source + "/stream?stream=1", frames(0, 10)).expect(200);
        sound.join().expect(200);

        eventually().until(() -> recorded("out").size() == 20);
        assertThat(recorded("out"))
                .map(Recorded::content)
                .isEqualTo(recorded("in").stream().map(Recorded::content).toList());
    }

    @Test
    void aRelayLosesNothingAndKeepsItsOrderWhileItAndItsReceiverAreChanged() {
        int port = Samples.freeUdpPort();
        String in = "{'listen':'127.0.0.1:" + port + "','peerTimeout':'%ds'}";
        api.put("/v1/receivers/in", in.formatted(50)).expect(201);
        String relay = connected("relay", recorder("out"), "'source':{'receiver':'in'}");
        api.delete("/v1/receivers/in").expect(204);
        CompletableFuture<Api.Reply> upload =
                api.begin("POST", endpoint("e", port, PICTURE) + "/stream?rate=1000", frames(0, 500));

        api.put("/v1/receivers/in", in.formatted(49)).expect(201);
        for (int round = 0; !upload.isDone(); round++) {
            api.patch(relay, "{'source':{'stream':" + (round % 2 == 0 ? 1 : null) + "}}")
                    .expect(200);
        }

        upload.join().expect(200);
        assertThat(numbers(recorded("out"))).isEqualTo(upTo(500));
    }

    @Test
    void aLiveRelaySaysWhatItRefusesAndSendsTheRest() {
        String source = pair("");
        connected("relay", recorder("out"), "'live':true,'queueSize':1024,'source':{'receiver':'r'}");

        api.post(source + "/stream?payloadSize=2000&flush=false", new byte[2010])
                .expect(200);

        awaitError("endpoints/relay", "too-large");
        eventually().until(() -> Recorded.joined(recorded("out")).length == 10);
    }

    @Test
    void aRelayThatCannotSendOnFailsItsTransmittersPayloads() {
        String source = pair("");
        endpoint("relay", Samples.freeUdpPort(), "'timeout':'100ms','source':{'receiver':'r'}");

        api.post(source + "/payloads", new byte[1])
                .refused(502, "payload-failed", "the relay through endpoint relay failed");
    }

    @Test
    void aRelayThatWouldFeedItselfIsRefused() {
        int a = recorder("a");
        int b = recorder("b");
        int later = Samples.freeUdpPort();

        api.put("/v1/endpoints/x", "{'remote':'localhost:" + a + "','source':{'receiver':'a'}}")
                .refused(400, "invalid", "feed itself");
        api.put("/v1/endpoints/x", spec(a, "'source':{'receiver':'none'}")).refused(400, "invalid", "no such receiver");
        endpoint("there", b, "'source':{'receiver':'a'}");
        String back = endpoint("back", later, "'source':{'receiver':'b'}");
        api.patch(back, "{'destinations':{" + to("round", a) + "}}").refused(400, "invalid", "feed itself");
        api.put("/v1/receivers/a", "{'listen':'127.0.0.1:" + later + "'}").refused(400, "invalid", "feed itself");
    }

    @Test
    void withFallbackTheReceiverSeesNoBreakWhileTheProducerIsKilledAndRestarted() {
        String endpoint = connected("e", recorder("r"), "'live':true,'fallback':{'after':'100ms'}," + FILM);
        String producer =
                "-re -f lavfi -i testsrc2=s=64x36:r=50 -re -f lavfi -i aevalsrc=0.5:s=48000:c=stereo -pix_fmt uyvy422 -c:v rawvideo -c:a pcm_s24le -f nut "
                        + api.url(endpoint + "/stream?format=nut&whenBusy=replace");

        for (int run = 0; run < 2; run++) {
            long filled = stat(endpoint, "filled");
            eventually().until(() -> stat(endpoint, "filled") >= filled + 20);
            long real = stat(endpoint, "accepted") - stat(endpoint, "filled");
            try (Program _ = Ffmpeg.start(producer)) {
                eventually()
                        .until(
                                () -> api.stats(endpoint),
                                stats -> stats.getLong("accepted") - stats.getLong("filled") >= real + 60);
            }
        }
        long filled = stat(endpoint, "filled");
        eventually().until(() -> stat(endpoint, "filled") >= filled + 20);

        List<Recorded> video = Recorded.of(recorded("r"), 1);
        List<Recorded> audio = Recorded.of(recorded("r"), 2);
        assertThat(Recorded.steps(video)).containsOnly(PERIOD);
        for (int i = 1; i < audio.size(); i++) {
            assertThat(audio.get(i).nanos() - audio.get(i - 1).nanos())
                    .isCloseTo(audio.get(i - 1).bytes().length / 6 * 1_000_000_000L / 48_000, within(21_000L));
        }
        assertThat(video.getFirst().bytes()).as("black before the first").startsWith(128, 16, 128, 16);
        assertThat(video.getLast().bytes())
                .as("held")
                .isEqualTo(video.get(video.size() - 3).bytes())
                .isNotEqualTo(video.getFirst().bytes());
        assertThat(audio.getLast().bytes()).containsOnly(0);
        assertThat(audio).anyMatch(piece -> piece.bytes()[0] == 0x40);
        assertThat(stream("r", 1).getInteger("missing")).isZero();
    }
}
