package dev.efatx.process;

import static dev.efatx.process.Services.PATIENT;
import static dev.efatx.process.Services.PATIENT_PEER;
import static dev.efatx.process.Services.assertNoStackTrace;
import static dev.efatx.process.Services.measured;
import static dev.efatx.process.Services.secondsSince;
import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import dev.efatx.testing.Program;
import dev.efatx.testing.RawClient;
import dev.efatx.testing.Samples;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** No single caller can bring the service down, or hold up another. */
class CallersTest {
    private static final int FRAME = 5_184_000;

    private final List<AutoCloseable> open = new CopyOnWriteArrayList<>();

    @TempDir
    Path folder;

    private Program service;
    private Api api;

    @AfterEach
    void close() throws Exception {
        for (AutoCloseable each : open) {
            each.close();
        }
        service.close();
    }

    @Test
    void largeWebSocketMessagesWaitOrAreRefusedWhileThePeerIsAway() throws IOException {
        serve("");
        int port = Samples.freeUdpPort();
        String endpoint = api.endpoint("e", port, PATIENT);
        byte[] message = new byte[30 << 20];
        List<CompletableFuture<String>> answers = IntStream.range(0, 17)
                .mapToObj(_ -> Background.call(() -> {
                    RawClient socket = socket(endpoint);
                    return socket.write(frameHead(message.length))
                            .write(message)
                            .readUntil("}");
                }))
                .toList();

        eventually()
                .until(() -> api.get(endpoint).json().getString("queueLevel").equals("full"));
        api.put("/v1/receivers/r", "{'listen':'127.0.0.1:" + port + "'," + PATIENT_PEER + "}")
                .expect(201);

        assertThat(answers)
                .map(CompletableFuture::join)
                .allMatch(answer -> answer.contains("\"delivered\"") || answer.contains("\"queue-full\""))
                .anyMatch(answer -> answer.contains("\"delivered\""));
        api.post(endpoint + "/payloads", message).expect(200);
    }

    @Test
    void readersThatReadNothingShareABoundedBudget() throws IOException {
        serve("");
        String endpoint = api.connected("e", api.receiver("r", PATIENT_PEER), PATIENT);
        for (int i = 0; i < 300; i++) {
            client().begin("GET /v1/receivers/r/stream").reply().expect(200);
        }

        for (int frame = 0; frame < 30; frame++) {
            api.post(endpoint + "/payloads", new byte[FRAME]).expect(200);
        }

        api.get("/healthz").expect(200);
        assertThat(heapInUse()).isLessThan(96 << 20);
    }

    @Test
    void callersWhoHangUpWhileTheyWaitLeaveNothing() throws IOException {
        serve("");
        String wait = "GET " + api.endpoint("e", Samples.freeUdpPort(), "") + "?waitFor=connected&timeout=1h";
        hangUp(wait, 200);
        long before = heapInUse();

        hangUp(wait, 5000);

        eventually().until(() -> heapInUse() - before < 2 << 20);
    }

    @Test
    void anUploadThatStallsHoldsUpNobodyAndIsWholeWhenItGoesOn() throws IOException {
        serve("");
        Path out = folder.resolve("out");
        String endpoint = api.connected("e", api.receiver("r", "'file':'" + out + "'," + PATIENT_PEER), PATIENT);
        byte[] large = Samples.bytes(1, 60 << 20);
        byte[] frame = Samples.bytes(2, FRAME);
        RawClient stalled = client().begin("POST " + endpoint + "/payloads", "Content-Length: " + large.length)
                .write(Arrays.copyOf(large, 30 << 20));

        api.post(endpoint + "/payloads", frame).expect(200);

        stalled.write(Arrays.copyOfRange(large, 30 << 20, large.length)).reply().expect(200);
        assertThat(Arrays.mismatch(Files.readAllBytes(out), Samples.joined(List.of(frame, large))))
                .isEqualTo(-1);
    }

    @Test
    void pipelinedUploadsKeepTheirOwnBodies() throws IOException {
        serve("");
        Path out = folder.resolve("out");
        String endpoint = api.connected("e", api.receiver("r", "'file':'" + out + "'," + PATIENT_PEER), PATIENT);
        List<byte[]> bodies =
                List.of(Samples.bytes(1, 300_000), Samples.bytes(2, 10), Samples.bytes(3, 20_000), Samples.bytes(4, 1));
        RawClient client = client();

        for (byte[] body : bodies) {
            client.begin("POST " + endpoint + "/payloads", "Content-Length: " + body.length)
                    .write(body);
        }

        for (byte[] body : bodies) {
            assertThat(client.reply().expect(200).json().getInteger("bytes")).isEqualTo(body.length);
        }
        assertThat(out).hasBinaryContent(Samples.joined(bodies));
    }

