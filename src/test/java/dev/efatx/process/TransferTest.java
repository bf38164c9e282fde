package dev.efatx.process;

import static dev.efatx.process.Services.PATIENT;
import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.fabric.Libfabric;
import dev.efatx.testing.Api;
import dev.efatx.testing.Program;
import dev.efatx.testing.Providers;
import dev.efatx.testing.Samples;
import dev.efatx.wire.PacketHeader;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** From HTTP, through a service with a heap of 256 MiB, to {@code efatx receive} in another process. */
@Tag("transport")
class TransferTest {
    @TempDir
    static Path folder;

    private static Pipe output;
    private static Program service;
    private static Program receiver;
    private static Api api;

    @BeforeAll
    static void start() throws IOException {
        output = new Pipe(folder.resolve("output"));
        service = Services.serve(folder, "", "-Xmx256m");
        receiver = Program.receive(0, "--out", output.path());
        api = service.api();
    }

    @AfterEach
    void nothingElseArrived() {
        api.delete("/v1/endpoints/out");
        assertThat(output.unread()).isZero();
    }

    @AfterAll
    static void stop() throws IOException {
        service.close();
        receiver.close();
        output.close();
    }

    @Test
    void aFilePostedWithCurlArrivesByteForByte() throws IOException {
        byte[] bytes = Samples.bytes(1, 5_184_000);
        Path file = Files.write(folder.resolve("frame"), bytes);
        try (Program curl =
                Program.start("curl", "-sS", "--data-binary", "@" + file, api.url(endpoint("") + "/payloads"))) {
            assertThat(output.read(bytes.length)).isEqualTo(bytes);
            assertThat(answer(curl).getMap())
                    .containsEntry("outcome", "delivered")
                    .containsEntry("bytes", bytes.length);
        }
    }

