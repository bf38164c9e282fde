package dev.efatx.sim;

import static dev.efatx.sim.World.MILLIS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.api.SendOptions;
import dev.efatx.core.FileRoots;
import dev.efatx.sim.Transmitter.Sent;
import dev.efatx.sim.World.Weather;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.input.Upload;
import dev.efatx.tx.path.State;
import dev.efatx.tx.queue.Result;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The promises that are about time, which only a virtual clock can check exactly. */
class TimingTest {
    private static final int BUFFER = 32 * 1024;

    private Scene scene = new Scene(0, JsonObject.of("bufferSize", BUFFER));

    @AfterEach
    void finish() {
        scene.finish();
    }

    @ParameterizedTest
    @ValueSource(ints = {99, 100, 101, 200, 1000})
    void lingerDoesNotCountTowardsTheTimeout(int lingerMillis) {
        Transmitter transmitter = scene.connected(
                JsonObject.of("timeout", "100ms", "batch", JsonObject.of("linger", lingerMillis + "ms")));
        scene.world.weather = new Weather(2 * MILLIS, 0, 0, 0, 0);
        Result result = outcome(transmitter.send(100, false));
        assertThat(result.cause()).isNull();
        assertThat(result.latency().toMillis()).isBetween((long) lingerMillis, lingerMillis + 10L);
    }

    @Test
    void aSlowSinkThatKeepsWritingTimesNothingOut() {
        Transmitter transmitter = scene.connected(JsonObject.of("timeout", "100ms"));
        scene.writeNanos = 80 * MILLIS;
        List<Sent> sent =
                Stream.generate(() -> transmitter.send(10_000, true)).limit(20).toList();
        assertThat(outcome(sent.getLast()).latency()).isGreaterThan(Duration.ofMillis(1600));
        assertThat(sent).allMatch(Sent::isDelivered);
    }

    @Test
    void aPayloadThatTimesOutBeforeItHasBegunFailsAlone() {
        Transmitter hog = scene.connected(new JsonObject());
        Transmitter impatient = scene.connected(JsonObject.of("timeout", "100ms"));
        scene.sinkStuckUntil = scene.world.now() + 1000 * MILLIS;
        hog.send(BUFFER, true);
        scene.world.run(Duration.ofMillis(50));
        Result result = outcome(impatient.send(100, true));
        assertThat(result.cause()).isEqualTo("timeout");
        assertThat(result.latency().toMillis()).isBetween(100L, 110L);
        scene.awaitOutcomes(Scene.LIMIT);
        assertThat(outcome(impatient.send(100, true)).cause()).isNull();
        assertThat(scene.stats(impatient).getLong("resets")).isZero();
    }

    @Test
    void aFrozenReceiverIsNoticedAfterThePeerTimeoutAndFoundAgain() {
        Transmitter transmitter = scene.connected(new JsonObject());
        scene.receiverHost().freeze(20_000 * MILLIS);
        long frozenAt = scene.world.now();
        Result result = outcome(transmitter.send(100, true));
        assertThat(result.cause()).isEqualTo("connection-lost");
        assertThat(result.latency().toMillis()).isBetween(1990L, 3000L);

        scene.world.run(Duration.ofNanos(frozenAt + 20_000 * MILLIS - scene.world.now()));
        assertThat(outcome(transmitter.send(100, true)).latency()).isLessThan(Duration.ofSeconds(1));
        assertThat(transmitter.sent.getLast().isDelivered()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 300, 2500, 11_700, 60_000})
    void sendingResumesWithinTwoSecondsOfARestartHoweverLongTheOutage(int millis) {
        Transmitter transmitter = scene.connected(new JsonObject());
        scene.receiverHost().unplug();
        scene.stopReceiver();
        scene.world.run(Duration.ofMillis(millis));
        scene.startReceiver();
        long readyAt = scene.world.now();
        while (outcome(transmitter.send(100, true)).cause() != null) {
            assertThat(transmitter.sent).hasSize(1);
        }
        assertThat(scene.world.now() - readyAt).isLessThan(2000 * MILLIS);
    }

