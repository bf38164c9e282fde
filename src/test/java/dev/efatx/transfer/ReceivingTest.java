package dev.efatx.transfer;

import static dev.efatx.testing.Samples.bytes;
import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.efatx.testing.Api;
import dev.efatx.testing.Program;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.net.BindException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class ReceivingTest extends OnEachFabric {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    @Test
    void transmittersThatShareASmallBufferInterleaveByWholePayloads() {
        int port = receiver("'bufferSize':'64KiB'");
        int[] sizes = {65_536, 40_000, 9000, 300};
        List<byte[]> bodies = new ArrayList<>();
        List<String> endpoints = new ArrayList<>();
        for (int sender = 0; sender < sizes.length; sender++) {
            byte[] body = bytes(sender, sizes[sender] * 25);
            for (int at = 0; at < body.length; at += sizes[sender]) {
                body[at] = (byte) sender;
            }
            bodies.add(body);
            endpoints.add(connected("e" + sender, port, ""));
        }
        Stream.of(0, 1, 2, 3)
                .map(sender -> api.begin(
                        "POST", endpoints.get(sender) + "/stream?payloadSize=" + sizes[sender], bodies.get(sender)))
                .toList()
                .forEach(answer -> assertThat(answer.join().expect(200).json().getInteger("delivered"))
                        .isEqualTo(25));

        List<ByteArrayOutputStream> bySender =
                Stream.generate(ByteArrayOutputStream::new).limit(sizes.length).toList();
        byte[] output = written();
        for (int at = 0; at < output.length; at += sizes[output[at]]) {
            bySender.get(output[at]).write(output, at, sizes[output[at]]);
        }
        for (int sender = 0; sender < sizes.length; sender++) {
            assertSameBytes(bySender.get(sender).toByteArray(), bodies.get(sender));
        }
        assertThat(api.get(RECEIVER).json().getJsonArray("transmitters")).hasSize(sizes.length);
        assertThat(stat(RECEIVER, "bufferedBytes")).isZero();
    }

    @Test
    void nothingIsDeliveredUntilTheSinkHasItAndAStuckSinkBoundsTheBuffer() throws Exception {
        makeOutputAPipe();
        String endpoint = connected("e", receiver("'bufferSize':'64KiB'"), "'queueSize':'128KiB'");
        byte[] body = bytes(1, 1 << 20);
        CompletableFuture<Api.Reply> answer = api.begin("POST", endpoint + "/stream?payloadSize=16384", body);
        awaitStat(RECEIVER, "bufferedBytes", 64 * 1024);
        awaitStat(endpoint, "pending", 8);
        assertThat(stat(endpoint, "delivered")).isZero();
        assertThat(field(endpoint, "queueLevel")).isEqualTo("full");

        assertSameBytes(readPipe(body.length), body);
        assertThat(answer.join().expect(200).json().getInteger("delivered")).isEqualTo(64);
    }

    @Test
    void aPayloadThatTimesOutAfterItHasBegunResetsTheConnection() throws Exception {
        makeOutputAPipe();
        String endpoint = pair("'timeout':'300ms'");
        assertThat(timeOutOnceBegun(endpoint).getString("detail")).contains("is its sink stuck?");
        // With a reader, the sink lets go, and the receiver need not wait out its grace.
        try (RandomAccessFile _ = new RandomAccessFile(output().toFile(), "rw")) {
            api.delete(RECEIVER).expect(204);
        }
    }

    @Test
    void aSinkThatFailsFailsThePayloadAndEndsTheStreamThere() throws Exception {
        makeOutputAPipe();
        String endpoint = pair("");
        byte[] body = bytes(1, 1 << 20);
        CompletableFuture<Api.Reply> answer = api.begin("POST", endpoint + "/stream?payloadSize=262144", body);
        readPipe(262_144 + 1);
        JsonObject figures =
                answer.join().refused(502, "payload-failed", "Broken pipe").json();
        assertThat(figures.getMap()).containsEntry("cause", "sink").containsEntry("delivered", 1);
        assertThat(figures.getInteger("failed")).isEqualTo(figures.getInteger("payloads") - 1);
        awaitError("receivers/r", "sink");
    }

    @Test
    void aReaderGetsWholePayloadsUntilTheReceiverCloses() throws Exception {
        String endpoint = connected("e", receiver("'file':null"), "");
        deliver(endpoint, bytes(1, 100));
        try (InputStream reader = reader()) {
            List<byte[]> payloads = List.of(bytes(2, 300_000), bytes(3, 1), bytes(4, 9000));
            payloads.forEach(payload -> deliver(endpoint, payload));
            assertThat(stat(RECEIVER, "readers")).isEqualTo(1);
            api.delete(RECEIVER).expect(204);
            assertSameBytes(reader.readAllBytes(), Samples.joined(payloads));
        }
    }

    @Test
    void aReaderThatReadsNothingMissesPayloadsAndHoldsUpNobody() throws IOException {
        String endpoint = connected("e", receiver("'file':null"), "");
        byte[] payload = bytes(1, 4 << 20);
        try (RawRequest _ = RawRequest.unread(api, RECEIVER + "/stream")) {
            for (int sent = 0; stat(RECEIVER, "missedByReaders") == 0; sent++) {
                assertThat(sent)
                        .as("payloads kept for a reader that reads nothing")
                        .isLessThan(16);
                deliver(endpoint, payload);
            }
        }
        awaitStat(RECEIVER, "readers", 0);
    }

    @Test
    @Timeout(120)
    void readersThatHaveStalledTakeNothingFromOneThatKeepsUp() throws Exception {
        String endpoint = connected("e", receiver("'file':null"), "");
        List<RawRequest> stalled = new ArrayList<>();
        try (InputStream reader = reader()) {
            while (stalled.size() < 8) {
                stalled.add(RawRequest.unread(api, RECEIVER + "/stream"));
            }
            for (int sent = 0; stat(RECEIVER, "missedByReaders") < 8192; sent++) {
                byte[] burst = bytes(sent, 1 << 20);
                api.post(endpoint + "/stream?payloadSize=4096", burst).expect(200);
                assertSameBytes(reader.readNBytes(burst.length), burst);
            }
        } finally {
            for (RawRequest request : stalled) {
                request.close();
            }
        }
    }

    @Test
    void aReceiverAppendsToItsFileAcrossAReplacement() throws IOException {
        Files.write(output(), bytes(1, 10));
        int port = receiver("");
        String endpoint = connected("e", port, "");
        deliver(endpoint, bytes(2, 10));
        api.put(RECEIVER, "{'listen':'127.0.0.1:" + port + "','peerTimeout':'40s','file':'" + output() + "'}")
                .expect(200);
        awaitStat(endpoint, "resets", 1);
        deliver(endpoint, bytes(3, 10));
        assertOutput(bytes(1, 10), bytes(2, 10), bytes(3, 10));
    }

    @Test
    void aReceiverWhoseReplacementFailsIsBackOnThePortThatItHad() throws IOException {
        int port = receiver("");
        try (DatagramSocket _ = new DatagramSocket(port, InetAddress.ofLiteral("127.0.0.2"))) {
            assertThat(api.put(RECEIVER, "{'listen':'127.0.0.2:" + port + "'}").body())
                    .contains("already in use");
        }
        assertThat(field(RECEIVER, "listen")).isEqualTo("127.0.0.1:" + port);
        deliver(connected("e", port, ""), bytes(1, 10));
        assertOutput(bytes(1, 10));
    }

    @Test
    @Tag("tcp")
    void eachTransmitterTakesOneOfTheDataPortsAndWaitsIfNoneIsFree() throws IOException {
        int dataPort;
        try (ServerSocket free = new ServerSocket(0, 1, LOOPBACK)) {
            dataPort = free.getLocalPort();
        }
        int port = receiver("'dataPorts':" + dataPort);
        String first = connected("a", port, "");
        deliver(first, bytes(1, 10));
        assertThatThrownBy(() -> new ServerSocket(dataPort, 1, LOOPBACK).close())
                .isInstanceOf(BindException.class);

        String second = endpoint("b", port, "");
        assertThat(awaitError("endpoints/b", "refused").getString("detail")).contains("dataPorts");
        api.delete(first).expect(204);
        deliver(second, bytes(2, 10));
        assertOutput(bytes(1, 10), bytes(2, 10));
    }

    @Test
    void strayDatagramsAreCountedAndHarmNoTransfer() throws IOException {
        int port = receiver("");
        String endpoint = connected("e", port, "");
        long before = droppedDatagrams();
        try (DatagramSocket stranger = new DatagramSocket(0, LOOPBACK)) {
            for (int size : new int[] {1, 241, 248, 252, 1400}) {
                stranger.send(new DatagramPacket(bytes(size, size), size, LOOPBACK, port));
            }
        }
        eventually().until(() -> droppedDatagrams() == before + 5);
        deliver(endpoint, bytes(1, 10));
        assertThat(stat(endpoint, "resets")).isZero();
    }

    private InputStream reader() throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(api.url(RECEIVER + "/stream")))
                .build();
        return Api.CLIENT
                .send(request, HttpResponse.BodyHandlers.ofInputStream())
                .body();
    }

    private long droppedDatagrams() {
        return api.stats(RECEIVER).getJsonObject("dropped").getLong("datagram");
    }

    /** Opening a pipe cannot be interrupted, so a thread of its own waits for that. */
    private byte[] readPipe(int length) throws Exception {
        FutureTask<byte[]> read = new FutureTask<>(() -> {
            try (InputStream pipe = new FileInputStream(output().toFile())) {
                byte[] bytes = new byte[length];
                return Arrays.copyOf(bytes, pipe.readNBytes(bytes, 0, length));
            }
        });
        Thread.ofPlatform().daemon().start(read);
        return read.get(Program.PATIENCE.toSeconds(), TimeUnit.SECONDS);
    }
}