    @Test
    void aRegionsFileThatIsRewrittenDuringSendsFailsOnlyItsOwnPayloads() throws IOException {
        serve("");
        byte[] frame = Samples.bytes(1, FRAME);
        Path file = Files.write(folder.resolve("frames"), frame);
        int port = api.receiver("r", PATIENT_PEER);
        String producer = api.connected("producer", port, PATIENT);
        String other = api.connected("other", port, PATIENT);
        api.put("/v1/regions/f", "{'path':'" + file + "'}").expect(201);
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Boolean> rewriting = Background.call(() -> {
            while (!done.get()) {
                Files.write(file, frame);
            }
            return true;
        });

        Set<Integer> statuses = new HashSet<>();
        for (int i = 0; i < 60; i++) {
            statuses.add(
                    api.post(producer + "/payloads?region=f&length=" + FRAME).status());
            api.post(other + "/payloads", new byte[100]).expect(200);
        }
        done.set(true);
        rewriting.join();

        assertThat(statuses).contains(502).isSubsetOf(200, 502);
        api.post(producer + "/payloads?region=f&length=" + FRAME).expect(200);
    }

    @Test
    void aPayloadThatAnEmbeddersHeapCannotHoldFailsAlone() {
        service = Program.start(
                Map.of(),
                Program.javaCommand(List.of("-Xmx56m", "-XX:-ExitOnOutOfMemoryError"), SmallEmbedder.class.getName()));
        api = service.api();

        api.post("/v1/endpoints/e/payloads", new byte[60 << 20]).refused(502, "payload-failed", "OutOfMemoryError");

        api.post("/v1/endpoints/e/payloads", new byte[1000]).expect(200);
    }

    @Test
    void aFileHoldsWholePayloadsAfterAKillInTheMiddleOfAWrite() throws IOException {
        Path out = folder.resolve("out");
        int size = 60 << 20;
        eventually().until(() -> {
            Files.deleteIfExists(out);
            serve("");
            String endpoint = api.connected("e", api.receiver("r", "'file':'" + out + "'," + PATIENT_PEER), PATIENT);
            api.post(endpoint + "/payloads", new byte[100]).expect(200);
            var answer = api.begin("POST", endpoint + "/payloads", new byte[size]);
            while (Files.size(out) == 100 && !answer.isDone()) {
                Thread.onSpinWait();
            }
            service.process().destroyForcibly();
            service.close();
            return Files.size(out) < 100 + size;
        });

        serve("");
        api.post(api.connected("e", api.receiver("r", "'file':'" + out + "'"), PATIENT) + "/payloads", new byte[7])
                .expect(200);

        assertThat(out).hasSize(107);
        assertThat(service.err()).containsPattern("removed \\d+ bytes from the end of");
    }

    @Test
    void anIdleWebSocketIsClosedAtShutdownWithoutItsConsent() throws IOException {
        serve("drainTimeout: 1s");
        RawClient socket = socket(api.endpoint("e", Samples.freeUdpPort(), ""));
        long began = System.nanoTime();

        service.signal("TERM");

        assertThat(socket.rest()).contains("the service is shutting down");
        assertThat(service.exitStatus()).isZero();
        measured("shutdown with an idle WebSocket", secondsSince(began), "s");
    }

    @Test
    void aPayloadThatAReceiversFilterDiscardsIsCountedAsFiltered() throws IOException {
        serve("");
        Path out = folder.resolve("out");
        String endpoint = api.connected(
                "e",
                api.receiver("r", "'stream':1,'file':'" + out + "'"),
                "'streams':{'1':{'ancillary':{}},'2':{'ancillary':{}}}");

        api.post(endpoint + "/payloads?stream=2", new byte[8]).expect(200);
        api.post(endpoint + "/payloads?stream=1", new byte[4]).expect(200);

        assertThat(api.stats("/v1/receivers/r").getMap())
                .containsEntry("payloads", 1)
                .containsEntry("bytes", 4)
                .containsEntry("filtered", 1);
        assertThat(out).hasSize(4);
    }

