package dev.efatx.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.efatx.api.SendOptions;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.ReceiverSpec;
import dev.efatx.core.Cidr;
import dev.efatx.core.FileRoots;
import dev.efatx.core.MemoryBudget;
import dev.efatx.core.Rate;
import dev.efatx.rx.Receivers;
import dev.efatx.testing.Ffmpeg;
import dev.efatx.testing.Samples;
import dev.efatx.testing.Settings;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.Endpoints;
import dev.efatx.tx.input.Upload;
import dev.efatx.tx.input.UploadStats;
import dev.efatx.tx.input.Writer;
import dev.efatx.tx.queue.Result;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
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
class ChannelTest {
    private static final int QUEUE = 16 * 1024;
    private static final int FRAME = 1024;
    private static final JsonObject STREAMS = new JsonObject(
            "{'1':{'video':{'width':32,'height':16,'depth':8,'rate':'59.94'}},'2':{'audio':{'order':'M'}},'3':{'ancillary':{}}}"
                    .replace('\'', '"'));

    /** A receiver's process, which may be killed and started again. */
    private final class Remote {
        final String name;
        final String address;
        final Map<Integer, Long> writtenAt = new HashMap<>();
        final Map<Integer, Buffer> written = new HashMap<>();
        SimulatedHost host;
        Receivers receivers;

        Remote(int index) {
            name = "d" + index;
            address = "127.0.0.1:" + (2001 + index);
            start();
        }

        void start() {
            SimulatedHost own = scene.newHost();
            host = own;
            receivers = new Receivers(List.of(own), scene.events, Cidr.ANYWHERE, new MemoryBudget(Long.MAX_VALUE));
            scene.await(receivers.put(
                    "r",
                    ReceiverSpec.read(JsonObject.of(
                            "listen", address, "provider", "tcp", "bufferSize", 2 * queue, "peerTimeout", "400ms")),
                    Receivers.Target.to(() -> new SimulatedOutput(
                            write -> scene.world.at(scene.world.now() + 20 * World.MICROS, write), payload -> {
                                if (!own.isUnplugged()) {
                                    written.put(ByteBuffer.wrap(payload).getInt(), Buffer.buffer(payload));
                                    writtenAt.putIfAbsent(
                                            ByteBuffer.wrap(payload).getInt(), scene.world.now());
                                }
                                return !own.isUnplugged();
                            }))));
        }

        void kill() {
            host.unplug();
            receivers.delete("r");
        }

        JsonObject stream(int id) {
            return scene.await(receivers.get("r").view())
                    .getJsonObject("streams")
                    .getJsonObject("" + id);
        }
    }

    private int queue = QUEUE;
    private Scene scene;
    private List<Remote> remotes;
    private Endpoints endpoints;
    private EndpointHandle endpoint;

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

    @Test
    void smallPartsThatAreWrittenInARowEachHaveTheirOwnTrueOutcome() {
        Set<String> verdicts = new TreeSet<>();
        SimulationTest.forEachSeed(seed -> {
            queue = QUEUE << (3 * (seed / 2 % 3));
            open(seed, 3, JsonObject.of("timeout", "500ms", "streams", null, "packetSize", 512));
            SplittableRandom random = scene.world.random;
            Writer writer = endpoint.writer();
            String ids = scene.await(
                            writer.send(payload(-1, 4), SendOptions.DEFAULT).accepted())
                    .replaceFirst("0$", "");
            List<Buffer> accepted = new ArrayList<>();
            List<Upload> wholes = new ArrayList<>();
            for (int step = 0, number = 0; step < 20; step++) {
                Upload whole = writer.parts();
                int size = 4;
                for (int count = random.nextInt(120); count > 0; count--) {
                    size = random.nextInt(8) > 0 ? size : 4 + random.nextInt(random.nextInt(4) > 0 ? 200 : 5000);
                    Buffer part = Buffer.buffer(Samples.bytes(number, size)).setInt(0, number++);
                    writer.append(whole, part).onSuccess(_ -> accepted.add(part));
                }
                whole.end();
                wholes.add(whole);
                writer.flush();
                scene.world.run(Duration.ofNanos(random.nextLong(World.MILLIS)));
                disturb(random);
                scene.world.run(Duration.ofMillis(random.nextInt(3) * random.nextLong(100)));
            }
            scene.await("every outcome", () -> wholes.getLast().result().isComplete(), Scene.LIMIT);

            List<Result> delivered = new ArrayList<>();
            for (int i = 0; i < accepted.size(); i++) {
                Buffer part = accepted.get(i);
                Result result = scene.await(endpoint.outcome(ids + (i + 1), Duration.ZERO, Future.succeededFuture()))
                        .orElseThrow();
                assertThat(result.bytes()).isEqualTo(part.length());
                verdicts.addAll(result.destinations().values());
                result.destinations().forEach((name, verdict) -> {
                    if (verdict.equals("delivered")) {
                        assertThat(remotes.get(name.charAt(1) - '0').written.get(part.getInt(0)))
                                .isEqualTo(part);
                    }
                });
                if (result.cause() == null) {
                    assertThat(result.destinations()).containsValue("delivered");
                    delivered.add(result);
                }
            }
            List<UploadStats> ends =
                    wholes.stream().map(whole -> whole.result().result()).toList();
            assertThat(ends.stream().mapToLong(UploadStats::payloads).sum())
                    .isEqualTo(accepted.size())
                    .isEqualTo(accepted() - 1);
            assertThat(ends.stream().mapToLong(UploadStats::delivered).sum()).isEqualTo(delivered.size());
            assertThat(ends.stream().mapToLong(UploadStats::bytes).sum())
                    .isEqualTo(delivered.stream().mapToLong(Result::bytes).sum());
            patch(new JsonObject().put("live", false).put("require", "all"));
            scene.world.run(Duration.ofSeconds(5));
            assertThat(view().getLong("queuedBytes")).isZero();
            assertThat(writer.isFull()).isFalse();
            scene.await(writer.send(payload(-2, queue), SendOptions.DEFAULT).accepted());
            close();
        });
        assertThat(verdicts).containsExactly("delivered", "failed", "pending");
    }

