package dev.efatx.sim;

import static dev.efatx.sim.World.MICROS;
import static dev.efatx.sim.World.MILLIS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.sim.Transmitter.Sent;
import dev.efatx.sim.World.Weather;
import dev.efatx.tx.path.State;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;

/**
 * Both state machines under seeded faults. {@code -Defatx.sim.seeds=N} runs more seeds, and {@code
 * -Defatx.sim.first=N} starts at one that failed.
 */
class SimulationTest {
    private static final long FIRST = Long.getLong("efatx.sim.first", 0);
    private static final int SEEDS = Integer.getInteger("efatx.sim.seeds", 60);
    private static final int BUFFER = 32 * 1024;

    @Test
    void underEveryFaultThePromisesHoldAndSendingResumesWhenFaultsStop() {
        Set<String> causes = new TreeSet<>();
        forEachSeed(seed -> {
            Scene scene = storm(seed);
            scene.transmitters.forEach(transmitter -> causes.addAll(
                    scene.stats(transmitter).getJsonObject("failedByCause").fieldNames()));
            scene.finish();
        });
        if (SEEDS >= 60) {
            assertThat(causes)
                    .as("the failures that the storms brought about")
                    .contains("checksum", "connection-lost", "sink", "stopped", "timeout");
        }
    }

    @Test
    void lostLateAndRepeatedDatagramsAndPacketsInAnyOrderFailNothing() {
        forEachSeed(seed -> {
            Scene scene = new Scene(seed, JsonObject.of("bufferSize", BUFFER, "peerTimeout", "60s"));
            SplittableRandom random = scene.world.random;
            for (int count = 1 + random.nextInt(4); count > 0; count--) {
                scene.connected(settings(random).put("peerTimeout", "60s").put("timeout", "60s"));
            }
            scene.writeNanos = random.nextLong(MILLIS);
            scene.world.weather = new Weather(
                    random.nextLong(2 * MILLIS),
                    random.nextLong(2) * random.nextLong(5 * MILLIS),
                    random.nextInt(3) * 0.1,
                    random.nextInt(2) * 0.2,
                    0);
            for (int burst = 0; burst < 5; burst++) {
                scene.transmitters.forEach(transmitter -> burst(transmitter, random));
                scene.world.run(Duration.ofMillis(random.nextInt(8) == 0 ? 1200 : random.nextInt(30)));
            }
            scene.awaitOutcomes(Scene.LIMIT);
            assertThat(scene.errors).isEmpty();
            scene.transmitters.forEach(
                    transmitter -> assertThat(transmitter.sent).allMatch(Sent::isDelivered));
            scene.finish();
        });
    }

    @Test
    void theSameSeedGivesTheSameRun() {
        Scene first = storm(1);
        Scene second = storm(1);
        assertThat(second.errors).isNotEmpty().isEqualTo(first.errors);
        assertThat(second.world.now()).isEqualTo(first.world.now());
        first.finish();
        second.finish();
    }

    static void forEachSeed(LongConsumer run) {
        for (long seed = FIRST; seed < FIRST + SEEDS; seed++) {
            try {
                run.accept(seed);
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("with -Defatx.sim.first=" + seed + ": " + e.getMessage(), e);
            }
        }
    }

    private static Scene storm(long seed) {
        Scene scene = new Scene(seed, JsonObject.of("bufferSize", BUFFER, "peerTimeout", "400ms"));
        World world = scene.world;
        SplittableRandom random = world.random;
        for (int count = 1 + random.nextInt(3); count > 0; count--) {
            scene.transmitter(settings(random));
        }
        for (int step = 0; step < 20; step++) {
            world.weather = new Weather(
                    50 * MICROS,
                    random.nextLong(3 * MILLIS),
                    random.nextDouble(0.3),
                    random.nextDouble(0.2),
                    random.nextInt(3) == 0 ? 0.02 : 0);
            scene.running().forEach(transmitter -> burst(transmitter, random));
            world.run(Duration.ofNanos(random.nextLong(20 * MILLIS)));
            disturb(scene);
            world.run(Duration.ofMillis(random.nextInt(200)));
        }
        world.weather = Weather.CALM;
        recover(scene);
        return scene;
    }

