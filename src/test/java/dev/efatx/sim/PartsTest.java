package dev.efatx.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.api.SendOptions;
import dev.efatx.core.Rate;
import dev.efatx.testing.Samples;
import dev.efatx.tx.input.Upload;
import dev.efatx.tx.input.UploadStats;
import dev.efatx.tx.input.Writer;
import dev.efatx.tx.queue.Result;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** An embedder's small writes, which the queue takes in runs. */
class PartsTest extends ChannelFixture {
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
}