    @Test
    void aDeadTransmittersCreditGoesToTheOthers() {
        Transmitter dead = scene.connected(new JsonObject());
        Transmitter alive = scene.connected(new JsonObject());
        dead.host.unplug();
        scene.await(dead.delete());
        Result result = outcome(alive.send(BUFFER, true));
        assertThat(result.cause()).isNull();
        assertThat(result.latency()).isLessThan(Duration.ofSeconds(3));
    }

    @Test
    void aBusyTransmitterDoesNotStarveOneThatNeedsTheWholeBuffer() {
        Transmitter busy = scene.connected(new JsonObject());
        Transmitter large = scene.connected(new JsonObject());
        scene.writeNanos = MILLIS;
        Sent last =
                Stream.generate(() -> busy.send(1000, true)).limit(500).toList().getLast();
        scene.world.run(Duration.ofMillis(20));
        assertThat(outcome(large.send(BUFFER, true)).latency()).isLessThan(Duration.ofMillis(100));
        assertThat(last.upload().outcome().isComplete()).isFalse();
    }

    /** The sink frees small payloads one by one, so grants are on their way while the large one asks for its own. */
    @ParameterizedTest
    @ValueSource(ints = {11_000, 14_000, 16_000, 20_000, BUFFER})
    void aRequestForCreditThatCrossesGrantsIsMetWithinAFewRoundTrips(int size) {
        Transmitter transmitter = scene.connected(new JsonObject());
        scene.writeNanos = 300 * World.MICROS;
        scene.world.weather = new Weather(2 * MILLIS, 0, 0, 0, 0);
        for (int small = 0; small < 40; small++) {
            transmitter.send(700, true);
        }
        assertThat(outcome(transmitter.send(size, true)).latency()).isLessThan(Duration.ofMillis(60));
    }

    /** An odd seed gives a fabric without a wait descriptor, which has to be polled every 5 ms. */
    @ParameterizedTest
    @CsvSource({"0, 10", "1, 220"})
    void anIdleConnectionStaysUpOnAFewTurnsASecond(long seed, int turnsASecond) {
        scene.finish();
        scene = new Scene(seed, JsonObject.of("bufferSize", BUFFER));
        Transmitter transmitter = scene.connected(new JsonObject());
        outcome(transmitter.send(BUFFER, true));
        scene.world.run(Duration.ofSeconds(3));
        long transmitting = transmitter.host.turns();
        long receiving = scene.receiverHost().turns();
        scene.world.run(Duration.ofSeconds(20));
        assertThat((transmitter.host.turns() - transmitting) / 20).isLessThan(turnsASecond);
        assertThat((scene.receiverHost().turns() - receiving) / 20).isLessThan(turnsASecond);
        assertThat(transmitter.handle().state()).isEqualTo(State.CONNECTED);
        assertThat(scene.errors).isEmpty();
    }

    /** Pieces of 20 ms of audio come for a minute, at a given interval. */
    @ParameterizedTest
    @CsvSource({"20, true, 0", "22, true, 1", "22, false, 0"})
    void pacedInputThatFallsBehindIsReportedOnce(int intervalMillis, boolean paced, int expected) {
        scene.discardsPayloads = true;
        EndpointHandle endpoint = scene.await(scene.endpoints()
                .put(
                        "audio",
                        Scene.spec(
                                JsonObject.of("streams", JsonObject.of("2", JsonObject.of("audio", new JsonObject())))),
                        FileRoots.ANYWHERE,
                        true));
        Upload upload = endpoint.writer().stream(null, new Upload.Pacing(null, paced), SendOptions.DEFAULT);

        for (int millis = 0; millis < 60_000; millis += intervalMillis) {
            upload.write(Buffer.buffer(new byte[5760]));
            scene.world.run(Duration.ofMillis(intervalMillis));
        }
        upload.end();

        assertThat(scene.await(upload.result()).failed()).isZero();
        assertThat(scene.errors).hasSize(expected).allMatch(error -> error.startsWith("off-rate: stream 2 "));
    }

    private Result outcome(Sent sent) {
        return scene.await(sent.upload().outcome());
    }
}