    @Test
    void slowBackupsDoNotHoldTheQueueWithRunsOfSmallParts() {
        queue = 1 << 20;
        open(0, 4, JsonObject.of("streams", null, "require", "any", "live", true, "peerTimeout", "10s"));
        IntStream.range(1, 4).forEach(backup -> remotes.get(backup).host.nanosPerByte = 1700L * backup);
        Writer writer = endpoint.writer();
        Upload whole = writer.parts();

        for (int burst = 0; burst < 200; burst++) {
            IntStream.range(0, 64).forEach(number -> writer.append(whole, payload(number, 1000)));
            scene.world.run(Duration.ofMillis(3));
        }
        whole.end();

        assertThat(scene.await(whole.result()).delivered()).isEqualTo(12_800);
        close();
    }

    @Test
    void smallPartsGoThroughWhatLittleRoomAPacedUploadLeaves() {
        queue = 1 << 20;
        open(0, 1, JsonObject.of("streams", null, "timeout", "2s"));
        Upload paced =
                endpoint.writer().stream(330 * 1024, new Upload.Pacing(Rate.of(1, 5), true), SendOptions.DEFAULT);
        paced.write(Buffer.buffer(new byte[6 * 330 * 1024]));
        paced.end();
        scene.world.run(Duration.ofMillis(100));
        Writer writer = endpoint.writer();
        Upload whole = writer.parts();

        IntStream.range(0, 600).forEach(number -> writer.append(whole, payload(number, 100)));
        whole.end();

        assertThat(scene.await(whole.result()).delivered()).isEqualTo(600);
        assertThat(scene.await(paced.result()).delivered()).isEqualTo(6);
        close();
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

    private void disturb(SplittableRandom random) {
        Remote victim = remotes.get(random.nextInt(remotes.size()));
        Set<String> present = endpoint.spec().destinations().keySet();
        switch (random.nextInt(12)) {
            case 0 -> {
                victim.kill();
                scene.world.run(Duration.ofMillis(random.nextInt(300)));
                victim.start();
            }
            case 1 -> victim.host.freeze(random.nextLong(800 * World.MILLIS));
            case 2, 3, 4 ->
                patch(JsonObject.of(
                        "destinations",
                        JsonObject.of(
                                victim.name,
                                present.contains(victim.name) && present.size() > 1
                                        ? null
                                        : JsonObject.of("remote", victim.address))));
            case 5 ->
                patch(JsonObject.of(
                        "destinations",
                        JsonObject.of(
                                victim.name,
                                JsonObject.of("remote", victim.address, "packetSize", 1500 + random.nextInt(2000)))));
            case 6, 7 -> patch(JsonObject.of("require", random.nextBoolean() ? "all" : "any"));
            case 8 -> {
                boolean live = random.nextBoolean();
                patch(JsonObject.of(
                        "live",
                        live,
                        "fallback",
                        live
                                        && random.nextBoolean()
                                        && !endpoint.spec().streams().isEmpty()
                                ? JsonObject.of("after", "20ms")
                                : null));
            }
            case 9 ->
                patch(JsonObject.of(
                        "batch",
                        JsonObject.of("packets", 1 + random.nextInt(16), "linger", random.nextInt(20) + "ms")));
            case 10 -> patch(JsonObject.of("checksum", random.nextBoolean()));
            default -> endpoint.reset();
        }
    }

    private void open(long seed, int count, JsonObject fields) {
        scene = new Scene(seed, new JsonObject());
        remotes = IntStream.range(0, count).mapToObj(Remote::new).toList();
        JsonObject destinations = new JsonObject();
        remotes.forEach(remote -> destinations.put(remote.name, JsonObject.of("remote", remote.address)));
        endpoints = scene.endpoints();
        endpoint = scene.await(endpoints.put(
                "e",
                EndpointSpec.read(JsonObject.of(
                                "destinations",
                                destinations,
                                "provider",
                                "tcp",
                                "queueSize",
                                queue,
                                "peerTimeout",
                                "400ms",
                                "streams",
                                STREAMS)
                        .mergeIn(fields)),
                FileRoots.ANYWHERE,
                true));
        scene.world.run(Duration.ofMillis(90));
    }

    private void patch(JsonObject patch) {
        scene.await(endpoints.change("e", endpoint.spec().patched(patch), FileRoots.ANYWHERE));
    }

    private long accepted() {
        return view().getJsonObject("stats").getLong("accepted");
    }

    private long filled() {
        return view().getJsonObject("stats").getLong("filled");
    }

    private JsonObject view() {
        return scene.await(endpoint.view());
    }

    private static Buffer payload(int number, int size) {
        return Buffer.buffer(new byte[size]).setInt(0, number);
    }

    private void close() {
        remotes.forEach(remote -> scene.await(remote.receivers.delete("r")));
        scene.finish();
    }
}