    private static void disturb(Scene scene) {
        World world = scene.world;
        SplittableRandom random = world.random;
        Transmitter victim = scene.running().get(random.nextInt(scene.running().size()));
        Duration aWhile = Duration.ofMillis(random.nextInt(800));
        switch (random.nextInt(20)) {
            case 0, 1 -> {
                scene.receiverHost().unplug();
                scene.stopReceiver();
                world.run(aWhile.dividedBy(1 + random.nextInt(100)));
                scene.startReceiver();
            }
            case 2 -> {
                scene.await(scene.stopReceiver());
                scene.startReceiver();
            }
            case 3 -> {
                victim.host.unplug();
                scene.await(victim.delete());
                scene.transmitter(settings(random));
            }
            case 4 -> victim.handle().reset();
            case 5 -> {
                scene.await(victim.handle().stop());
                scene.await(victim.handle().start());
            }
            case 6 -> scene.await(victim.put());
            case 7 -> scene.receiverHost().freeze(aWhile.toNanos());
            case 8 -> victim.host.freeze(aWhile.toNanos());
            case 9 -> scene.sinkStuckUntil = world.now() + 2 * aWhile.toNanos();
            case 10 -> {
                scene.diskIsFull = true;
                world.run(aWhile.dividedBy(10));
                scene.diskIsFull = false;
            }
            case 11 -> {
                world.weather = Weather.PARTITION;
                world.run(aWhile);
            }
            case 12 -> world.weather = new Weather(MILLIS, 300 * MILLIS, 0, 0.5, 0);
            default -> victim.handle().flush();
        }
    }

    /** After the last fault has run its course, all are connected, and each can have the whole buffer in turn. */
    private static void recover(Scene scene) {
        scene.awaitOutcomes(Scene.LIMIT);
        List<Sent> last = new ArrayList<>();
        scene.world.run(Duration.ofSeconds(4));
        // A packet that was lost without a trace shows only when a payload waits for it.
        scene.running().forEach(transmitter -> transmitter.send(Transmitter.LABEL, true));
        scene.awaitOutcomes(Scene.LIMIT);
        scene.await(
                "every connection",
                () -> scene.running().stream()
                        .allMatch(transmitter -> transmitter.handle().state() == State.CONNECTED),
                Duration.ofSeconds(2));
        for (int size : new int[] {BUFFER, Transmitter.LABEL, BUFFER / 2 + 1}) {
            scene.running().forEach(transmitter -> last.add(transmitter.send(size, true)));
        }
        scene.awaitOutcomes(Duration.ofMillis(300));
        assertThat(last).allMatch(Sent::isDelivered);
        JsonObject receiver = scene.receiverView();
        assertThat(receiver.getJsonObject("stats").getInteger("bufferedBytes")).isZero();
        assertThat(receiver.getJsonArray("transmitters").stream()
                        .filter(each -> ((JsonObject) each).getString("state").equals("connected")))
                .hasSameSizeAs(scene.running());
    }

    private static JsonObject settings(SplittableRandom random) {
        return JsonObject.of(
                "packetSize",
                512 << random.nextInt(4),
                "batch",
                JsonObject.of("packets", 1 + random.nextInt(16), "linger", random.nextInt(20) + "ms"),
                "timeout",
                "500ms",
                "peerTimeout",
                "400ms");
    }

    private static void burst(Transmitter transmitter, SplittableRandom random) {
        for (int count = random.nextInt(8); count > 0; count--) {
            int largest = random.nextInt(4) == 0 ? BUFFER : random.nextBoolean() ? 5000 : 200;
            transmitter.send(random.nextInt(Transmitter.LABEL, largest + 1), random.nextInt(3) > 0);
        }
    }
}
