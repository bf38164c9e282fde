package dev.efatx.process;

import static dev.efatx.process.Services.PATIENT;
import static dev.efatx.process.Services.PATIENT_PEER;
import static dev.efatx.process.Services.measured;
import static dev.efatx.process.Services.secondsSince;
import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import dev.efatx.testing.Program;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Receivers that die, freeze, dawdle or run out of disk, and what the sending service then reports and holds. */
@Tag("transport")
class ReceiverFaultsTest {
    private static final int MIB = 1 << 20;
    private static final int NUMBERED_SIZE = 300_000;

    @TempDir
    static Path folder;

    private static Program service;
    private static Api api;

    @BeforeAll
    static void start() throws IOException {
        // The heap is resident from the start, so that any growth is native; a leak on the heap ends the process.
        service = Services.serve(folder, "transmit: {verticles: 1}", "-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch");
        api = service.api();
    }

    @AfterEach
    void deleteResources() {
        List.of("endpoints/out", "endpoints/sibling", "receivers/in").forEach(name -> api.delete("/v1/" + name));
        Services.assertNoStackTrace(service);
    }

    @AfterAll
    static void stop() {
        service.close();
    }

    @Test
    void whatIsReportedDeliveredSurvivesTwentyKillsOnceAndInOrder() throws IOException {
        int port = Samples.freeUdpPort();
        String path = api.endpoint("out", port, "'queueSize':'4MiB','timeout':'120s'");
        AtomicBoolean enough = new AtomicBoolean();
        CompletableFuture<List<String>> producer = Background.call(() -> {
            List<String> ids = new ArrayList<>();
            while (!enough.get()) {
                ids.add(api.post(path + "/payloads?wait=false", numbered(ids.size()))
                        .expect(202)
                        .json()
                        .getString("id"));
            }
            return ids;
        });
        List<Integer> written = new ArrayList<>();
        double slowest = 0;
        for (int kills = 0; kills <= 20; kills++) {
            Path file = folder.resolve("life");
            try (Program receiver = Program.receive(port, "--out", file)) {
                long ready = System.nanoTime();
                eventually().until(() -> Files.size(file) > 0);
                slowest = Math.max(slowest, secondsSince(ready));
                eventually().until(() -> Files.size(file) > 20L * NUMBERED_SIZE);
                if (kills == 20) {
                    enough.set(true);
                    producer.join();
                    eventually().until(() -> api.stats(path).getLong("pending") == 0);
                }
                receiver.kill();
            }
            written.addAll(numbersIn(file));
        }
        measured("slowest resumption after a receiver was ready", slowest, "s");

        List<String> outcomes = producer.join().stream()
                .map(id -> api.get(path + "/payloads/" + id).expect(200).json().getString("outcome"))
                .toList();
        List<Integer> delivered = IntStream.range(0, outcomes.size())
                .filter(i -> outcomes.get(i).equals("delivered"))
                .boxed()
                .toList();
        assertThat(written).isSorted().doesNotHaveDuplicates().containsAll(delivered);
        assertThat(outcomes).containsOnly("delivered", "failed").endsWith("delivered");
        JsonObject stats = api.stats(path);
        Services.assertBooksBalance(stats);
        assertThat(stats.getMap())
                .containsEntry("accepted", outcomes.size())
                .containsEntry("delivered", delivered.size());
        assertThat(stats.getJsonObject("failedByCause").fieldNames()).containsExactly("connection-lost");
        measured("payloads failed by the kills, of " + outcomes.size(), outcomes.size() - delivered.size(), "");
    }

