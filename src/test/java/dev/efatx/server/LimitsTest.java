package dev.efatx.server;

import static dev.efatx.testing.Samples.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.efatx.config.Documents;
import dev.efatx.config.ServiceConfig;
import dev.efatx.http.Dispatcher;
import dev.efatx.testing.Api;
import dev.efatx.testing.LocalService;
import dev.efatx.testing.RawClient;
import dev.efatx.testing.Samples;
import dev.efatx.testing.Settings;
import io.vertx.core.json.JsonArray;
import java.io.IOException;
import java.net.URI;
import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LimitsTest {
    private final int nobody = Samples.freeUdpPort();
    private final String endpoint = "{'remote':'127.0.0.1:" + nobody + "'}";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"endpoints", "receivers", "regions"})
    void oneMoreThanTheLimitIsRefusedUntilOneIsDeleted(String kind) throws IOException {
        String body = switch (kind) {
            case "endpoints" -> endpoint;
            case "receivers" -> "{'listen':'127.0.0.1:0'}";
            default -> "{'path':'" + Files.write(folder.resolve("region"), new byte[8]) + "'}";
        };
        String other = body.replace("}", kind.equals("regions") ? ",'tag':'t'}" : ",'peerTimeout':'9s'}");
        try (LocalService service = Settings.serve("limits: {%s: 2}, fileRoots: %s", kind, folder)) {
            Api api = service.api();
            String path = "/v1/" + kind;
            List<Integer> statuses = Stream.of("a", "b", "c", "d", "e")
                    .map(name -> api.begin(
                            "PUT", path + "/" + name, body.replace('\'', '"').getBytes(UTF_8)))
                    .toList()
                    .stream()
                    .map(reply -> reply.join().status())
                    .toList();
            assertThat(statuses).containsExactlyInAnyOrder(201, 201, 429, 429, 429);
            api.put(path + "/f", body).refused(429, "limit", "limits." + kind, "limit is 2");
            JsonArray kept = api.get(path).array();
            assertThat(kept).hasSize(2);
            String first = path + "/" + kept.getJsonObject(0).getString("name");
            api.put(first, other).expect(200);
            api.delete(first).expect(204);
            api.put(path + "/f", body).expect(201);
        }
    }

    @Test
    void queuesAndBuffersMayFillTheMemoryLimitButNotPassItByAByte() {
        try (LocalService service = Settings.serve("limits: {queueMemory: 3000000}")) {
            Api api = service.api();
            api.receiver("r", "'bufferSize':1000000");
            api.endpoint("a", nobody, "'queueSize':1000000");
            api.put("/v1/endpoints/b", queue(1_000_001)).refused(429, "limit", "limits.queueMemory");
            api.get("/v1/endpoints/b").expect(404);
            api.put("/v1/endpoints/b", queue(1_000_000)).expect(201);
            api.put("/v1/endpoints/a", queue(1_000_001)).refused(429, "limit", "limits.queueMemory");
            api.put("/v1/receivers/r", "{'listen':'127.0.0.1:0','bufferSize':1000001}")
                    .refused(429, "limit");
            assertThat(api.get("/v1/endpoints/a").json().getJsonObject("spec").getInteger("queueSize"))
                    .isEqualTo(1_000_000);
            api.put("/v1/endpoints/a", queue(999_999)).expect(200);
            api.put("/v1/endpoints/b", queue(1_000_001)).expect(200);
        }
    }

    @Test
    void aConfigurationIsHeldToItsOwnLimits() {
        String settings = "limits: {endpoints: %s}, endpoints: {a: {remote: 'h:1'}, b: {remote: 'h:1'}}";
        assertThat(ServiceConfig.read(Settings.of(settings, 2)).endpoints()).hasSize(2);
        assertThatThrownBy(() -> ServiceConfig.read(Settings.of(settings, 1))).hasMessageContaining("limits.endpoints");
    }

    @Test
    void jsonIsTakenUpToItsSizeAndDepth() throws IOException {
        try (LocalService service = new LocalService(folder)) {
            Api api = service.api();
            String largest = endpoint + " ".repeat(Dispatcher.MAX_JSON_BYTES - endpoint.length());
            api.put("/v1/endpoints/e", largest + " ").refused(413, "too-large", "256KiB");
            RawClient.ask(
                            api.port(),
                            "PUT /v1/endpoints/e",
                            "Expect: 100-continue",
                            "Content-Length: " + (largest.length() + 1))
                    .refused(413, "too-large");
            try (RawClient chunked = new RawClient(api.port())) {
                chunked.begin("PUT /v1/endpoints/e", "Transfer-Encoding: chunked")
                        .write((Integer.toHexString(largest.length() + 1) + "\r\n" + largest + " \r\n0\r\n\r\n")
                                .getBytes(UTF_8))
                        .reply()
                        .refused(413, "too-large");
            }
            api.put("/v1/endpoints/e", largest).expect(201);

            int lists = Documents.MAX_DEPTH - 1;
            api.put("/v1/endpoints/e", "{'x':" + "[".repeat(lists) + "]".repeat(lists) + "}")
                    .refused(400, "unknown-field");
            api.put("/v1/endpoints/e", "{'x':" + "[".repeat(lists + 1) + "]".repeat(lists + 1) + "}")
                    .refused(400, "malformed", "limit of 32 levels");
        }
    }

    @Test
    void oneEventReaderMoreThanTheLimitIsRefusedUntilOneLeaves() throws IOException {
        try (LocalService service = Settings.serve("limits: {eventReaders: 1}")) {
            int port = service.api().port();
            try (RawClient reader = new RawClient(port)) {
                reader.begin("GET /v1/events").reply().expect(200);
                RawClient.ask(port, "GET /v1/events").refused(429, "limit", "limits.eventReaders");
            }
            eventually().until(() -> RawClient.ask(port, "GET /v1/events").status() == 200);
        }
    }

    /** The silent clients come last, so their end shows that the others have been quiet for longer than the limit. */
    @Test
    void silentClientsAreClosedButNotThoseThatWaitForTheService() throws Exception {
        byte[] body = Samples.bytes(1, 16 << 20);
        try (LocalService peer = new LocalService(folder);
                LocalService service = Settings.serve(
                        "limits: {idleTimeout: 2s}, receivers: {r: {listen: '127.0.0.1:0'}}, endpoints: {late: {remote: '127.0.0.1:%s', timeout: 60s}, small: {remote: '127.0.0.1:%s', timeout: 60s, queueSize: 64KiB}}",
                        nobody, nobody);
                RawClient held = new RawClient(service.api().port())
                        .begin("PUT /v1/endpoints/small/stream", "Content-Length: " + body.length)) {
            int port = service.api().port();
            FutureTask<Api.Reply> upload =
                    new FutureTask<>(() -> held.write(body).reply());
            Thread.ofPlatform().daemon().start(upload);
            CompletableFuture<String> outcome =
                    sendOverWebSocket("ws://127.0.0.1:" + port + "/v1/endpoints/late/socket");
            try (RawClient waiting = new RawClient(port)
                            .begin("POST /v1/endpoints/late/payloads", "Content-Length: 1")
                            .write(new byte[1]);
                    RawClient events = new RawClient(port).begin("GET /v1/events?types=endpoints.state");
                    RawClient reader = new RawClient(port).begin("GET /v1/receivers/r/stream")) {
                reader.reply().expect(200);
                eventually()
                        .until(() -> RawClient.ask(port, "GET /v1/endpoints/small")
                                .json()
                                .getString("queueLevel")
                                .equals("full"));
                try (RawClient unused = new RawClient(port);
                        RawClient keptAlive = new RawClient(port).begin("GET /healthz");
                        RawClient deaf = new RawClient(port).begin("GET /v1/endpoints/late/socket", RawClient.UPGRADE);
                        RawClient stalled = new RawClient(port)
                                .begin("POST /v1/endpoints/late/payloads", "Content-Length: 2")
                                .write(new byte[1])) {
                    assertThat(unused.rest()).isEmpty();
                    assertThat(keptAlive.rest()).startsWith("HTTP/1.1 200").doesNotContain("408");
                    assertThat(deaf.rest()).startsWith("HTTP/1.1 101").contains("limits.idleTimeout");
                    stalled.reply().refused(408, "idle", "2s", "limits.idleTimeout");
                    assertThat(stalled.rest()).isEmpty();
                }
                assertThat(upload).isNotDone();

                peer.api()
                        .put(
                                "/v1/receivers/r",
                                "{'listen':'127.0.0.1:" + nobody + "','file':'" + folder.resolve("out") + "'}")
                        .expect(201);
                assertThat(waiting.reply().expect(200).json().getString("outcome"))
                        .isEqualTo("delivered");
                assertThat(outcome.get(60, TimeUnit.SECONDS)).contains("delivered");
                assertThat(upload.get(60, TimeUnit.SECONDS).expect(200).json().getInteger("bytes"))
                        .isEqualTo(body.length);
                events.readUntil("\"state\":\"connected\"");
                RawClient.ask(port, "DELETE /v1/receivers/r").expect(204);
                assertThat(reader.readUntil("\r\n\r\n")).isEqualTo("0\r\n\r\n");
                assertThat(folder.resolve("out")).hasSize(body.length + 2L);
            }
        }
    }

    private static CompletableFuture<String> sendOverWebSocket(String url) {
        CompletableFuture<String> outcome = new CompletableFuture<>();
        Api.CLIENT
                .newWebSocketBuilder()
                .buildAsync(URI.create(url), new WebSocket.Listener() {
                    @Override
                    public CompletionStage<?> onText(WebSocket socket, CharSequence text, boolean last) {
                        outcome.complete(text.toString());
                        return null;
                    }
                })
                .join()
                .sendBinary(ByteBuffer.allocate(1), true)
                .join();
        return outcome;
    }

    private String queue(int size) {
        return endpoint.replace("}", ",'queueSize':" + size + "}");
    }
}