    @Test
    void twoGibibytesUploadedWithCurlArriveByteForByte() {
        long size = 2L << 30;
        byte[] sent = Samples.bytes(2, 4 << 20);
        byte[] expected = sent.clone();
        String url = api.url(endpoint("") + "/stream");
        // These headers make curl send its input as it would a file, with a length that does not fit an int.
        try (Program curl = Program.start(
                "curl", "-sS", "-T", "-", "-H", "Content-Length: " + size, "-H", "Transfer-Encoding:", url)) {
            CompletableFuture<?> fed = Background.call(() -> {
                try (OutputStream in = curl.process().getOutputStream()) {
                    for (long at = 0; at < size; at += sent.length) {
                        in.write(stamped(sent, at));
                    }
                }
                return true;
            });
            for (long at = 0; at < size; at += expected.length) {
                assertThat(Arrays.mismatch(output.read(expected.length), stamped(expected, at)))
                        .as("the first wrong byte after %d", at)
                        .isEqualTo(-1);
            }
            fed.join();
            JsonObject figures = answer(curl);
            assertThat(figures.getLong("bytes")).as("%s", figures).isEqualTo(size);
            assertThat(figures.getMap()).containsEntry("delivered", 2048).containsEntry("failed", 0);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {8961, 262_144})
    void sizesAroundAPacketArriveWhole(int asked) {
        int packet = Math.min(
                asked, Libfabric.instance().describe(Providers.provider(), null).maxPacketSize());
        String path = endpoint(",'packetSize':" + packet);
        int room = packet - PacketHeader.MAX_LENGTH;
        for (int size : List.of(1, room - 1, room, room + 1, packet - 1, packet, packet + 1, 20_736_000)) {
            byte[] bytes = Samples.bytes(size, size);
            CompletableFuture<Api.Reply> reply = api.begin("POST", path + "/payloads", bytes);
            assertThat(output.read(size)).isEqualTo(bytes);
            JsonObject outcome = reply.join().expect(200).json();
            assertThat(outcome.getString("outcome")).isEqualTo("delivered");
            assertThat(outcome.getInteger("packets") == 1)
                    .as("%d bytes fit one packet", size)
                    .isEqualTo(size <= room);
        }
    }

    /** The small ones share packets, and the large ones take two each. */
    @ParameterizedTest
    @ValueSource(ints = {16, 1100})
    void seventyThousandPayloadsArriveInOrder(int size) {
        byte[] bytes = Samples.bytes(size, 70_000 * size);
        CompletableFuture<Api.Reply> reply =
                api.begin("POST", endpoint(",'packetSize':1024") + "/stream?payloadSize=" + size, bytes);
        assertThat(Arrays.mismatch(output.read(bytes.length), bytes)).isEqualTo(-1);
        assertThat(reply.join().expect(200).json().getMap())
                .containsEntry("payloads", 70_000)
                .containsEntry("delivered", 70_000);
    }

    @Test
    void twoUploadsThatEachNearlyFillTheQueueBothFinish() throws IOException {
        int size = 8_000_000;
        String url = api.url(endpoint(",'queueSize':'8MiB'") + "/payloads");
        List<byte[]> bodies = List.of(Samples.bytes(3, size), Samples.bytes(4, size));
        // The limit on the rate makes them overlap.
        try (Program first = Program.start(
                        "curl",
                        "-sS",
                        "--limit-rate",
                        "30M",
                        "-T",
                        Files.write(folder.resolve("a"), bodies.get(0)),
                        url);
                Program second = Program.start(
                        "curl",
                        "-sS",
                        "--limit-rate",
                        "30M",
                        "-T",
                        Files.write(folder.resolve("b"), bodies.get(1)),
                        url)) {
            assertThat(List.of(ByteBuffer.wrap(output.read(size)), ByteBuffer.wrap(output.read(size))))
                    .containsExactlyInAnyOrderElementsOf(
                            bodies.stream().map(ByteBuffer::wrap).toList());
            assertThat(answer(first).getString("outcome")).isEqualTo("delivered");
            assertThat(answer(second).getString("outcome")).isEqualTo("delivered");
        }
    }

    @Test
    void heldPayloadsArriveOnlyAfterAFlush() {
        String path = endpoint(",'batch':{'packets':64,'linger':'600s'}");
        api.awaitState(path, "connected");
        List<byte[]> payloads =
                IntStream.range(0, 5).mapToObj(i -> Samples.bytes(i, 1000)).toList();
        List<String> ids = payloads.stream()
                .map(bytes -> api.post(path + "/payloads?flush=false&wait=false", bytes)
                        .expect(202)
                        .json()
                        .getString("id"))
                .toList();
        assertThat(outcome(path, ids.getFirst(), "300ms")).isEqualTo("pending");
        assertThat(output.unread()).isZero();

        api.post(path + "/flush").expect(200);
        assertThat(output.read(5000)).isEqualTo(Samples.joined(payloads));
        assertThat(ids).allSatisfy(id -> assertThat(outcome(path, id, "50s")).isEqualTo("delivered"));
    }

    @Test
    void aPayloadWaitsForAReceiverThatIsStartedLater() throws IOException {
        int port = Samples.freeUdpPort();
        String path = api.endpoint("out", port, PATIENT);
        byte[] bytes = Samples.bytes(5, 100_000);
        CompletableFuture<Api.Reply> reply = api.begin("POST", path + "/payloads", bytes);
        eventually().until(() -> api.stats(path).getLong("pending") == 1);
        try (Program late = Program.receive(port, "--out", "-", "--count", 1)) {
            assertThat(reply.join().expect(200).json().getString("outcome")).isEqualTo("delivered");
            assertThat(late.exitStatus()).isZero();
            assertThat(Files.readAllBytes(late.outFile())).isEqualTo(bytes);
        }
    }

    /** It does not wait for the connection, so the first payload of each test must. */
    private static String endpoint(String fields) {
        return api.endpoint("out", receiver.port(), PATIENT + fields);
    }

    private static String outcome(String path, String id, String timeout) {
        return api.get(path + "/payloads/" + id + "?timeout=" + timeout)
                .expect(200)
                .json()
                .getString("outcome");
    }

    private static JsonObject answer(Program curl) {
        assertThat(curl.exitStatus()).as(curl.err()).isZero();
        return new JsonObject(curl.out());
    }

    /** Writes each page's position into it, so that no two pages of the upload are alike. */
    private static byte[] stamped(byte[] block, long position) {
        ByteBuffer buffer = ByteBuffer.wrap(block);
        for (int at = 0; at < block.length; at += 4096) {
            buffer.putLong(at, position + at);
        }
        return block;
    }
}