    @Test
    void aFrozenReceiverIsNoticedAndCostsNeitherMemoryNorItsNeighbour() throws IOException {
        String sibling = api.connected(
                "sibling",
                api.receiver("in", PATIENT_PEER),
                PATIENT + ",'source':{'pattern':'counter','payloadSize':10000,'rate':200}");
        try (Program receiver = Program.receive(0)) {
            // It offers 100 MB a second, whatever becomes of it.
            String path = api.connected(
                    "out",
                    receiver.port(),
                    "'live':true,'queueSize':'8MiB','source':{'pattern':'counter','payloadSize':'1MB','rate':100}");
            eventually().until(() -> api.stats(path).getLong("delivered") > 10);

            receiver.signal("STOP");
            long stopped = System.nanoTime();
            long siblingBefore = api.stats(sibling).getLong("delivered");
            long memory = Services.status(service, "RssAnon");
            long offered = api.stats(path).getLong("accepted");
            eventually()
                    .until(() -> api.stats(path).getJsonObject("failedByCause").containsKey("connection-lost"));
            measured("a frozen receiver was noticed after", secondsSince(stopped), "s");
            assertThat(api.get(path).json().getString("state")).isNotEqualTo("connected");

            eventually()
                    .until(() -> api.stats(path).getLong("accepted") > offered + 300
                            && api.stats(sibling).getLong("delivered") > siblingBefore + 600);
            JsonObject neighbour = api.stats(sibling);
            measured(
                    "its neighbour, set to 200, delivered",
                    (neighbour.getLong("delivered") - siblingBefore) / secondsSince(stopped),
                    "a second");
            assertThat(neighbour.getMap()).containsEntry("failed", 0).containsEntry("resets", 0);
            assertGrowthIsUnder(24 * MIB, memory, "while 300 MB were offered to a frozen receiver");

            long delivered = api.stats(path).getLong("delivered");
            receiver.signal("CONT");
            eventually().until(() -> api.stats(path).getLong("delivered") > delivered);
        }
    }

    @Test
    void aSlowPipeGetsEveryByteAndGrowsNoMemory() throws IOException {
        byte[] body = Samples.bytes(1, 96 * MIB);
        try (Pipe pipe = new Pipe(folder.resolve("slow"))) {
            int port = api.receiver("in", "'bufferSize':'4MiB','file':'" + pipe.path() + "'");
            String path = api.connected("out", port, "'queueSize':'4MiB','timeout':'120s'");
            long memory = Services.status(service, "RssAnon");
            CompletableFuture<Api.Reply> reply = api.begin("POST", path + "/stream", body);
            eventually()
                    .until(() -> api.get(path).json().getString("queueLevel").equals("full"));
            // For longer than peerTimeout, the pipe takes less than one payload.
            int at = 0;
            for (int sip = 0; sip < 5; sip++, at += 100_000) {
                api.get(path + "?waitFor=error&timeout=500ms").expect(504);
                assertThat(pipe.read(100_000)).isEqualTo(Arrays.copyOfRange(body, at, at + 100_000));
            }
            assertThat(api.stats(path).getLong("delivered"))
                    .as("delivered before one was written")
                    .isZero();
            assertGrowthIsUnder(40 * MIB, memory, "while 96 MiB waited for a pipe");

            assertThat(Arrays.mismatch(pipe.read(body.length - at), Arrays.copyOfRange(body, at, body.length)))
                    .isEqualTo(-1);
            assertThat(reply.join().expect(200).json().getMap())
                    .containsEntry("delivered", 96)
                    .containsEntry("failed", 0);
        }
    }

    @Test
    void aFullDiskFailsThePayloadAndBothEndsSayWhy() {
        try (Program receiver = Program.receive(0, "--out", "/dev/full")) {
            String path = api.connected("out", receiver.port(), PATIENT);
            Api.Reply reply =
                    api.post(path + "/payloads", new byte[1000]).refused(502, "payload-failed", "No space left");
            assertThat(reply.json().getString("cause")).isEqualTo("sink");
            receiver.awaitOutput("No space left");
            receiver.signal("TERM");
            assertThat(receiver.exitStatus()).isEqualTo(1);
            assertThat(new JsonObject(receiver.out()).getMap())
                    .containsEntry("payloads", 0)
                    .containsEntry("failed", 1);
            Services.assertNoStackTrace(receiver);
        }
    }