    @Test
    void aPacedStreamLosesNothingAmongCallersWhoMisbehaveAtRandom() throws Exception {
        serve("", "-Xmx128m", "-XX:MaxDirectMemorySize=128m");
        Path out = folder.resolve("out");
        String endpoint = api.connected(
                "e",
                api.receiver("r", "'stream':1,'file':'" + out + "'," + PATIENT_PEER),
                PATIENT
                        + ",'queueSize':'16MiB','streams':{'1':{'video':{'width':320,'height':180,'rate':50}},'2':{'ancillary':{}}}");
        Random random = new Random(13);
        for (int i = 0; i < 40; i++) {
            misbehave(endpoint, random);
        }
        closeClients();
        long heap = heapInUse();
        long descriptors = descriptors();
        byte[] frames = Samples.bytes(3, 250 * 144_000);

        CompletableFuture<Api.Reply> stream = api.begin("POST", endpoint + "/stream?stream=1", frames);
        for (int i = 0; i < 2000 && !stream.isDone(); i++) {
            misbehave(endpoint, random);
            if (open.size() > 60) {
                open.remove(random.nextInt(open.size())).close();
            }
        }

        assertThat(stream.join().expect(200).json().getInteger("delivered")).isEqualTo(250);
        assertThat(Arrays.mismatch(Files.readAllBytes(out), frames)).isEqualTo(-1);
        closeClients();
        eventually().until(() -> descriptors() <= descriptors + 1);
        eventually().until(() -> heapInUse() - heap < 4 << 20);
        eventually().until(() -> api.get(endpoint).json().getLong("queuedBytes") == 0);
        api.post(endpoint + "/payloads?stream=2", new byte[12 << 20]).expect(200);
        assertNoStackTrace(service);
    }

    /** Each leaves its connection open, stalled or unread, for the test to hang up later. */
    private void misbehave(String endpoint, Random random) throws IOException {
        String payloads = "POST " + endpoint + "/payloads?stream=2";
        byte[] some = new byte[4 + 4 * random.nextInt(8000)];
        switch (random.nextInt(8)) {
            case 0 ->
                client().begin(payloads, "Content-Length: " + ((1 + random.nextInt(15)) << 20))
                        .write(some);
            case 1 ->
                client().begin(payloads, "Transfer-Encoding: chunked")
                        .write("ffffff\r\n".getBytes(StandardCharsets.UTF_8))
                        .write(some);
            case 2 ->
                client().begin(payloads, "Content-Length: " + (1 << 30)).reply().refused(413, "too-large");
            case 3 -> client().begin(payloads, "Content-Length: " + some.length).write(some);
            case 4 -> client().begin("GET /v1/receivers/r/stream");
            case 5 -> client().begin("GET " + endpoint + "?waitFor=stopped&timeout=1h");
            case 6 -> client().begin("GET /v1/events");
            default ->
                socket(endpoint, "?stream=2")
                        .write(frameHead(random.nextBoolean() ? 12 << 20 : 40 << 20))
                        .write(some);
        }
    }

    private void serve(String yaml, String... options) throws IOException {
        service = Services.serve(folder, yaml, options);
        api = service.api();
    }

    private RawClient client() throws IOException {
        RawClient client = new RawClient(api.port());
        open.add(client);
        return client;
    }

    private void closeClients() throws Exception {
        while (!open.isEmpty()) {
            open.removeLast().close();
        }
    }

    private RawClient socket(String endpoint, String... query) throws IOException {
        RawClient client = client().begin("GET " + endpoint + "/socket" + String.join("", query), RawClient.UPGRADE);
        client.reply().expect(101);
        return client;
    }

    /** Of a whole binary message, masked with zeros. */
    private static byte[] frameHead(long length) {
        return ByteBuffer.allocate(14)
                .put((byte) 0x82)
                .put((byte) 0xff)
                .putLong(length)
                .array();
    }

    private void hangUp(String request, int times) throws IOException {
        for (int i = 0; i < times; i++) {
            try (RawClient client = new RawClient(api.port())) {
                client.begin("GET /healthz").reply();
                client.begin(request);
            }
        }
    }

    private long descriptors() {
        return Path.of("/proc/" + service.process().pid() + "/fd").toFile().list().length;
    }

    private long heapInUse() {
        String histogram = Program.output(
                Path.of(System.getProperty("java.home"), "bin", "jcmd"),
                service.process().pid(),
                "GC.class_histogram");
        return Long.parseLong(histogram.strip().replaceFirst("(?s).*\\s", ""));
    }
}
