package dev.efatx.http;

import static dev.efatx.testing.Samples.bytes;
import static dev.efatx.testing.Samples.eventually;
import static dev.efatx.testing.Samples.joined;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import dev.efatx.testing.LocalService;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SocketRoutesTest {
    @TempDir
    Path root;

    private final List<JsonObject> answers = new CopyOnWriteArrayList<>();
    private final AtomicInteger closeStatus = new AtomicInteger();
    private LocalService service;
    private Api api;
    private Path out;

    @BeforeEach
    void start() {
        service = new LocalService(root);
        api = service.api();
        out = root.resolve("out");
    }

    @AfterEach
    void close() {
        service.close();
    }

    @Test
    void eachMessageIsAnsweredInOrderEvenIfItIsRefused() {
        WebSocket socket = open(connected("'queueSize':'1MiB'") + "/socket");
        List<byte[]> payloads =
                IntStream.range(0, 300).mapToObj(i -> bytes(i, 1 + i * i * 3)).toList();

        payloads.subList(0, 200).forEach(payload -> send(socket, payload));
        send(socket, new byte[0]);
        send(socket, new byte[(1 << 20) + 1]);
        socket.sendText("hurry", true).join();
        payloads.subList(200, 300).forEach(payload -> send(socket, payload));

        eventually().until(() -> answers.size() == 303);
        assertThat(answers.subList(200, 203))
                .extracting(answer -> answer.getString("code"))
                .containsExactly("empty-payload", "too-large", "invalid");
        assertThat(answers)
                .filteredOn(answer -> "delivered".equals(answer.getString("outcome")))
                .extracting(answer -> answer.getInteger("bytes"))
                .isEqualTo(payloads.stream().map(payload -> payload.length).toList());
        assertThat(out).hasBinaryContent(joined(payloads));
    }

    @Test
    void unflushedMessagesWaitForTheFlushCommand() {
        String endpoint = connected("'batch':{'linger':'1h'}");
        WebSocket socket = open(endpoint + "/socket?flush=false");
        List<byte[]> payloads = List.of(bytes(1, 100), bytes(2, 200), bytes(3, 300));
        payloads.forEach(payload -> send(socket, payload));
        eventually().until(() -> api.stats(endpoint).getLong("pending") == 3);
        assertThat(api.stats(endpoint).getLong("packets")).isZero();

        socket.sendText("flush", true).join();

        eventually().until(() -> answers.size() == 3);
        assertThat(api.stats(endpoint).getLong("packets")).as("one bundle").isEqualTo(1);
        assertThat(out).hasBinaryContent(joined(payloads));
    }

    @Test
    void aFullQueueHoldsTheClientBackAndLosesNothing() throws Exception {
        int port = Samples.freeUdpPort();
        String endpoint = api.endpoint("out", port, "'queueSize':'1MiB','timeout':'5m'");
        WebSocket socket = open(endpoint + "/socket");
        List<byte[]> payloads =
                IntStream.range(0, 400).mapToObj(i -> bytes(i, 256 * 1024)).toList();
        AtomicInteger written = new AtomicInteger();
        CompletableFuture<Void> client = CompletableFuture.runAsync(() -> payloads.forEach(payload -> {
            send(socket, payload);
            written.incrementAndGet();
        }));
        eventually()
                .until(() -> api.get(endpoint).json().getString("queueLevel").equals("full"));
        AtomicInteger seen = new AtomicInteger(-1);
        eventually().during(Duration.ofMillis(300)).until(() -> seen.getAndSet(written.get()) == written.get());
        assertThat(written.get())
                .as("what the queue and the socket's buffers hold")
                .isLessThan(200);

        api.put("/v1/receivers/in", "{'listen':'127.0.0.1:" + port + "','file':'" + out + "'}")
                .expect(201);

        client.join();
        eventually().until(() -> answers.size() == payloads.size());
        assertThat(Arrays.equals(Files.readAllBytes(out), joined(payloads))).isTrue();
    }

    @Test
    void aMessageOverTheLimitClosesTheSocketAndIsNotSent() {
        String endpoint = connected("");
        WebSocket socket = open(endpoint + "/socket");
        send(socket, new byte[SocketRoutes.MAX_MESSAGE_BYTES]);
        eventually().until(() -> answers.size() == 1);

        socket.sendBinary(ByteBuffer.allocate(SocketRoutes.MAX_MESSAGE_BYTES), false)
                .join();
        socket.sendBinary(ByteBuffer.allocate(1), true).join();

        eventually().until(() -> closeStatus.get() == 1009);
        assertThat(api.stats(endpoint).getLong("accepted")).isEqualTo(1);
        assertThat(out).hasSize(SocketRoutes.MAX_MESSAGE_BYTES);
    }

    @Test
    void nothingIsSentPastAMessageThatIsOverTheLimit() {
        WebSocket socket = open(connected("") + "/socket");

        send(socket, bytes(1, 100));
        CompletableFuture.runAsync(() -> {
                    for (int frame = 1; frame <= 33 * 16; frame++) {
                        socket.sendBinary(ByteBuffer.allocate(64 * 1024), frame == 33 * 16)
                                .join();
                    }
                    send(socket, bytes(3, 100));
                })
                .exceptionally(_ -> null)
                .join();

        eventually().until(() -> closeStatus.get() == 1009);
        assertThat(answers).hasSize(1);
        assertThat(api.stats("/v1/endpoints/out").getLong("accepted")).isEqualTo(1);
        assertThat(out).hasBinaryContent(bytes(1, 100));
    }

    @Test
    void aSocketOutlivesItsEndpointsReplacement() {
        String endpoint = connected("");
        WebSocket socket = open(endpoint + "/socket");
        api.put(
                        endpoint,
                        api.get(endpoint)
                                .json()
                                .getJsonObject("spec")
                                .put("checksum", false)
                                .encode())
                .expect(200);

        send(socket, bytes(1, 100));

        eventually().until(() -> answers.size() == 1);
        assertThat(out).hasBinaryContent(bytes(1, 100));
    }

    @Test
    void aPlainRequestIsToldWhatTheRouteIs() {
        api.get(connected("") + "/socket").refused(400, "invalid", "WebSocket");
    }

    private String connected(String fields) {
        return api.connected("out", api.receiver("in", "'file':'" + out + "'"), fields);
    }

    private WebSocket open(String path) {
        StringBuilder text = new StringBuilder();
        return Api.CLIENT
                .newWebSocketBuilder()
                .buildAsync(URI.create(api.url(path).replace("http:", "ws:")), new WebSocket.Listener() {
                    @Override
                    public CompletionStage<?> onClose(WebSocket socket, int status, String reason) {
                        closeStatus.set(status);
                        return null;
                    }

                    @Override
                    public CompletionStage<?> onText(WebSocket socket, CharSequence part, boolean last) {
                        text.append(part);
                        if (last) {
                            answers.add(new JsonObject(text.toString()));
                            text.setLength(0);
                        }
                        socket.request(1);
                        return null;
                    }
                })
                .join();
    }

    private static void send(WebSocket socket, byte[] payload) {
        socket.sendBinary(ByteBuffer.wrap(payload), true).join();
    }
}