    @Test
    @Tag("tcp") // The limit would hit the software device's own files.
    void aDiskThatFillsInsideAPayloadKeepsOnlyThoseBeforeIt() throws IOException {
        Path file = folder.resolve("limited");
        List<String> command = new ArrayList<>(List.of("prlimit", "--fsize=2500000"));
        command.addAll(Program.efatxCommand(List.of(), "receive", "--listen", "127.0.0.1:0", "--out", file));
        try (Program receiver = Program.start(Map.of(), command)) {
            byte[] body = Samples.bytes(2, 4_000_100);
            String path = api.connected("out", receiver.port(), PATIENT);
            Api.Reply reply = api.post(path + "/stream?payloadSize=1000000", body)
                    .refused(502, "payload-failed", "File too large");
            assertThat(reply.json().getMap()).containsEntry("cause", "sink").containsEntry("delivered", 2);
            receiver.signal("TERM");
            assertThat(receiver.exitStatus()).isEqualTo(1);
            assertThat(Files.readAllBytes(file)).isEqualTo(Arrays.copyOf(body, 2_000_000));
        }
    }

    @Test
    @Tag("tcp")
    void fiveHundredCyclesLeakNoDescriptorsThreadsOrMemory() throws IOException {
        cycle(30);
        long descriptors = descriptors();
        long threads = Services.status(service, "Threads");
        long memory = Services.status(service, "RssAnon");
        long mapped = Services.status(service, "VmSize");
        cycle(500);
        // A pool may have grown by a few threads; a leak would have added 500 of something.
        eventually().untilAsserted(() -> {
            assertThat(descriptors()).isLessThanOrEqualTo(descriptors);
            assertThat(Services.status(service, "Threads")).isLessThan(threads + 10);
            assertThat(Services.status(service, "VmSize")).isLessThan(mapped + 64 * MIB);
        });
        measured("descriptors gained in 500 cycles", (double) (descriptors() - descriptors), "");
        measured("threads gained in 500 cycles", (double) (Services.status(service, "Threads") - threads), "");
        assertGrowthIsUnder(16 * MIB, memory, "in 500 cycles");
    }

    private static void cycle(int times) throws IOException {
        byte[] payload = Samples.bytes(3, 100_000);
        Path file = folder.resolve("cycle");
        for (int i = 0; i < times; i++) {
            String path = api.endpoint("out", api.receiver("in", PATIENT_PEER + ",'file':'" + file + "'"), PATIENT);
            api.post(path + "/payloads", payload).expect(200);
            api.delete(path).expect(204);
            api.delete("/v1/receivers/in").expect(204);
            Files.delete(file);
        }
    }

    private static long descriptors() throws IOException {
        try (Stream<Path> open = Files.list(Path.of("/proc/" + service.process().pid() + "/fd"))) {
            return open.count();
        }
    }

    private static void assertGrowthIsUnder(long limit, long before, String when) throws IOException {
        long growth = Services.status(service, "RssAnon") - before;
        measured("memory gained " + when, growth / (double) MIB, "MiB");
        assertThat(growth).as("bytes of memory gained " + when).isLessThan(limit);
    }

    private static byte[] numbered(int number) {
        byte[] bytes = Samples.bytes(number, NUMBERED_SIZE);
        ByteBuffer.wrap(bytes).putInt(number);
        return bytes;
    }

    /** The payloads in a file, each checked. A kill may leave a partial tail, which is not one of them. */
    private static List<Integer> numbersIn(Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        List<Integer> numbers = new ArrayList<>();
        for (int at = 0; at + NUMBERED_SIZE <= bytes.length; at += NUMBERED_SIZE) {
            numbers.add(ByteBuffer.wrap(bytes).getInt(at));
            assertThat(Arrays.copyOfRange(bytes, at, at + NUMBERED_SIZE)).isEqualTo(numbered(numbers.getLast()));
        }
        return numbers;
    }
}
