package dev.efatx.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.efatx.api.SendOptions;
import dev.efatx.config.EndpointSpec;
import dev.efatx.core.FileRoots;
import dev.efatx.testing.Ffmpeg;
import dev.efatx.testing.Settings;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.Endpoints;
import dev.efatx.tx.input.Upload;
import dev.efatx.tx.input.Writer;
import dev.efatx.tx.queue.Result;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Destinations, patches and fallback under seeded faults, and a channel's promises about time. */
class ChannelTest extends ChannelFixture {
    @Test
    void eachPayloadHasOneTrueOutcomeInOrderWhateverIsChangedOrFails() {
        Set<String> verdicts = new TreeSet<>();
        SimulationTest.forEachSeed(seed -> {
            open(seed, 4, JsonObject.of("timeout", "500ms"));
            SplittableRandom random = scene.world.random;
            Writer writer = endpoint.writer();
            List<Upload> sent = new ArrayList<>();
            List<Result> outcomes = new ArrayList<>();
            for (int step = 0; step < 40; step++) {
                for (int count = random.nextInt(8); count > 0; count--) {
                    boolean frame = random.nextBoolean();
                    sent.add(writer.send(
                            payload(sent.size(), frame ? FRAME : 4 + 4 * random.nextInt(1500)),
                            SendOptions.DEFAULT.withStream(frame ? 1 : 3).withFlush(random.nextInt(3) > 0)));
                    sent.getLast().outcome().onSuccess(outcomes::add);
                }
                scene.world.run(Duration.ofNanos(random.nextLong(2 * World.MILLIS)));
                disturb(random);
                scene.world.run(Duration.ofMillis(random.nextInt(3) * random.nextLong(100)));
                assertThat(view().getLong("queuedBytes")).isLessThanOrEqualTo(QUEUE);
            }
            scene.await(
                    "every outcome",
                    () -> sent.stream().allMatch(upload -> upload.result().isComplete()),
                    Scene.LIMIT);

            assertThat(outcomes)
                    .map(Result::id)
                    .isEqualTo(sent.stream()
                            .map(Upload::accepted)
                            .filter(Future::succeeded)
                            .map(Future::result)
                            .toList());
            for (int number = 0; number < sent.size(); number++) {
                Result result = sent.get(number).outcome().result();
                Map<String, String> each = result == null ? Map.of() : result.destinations();
                verdicts.addAll(each.values());
                assertThat(result == null || result.cause() != null || each.containsValue("delivered"))
                        .isTrue();
                for (Map.Entry<String, String> verdict : each.entrySet()) {
                    if (verdict.getValue().equals("delivered")) {
                        assertThat(remotes.get(verdict.getKey().charAt(1) - '0').writtenAt)
                                .containsKey(number);
                    }
                }
            }
            patch(new JsonObject().putNull("fallback").put("live", false).put("require", "all"));
            scene.world.run(Duration.ofSeconds(5));
            assertThat(scene.await(writer.send(payload(-2, QUEUE), SendOptions.DEFAULT.withStream(3))
                                    .outcome())
                            .cause())
                    .as("the whole queue is free again")
                    .isNull();
            view().getJsonObject("destinations")
                    .forEach(each -> assertThat(((JsonObject) each.getValue())
                                    .getJsonObject("stats")
                                    .getLong("pending"))
                            .isZero());
            close();
        });
        assertThat(verdicts).containsExactly("delivered", "failed", "pending");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theBackupGetsEveryFrameOnTimeWhileMainIsFrozenKilledAndRestarted(boolean live) {
        open(0, 2, JsonObject.of("live", live, "require", "any"));
        Upload upload =
                endpoint.writer().stream(null, new Upload.Pacing(null, true), SendOptions.DEFAULT.withStream(1));
        IntStream.range(0, 600).forEach(number -> upload.write(payload(number, FRAME)));
        upload.end();
        Remote main = remotes.getFirst();

        scene.world.run(Duration.ofSeconds(1));
        main.host.freeze(300 * World.MILLIS);
        scene.world.run(Duration.ofSeconds(1));
        main.host.freeze(2000 * World.MILLIS);
        scene.world.run(Duration.ofSeconds(3));
        main.kill();
        scene.world.run(Duration.ofSeconds(2));
        main.writtenAt.clear();
        main.start();

        assertThat(scene.await(upload.result()).delivered()).isEqualTo(600);
        scene.world.run(Duration.ofMillis(10));
        Map<Integer, Long> backup = remotes.getLast().writtenAt;
        assertThat(backup)
                .hasSize(600)
                .allSatisfy((number, at) ->
                        assertThat(at - backup.get(0)).isCloseTo(number * 16_683_333L, within(2 * World.MILLIS)));
        assertThat(main.writtenAt)
                .hasSizeGreaterThan(100)
                .allSatisfy((number, at) -> assertThat(at).isCloseTo(backup.get(number), within(10 * World.MILLIS)));
        close();
    }

    @Test
    void addingADestinationThatIsDownCostsTheOtherNothing() {
        open(0, 1, JsonObject.of("live", true));
        Upload upload =
                endpoint.writer().stream(null, new Upload.Pacing(null, true), SendOptions.DEFAULT.withStream(1));
        IntStream.range(0, 300).forEach(number -> upload.write(payload(number, FRAME)));
        upload.end();
        scene.world.run(Duration.ofSeconds(1));

        patch(Settings.of("destinations: {down: {remote: '127.0.0.1:9'}}"));

        scene.await(upload.result());
        scene.world.run(Duration.ofMillis(10));
        assertThat(remotes.getFirst().writtenAt).hasSize(300);
        close();
    }

    @Test
    void anUploadThatGivesUpWaitingLeavesTheLineAndSendsNothing() {
        open(0, 1, JsonObject.of("source", JsonObject.of("pattern", "bars", "stream", 1)));
        Upload upload = endpoint.writer().stream(
                null,
                new Upload.Pacing(null, true),
                SendOptions.DEFAULT.withStream(1).withWhenBusy("wait"));
        upload.write(payload(1, FRAME));
        scene.world.run(Duration.ofMillis(100));

        upload.breakOff();

        assertThat(scene.await(upload.result()).payloads()).isZero();
        close();
    }

    @Test
    void anUnbrokenHourOfPictureAndSoundShowsNoGap() {
        open(
                0,
                1,
                JsonObject.of(
                        "live",
                        true,
                        "source",
                        JsonObject.of("pattern", "bars"),
                        "streams",
                        JsonObject.of(
                                "1",
                                JsonObject.of("video", JsonObject.of("width", 2, "height", 1, "rate", "59.94")),
                                "2",
                                STREAMS.getValue("2"))));

        scene.world.run(Duration.ofHours(1));

        assertThat(remotes.getFirst().stream(1).getMap())
                .containsEntry("gaps", 0L)
                .containsEntry("missing", 0L)
                .containsEntry("rate", 59.94)
                .containsEntry("idle", false);
        assertThat(remotes.getFirst().stream(1).getLong("payloads")).isGreaterThan(215_780);
        assertThat(remotes.getFirst().stream(2).getMap())
                .containsEntry("gaps", 0L)
                .containsEntry("rate", 50.0);
        assertThat(remotes.getFirst().stream(2).getLong("delayMicros")).isBetween(0L, 2000L);
        assertThat(scene.errors).isEmpty();
        close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPauseIsOneDiscontinuityUnlessFallbackFillsIt(boolean fallback) {
        open(0, 1, JsonObject.of("live", true, "fallback", fallback ? new JsonObject() : null));
        List<Upload> uploads = IntStream.of(1, 2)
                .mapToObj(id -> endpoint.writer().stream(
                        null, new Upload.Pacing(null, true), SendOptions.DEFAULT.withStream(id)))
                .toList();

        for (int burst = 0; burst < 2; burst++) {
            IntStream.range(0, 120).forEach(number -> uploads.getFirst().write(payload(number, FRAME)));
            uploads.getLast().write(payload(0, 100 * 2880));
            scene.world.run(Duration.ofMillis(burst == 0 ? 6000 : 1500));
        }

        assertThat(view().getJsonObject("stats").getLong("discontinuities")).isEqualTo(fallback ? 0 : 1);
        for (int id : List.of(1, 2)) {
            assertThat(remotes.getFirst().stream(id).getLong("gaps")).isEqualTo(fallback ? 0 : 1);
            assertThat(remotes.getFirst().stream(id).getLong("delayMicros")).isBetween(0L, 2000L);
        }
        close();
    }

    @Test
    void aChangeOfTheFallbackWhileItFillsLeavesNoGap() {
        open(0, 1, JsonObject.of("live", true, "fallback", new JsonObject()));
        scene.world.run(Duration.ofSeconds(1));

        for (JsonObject change : List.of(JsonObject.of("after", "301ms"), JsonObject.of("video", "bars"))) {
            patch(JsonObject.of("fallback", change));
            scene.world.run(Duration.ofSeconds(1));
        }

        for (int id : List.of(1, 2)) {
            assertThat(remotes.getFirst().stream(id).getLong("payloads")).isGreaterThan(100);
            assertThat(remotes.getFirst().stream(id).getLong("missing")).isZero();
        }
        close();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3, 6, 9, 12, 15, 18})
    void aFilmThatTakesOverFromTheFallbackHasNoFillWithinIt(int phaseMillis) {
        byte[] film = Ffmpeg.bytes("-f lavfi -i testsrc2=s=64x36:r=30000/1001:d=2 -f lavfi -i sine=r=48000:d=2"
                + " -pix_fmt uyvy422 -c:v rawvideo -ac 2 -c:a pcm_s24le -f nut -");
        JsonObject video = JsonObject.of("width", 64, "height", 36, "depth", 8, "rate", "30000/1001");
        JsonObject streams =
                JsonObject.of("1", JsonObject.of("video", video), "2", JsonObject.of("audio", new JsonObject()));
        open(0, 1, JsonObject.of("live", true, "fallback", new JsonObject(), "streams", streams, "queueSize", "1MiB"));
        scene.world.run(Duration.ofMillis(1000 + phaseMillis));

        endpoint.writer().stream(null, new Upload.Pacing(null, true), SendOptions.DEFAULT.withFormat("nut"))
                .write(Buffer.buffer(film));
        for (int millis = 0; millis < 1000 && accepted() == filled(); millis++) {
            scene.world.run(Duration.ofMillis(1));
        }
        long filled = filled();
        scene.world.run(Duration.ofSeconds(1));

        assertThat(filled()).isEqualTo(filled);
        close();
    }

    @Test
    void anOutageKeepsItsDiagnosisWhileNobodyAnswers() {
        open(0, 1, new JsonObject());

        remotes.getFirst().host.freeze(20_000 * World.MILLIS);
        scene.world.run(Duration.ofSeconds(15));

        assertThat(view().getJsonObject("lastError").getMap())
                .containsEntry("code", "no-answer")
                .containsEntry("blame", "receiver");
        scene.world.run(Duration.ofSeconds(10));
        close();
    }

    @Test
    void dropsAreReportedAtABoundedRateAndHealthFollowsTheLastThirtySeconds() {
        open(0, 1, JsonObject.of("live", true, "peerTimeout", "60s", "timeout", "60s"));
        Upload upload =
                endpoint.writer().stream(null, new Upload.Pacing(null, true), SendOptions.DEFAULT.withStream(1));
        IntStream.range(0, 3000).forEach(number -> upload.write(payload(number, FRAME)));
        scene.world.run(Duration.ofSeconds(1));
        assertThat(view().getString("health")).isEqualTo("ok");

        remotes.getFirst().host.freeze(12_000 * World.MILLIS);
        scene.world.run(Duration.ofSeconds(11));

        assertThat(view().getMap()).containsEntry("state", "connected").containsEntry("health", "failing");
        assertThat(view().getString("healthReason")).contains("every recent payload has failed: dropped");
        assertThat(scene.errors)
                .hasSize(3)
                .allMatch(error -> error.matches(
                        "dropped: \\d+ payloads? w\\w+ dropped, because the queue was full \\[receiver]"));
        scene.world.run(Duration.ofSeconds(25));
        assertThat(view().getString("health")).isEqualTo("degraded");
        scene.world.run(Duration.ofSeconds(10));
        assertThat(view().getString("health")).isEqualTo("ok");
        assertThat(scene.await(endpoint.stop()).getString("health")).isEqualTo("stopped");
        close();
    }

    @Test
    void payloadsThatAreLateBecauseTheyCameAllAtOnceBlameTheProducer() {
        open(0, 1, JsonObject.of("deadline", "10us"));

        assertThat(scene.await(endpoint.writer()
                                .send(payload(0, 4096), SendOptions.DEFAULT.withStream(3))
                                .outcome())
                        .late())
                .isTrue();

        scene.world.run(Duration.ofMillis(1));
        assertThat(view().getJsonObject("lastError").getMap())
                .containsEntry("code", "late")
                .containsEntry("blame", "producer");
        assertThat(view().getString("health")).isEqualTo("degraded");
        close();
    }

    @Test
    void deviceAnyTakesTheAdapterWithTheFewestDestinationsAndKeepsIt() {
        open(0, 1, new JsonObject());
        SimulatedHost host = scene.newHost();
        host.adapters = List.of("a", "b", "c");
        Endpoints spread = Scene.endpoints(host, scene.events);
        String destinations = "provider: efa, device: any, destinations: {x: {remote: 'h:1'}, y: {remote: 'h:2'%s}}";

        EndpointHandle first = scene.await(spread.put(
                "first", EndpointSpec.read(Settings.of(destinations, ", device: a")), FileRoots.ANYWHERE, false));
        EndpointHandle second = scene.await(
                spread.put("second", EndpointSpec.read(Settings.of(destinations, "")), FileRoots.ANYWHERE, false));
        scene.await(spread.change(
                "second",
                second.spec().patched(Settings.of("destinations: {z: {remote: 'h:3'}}")),
                FileRoots.ANYWHERE));

        assertThat(devices(first)).containsExactly("b", "a");
        assertThat(devices(second)).containsExactly("c", "a", "b");
        List.of("first", "second").forEach(name -> scene.await(spread.delete(name, "over")));
        close();
    }

    private List<String> devices(EndpointHandle handle) {
        return scene.await(handle.view()).getJsonObject("destinations").stream()
                .map(each -> ((JsonObject) each.getValue()).getString("device"))
                .toList();
    }
}
