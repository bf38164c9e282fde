package dev.efatx;

import static dev.efatx.testing.Samples.bytes;
import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.efatx.api.EfatxException;
import dev.efatx.api.Endpoint;
import dev.efatx.api.ErrorReport;
import dev.efatx.api.Outcome;
import dev.efatx.api.ReceivedPayload;
import dev.efatx.api.Receiver;
import dev.efatx.api.SendOptions;
import dev.efatx.testing.Api;
import io.vertx.core.Context;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.ThreadingModel;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.ReplyException;
import io.vertx.core.file.AsyncFile;
import io.vertx.core.file.OpenOptions;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class EfatxTest {
    private final List<Buffer> received = new CopyOnWriteArrayList<>();
    private Vertx vertx;
    private Efatx efatx;
    private Receiver receiver;

    @AfterEach
    void close() {
        efatx.close().await();
        assertThat(vertx.deploymentIDs()).isEmpty();
        vertx.close().await();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFileIsPipedToAFileWithOrWithoutEpoll(boolean epoll, @TempDir Path folder) throws IOException {
        deploy(new VertxOptions().setPreferNativeTransport(epoll).setEventLoopPoolSize(epoll ? 4 : 1));
        assertThat(vertx.isNativeTransportEnabled()).isEqualTo(epoll);
        assertThat(efatx.httpPort()).isEmpty();
        Path in = Files.write(folder.resolve("in"), bytes(1, 20_000_001));
        Future<Void> written = receiver.pipeTo(open(folder.resolve("out")));

        open(in).pipeTo(endpoint(JsonObject.of("queueSize", "256KiB"))).await();
        receiver.close().await();
        written.await();

        assertThat(folder.resolve("out")).hasSameBinaryContentAs(in);
    }

    @Test
    void aPipeGoesOnIfItsDestinationDrainsBeforeItListens(@TempDir Path folder) {
        deploy(new VertxOptions());
        AsyncFile file = open(folder.resolve("out"));
        AtomicBoolean full = new AtomicBoolean();
        // It is full for one look after each write, and never tells of its drain.
        AsyncFile elsewhere = (AsyncFile) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {AsyncFile.class}, (self, method, arguments) -> {
                    boolean wasFull = full.getAndSet(method.getName().equals("write"));
                    return switch (method.getName()) {
                        case "writeQueueFull" -> wasFull;
                        case "drainHandler" -> self;
                        default -> method.invoke(file, arguments);
                    };
                });
        Future<Void> written = receiver.pipeTo(elsewhere);
        Endpoint endpoint = endpoint(new JsonObject());

        endpoint.write(Buffer.buffer("one"));
        endpoint.write(Buffer.buffer("two"));
        endpoint.end().await();
        receiver.close().await();
        written.await();

        assertThat(folder.resolve("out")).hasContent("onetwo");
    }

    @Test
    void aPausedReceiverFillsTheWriteQueueAndResumingDrainsIt() {
        deploy(new VertxOptions());
        receiver.pause().handler(received::add);
        Endpoint endpoint = endpoint(JsonObject.of("queueSize", "1MiB", "timeout", "5m"));
        int written = 0;
        for (; written < 8; written++) {
            endpoint.write(Buffer.buffer(bytes(written, 128 * 1024))).await();
        }
        for (; !endpoint.writeQueueFull(); written++) {
            endpoint.write(Buffer.buffer(bytes(written, 128 * 1024)));
        }
        AtomicBoolean drained = new AtomicBoolean();
        endpoint.drainHandler(_ -> drained.set(true));
        assertThat(written).as("the queue, and a mebibyte waiting for it").isEqualTo(16);
        eventually()
                .until(() -> endpoint.status().await().getString("queueLevel").equals("full"));

        receiver.fetch(1);
        eventually()
                .until(() -> endpoint.status().await().getJsonObject("stats").getLong("delivered") == 1);
        assertThat(drained).isFalse();
        receiver.resume();

        eventually().untilTrue(drained);
        endpoint.end().await();
        assertThat(received).hasSize(16).last().isEqualTo(Buffer.buffer(bytes(15, 128 * 1024)));
    }

    @Test
    void wholesThatAreWrittenWithoutWaitingArriveInTheOrderWritten() {
        deploy(new VertxOptions());
        receiver.handler(received::add);
        Endpoint endpoint = endpoint(JsonObject.of("queueSize", "256KiB"));
        List<Buffer> parts = IntStream.range(0, 200)
                .mapToObj(i -> Buffer.buffer(bytes(i, 50_000)))
                .toList();

        parts.subList(0, 100).forEach(endpoint::write);
        Future<Void> first = endpoint.end();
        parts.subList(100, 200).forEach(endpoint::write);
        Future.all(first, endpoint.end()).await();

        assertThat(received).isEqualTo(parts);
    }

    @Test
    void aCallbackThatBlocksHoldsUpNoEndpoint() {
        deploy(new VertxOptions());
        Endpoint endpoint = endpoint(new JsonObject());
        CompletableFuture<Void> release = new CompletableFuture<>();
        CompletableFuture<String> thread = new CompletableFuture<>();
        endpoint.send(Buffer.buffer("one")).onComplete(_ -> {
            thread.complete(Thread.currentThread().getName());
            release.join();
        });
        receiver.handler(received::add);

        try {
            assertThat(thread.join()).doesNotContain("eventloop");
            CompletableFuture<Outcome> second = new CompletableFuture<>();
            vertx.runOnContext(_ -> endpoint.send(Buffer.buffer("two")).onSuccess(second::complete));
            assertThat(second.join().status()).isEqualTo(Outcome.Status.DELIVERED);
        } finally {
            release.complete(null);
        }
    }

    @Test
    void anEmbedderCreatesPatchesUploadsInAFormatAndReadsPayloadsWithTheirTimes() {
        deploy(new VertxOptions());
        List<ReceivedPayload> payloads = new CopyOnWriteArrayList<>();
        receiver.payloads().handler(payloads::add);
        JsonObject spec = JsonObject.of("remote", "127.0.0.1:" + receiver.port());
        Endpoint endpoint = efatx.createEndpoint("out", spec).await();
        assertThatThrownBy(() -> efatx.createEndpoint("out", spec).await()).hasMessageContaining("already an endpoint");
        assertThatThrownBy(() -> efatx.createReceiver("in", JsonObject.of("listen", "127.0.0.1:0"))
                        .await())
                .hasMessageContaining("already a receiver");
        assertThatThrownBy(() ->
                        efatx.patchReceiver("in", JsonObject.of("file", "f")).await())
                .hasMessageContaining("cannot change in place");
        efatx.patchEndpoint("out", new JsonObject("{\"streams\": {\"2\": {\"audio\": {\"order\": \"M\"}}}}"))
                .await();
        SendOptions options =
                SendOptions.DEFAULT.withFormat("s16le").withUserData(3).withTimestampNanos(5);

        endpoint.upload(options)
                .end(Buffer.buffer(new byte[2 * 961]).setShortLE(1920, (short) 0x1234))
                .await();

        assertThat(payloads)
                .extracting(ReceivedPayload::stream, ReceivedPayload::timestampNanos, ReceivedPayload::userData)
                .containsExactly(tuple(2, 5L, 3L), tuple(2, 20_000_005L, 3L));
        assertThat(payloads.getLast().bytes().getBytes()).containsExactly(0x12, 0x34, 0);
        assertThat(endpoint.send(Buffer.buffer(new byte[2]), options).await().destinations())
                .isEqualTo(Map.of("default", "delivered"));
    }

    @Test
    void nothingIsWrittenAfterAPartHasFailedUntilTheStreamIsEnded() {
        deploy(new VertxOptions());
        List<ErrorReport> errors = new CopyOnWriteArrayList<>();
        efatx.errorHandler(errors::add);
        receiver.handler(payload -> {
            if (payload.toString().equals("bad")) {
                throw new IllegalStateException("indigestible");
            }
            received.add(payload);
        });
        Endpoint endpoint = endpoint(new JsonObject());
        CompletableFuture<Throwable> heard = new CompletableFuture<>();
        endpoint.exceptionHandler(heard::complete);

        List.of("one", "bad", "three").forEach(text -> endpoint.write(Buffer.buffer(text)));

        assertThat(heard.join()).hasMessageContaining("sink").hasMessageContaining("indigestible");
        assertThatThrownBy(() -> endpoint.write(Buffer.buffer("four")).await()).isInstanceOf(EfatxException.class);
        assertThatThrownBy(() -> endpoint.end().await()).hasMessageContaining("indigestible");
        endpoint.end(Buffer.buffer("anew")).await();
        assertThat(received).map(Buffer::toString).containsExactly("one", "anew");
        assertThat(errors)
                .extracting(error -> error.resource() + " " + error.code())
                .contains("receivers/in sink", "endpoints/out sink");
    }

    @Test
    void aPartIsNotWrittenToAReplacementBeforeTheEarlierPartsFailureHasBeenHeard() {
        deploy(new VertxOptions());
        Endpoint endpoint = endpoint(new JsonObject());
        Vertx other = Vertx.vertx();
        CompletableFuture<Void> written = new CompletableFuture<>();
        CompletableFuture<Void> busy = new CompletableFuture<>();
        other.runOnContext(_ -> {
            endpoint.write(Buffer.buffer("one"));
            written.complete(null);
            busy.join();
        });
        try {
            written.join();
            endpoint(JsonObject.of("queueSize", "1MiB"));

            assertThatThrownBy(() -> endpoint.write(Buffer.buffer("two")).await())
                    .hasMessageContaining("the endpoint was replaced");
        } finally {
            busy.complete(null);
            other.close().await();
        }
    }

    @Test
    void aFailedReplacementLeavesNoReceiverBehindWhoseStreamHasEnded() throws IOException {
        deploy(new VertxOptions());
        CompletableFuture<Void> ended = new CompletableFuture<>();
        receiver.endHandler(ended::complete);
        try (DatagramSocket _ = new DatagramSocket(receiver.port(), InetAddress.ofLiteral("127.0.0.2"))) {
            assertThatThrownBy(() -> efatx.receiver("in", JsonObject.of("listen", "127.0.0.2:" + receiver.port()))
                            .await())
                    .hasMessageContaining("already in use");
        }

        ended.join();
        try (DatagramSocket again = new DatagramSocket(receiver.port(), InetAddress.getLoopbackAddress())) {
            assertThat(again.getLocalPort()).isEqualTo(receiver.port());
        }
    }

    @Test
    void aSendCarriesItsOptionsAndAnswersOnTheCallersContext() {
        deploy(new VertxOptions());
        receiver.handler(received::add);
        Endpoint endpoint =
                endpoint(new JsonObject("{\"streams\": {\"3\": {\"ancillary\": {}}, \"4\": {\"ancillary\": {}}}}"));
        Context caller = vertx.getOrCreateContext();
        CompletableFuture<Context> answeredOn = new CompletableFuture<>();

        Outcome outcome = endpoint.send(
                        Buffer.buffer("word"),
                        SendOptions.DEFAULT
                                .withStream(4)
                                .withTimestampNanos(5_000_000_006L)
                                .withUserData(-1))
                .await();
        caller.runOnContext(_ -> endpoint.send(Buffer.buffer("more"), SendOptions.DEFAULT.withStream(3))
                .onComplete(_ -> answeredOn.complete(Vertx.currentContext())));

        assertThat(outcome)
                .extracting(Outcome::status, Outcome::cause, Outcome::detail, Outcome::bytes)
                .containsExactly(Outcome.Status.DELIVERED, null, null, 4);
        JsonObject stream = receiver.status().await().getJsonObject("streams").getJsonObject("4");
        assertThat(stream.getString("timestamp") + " " + stream.getString("userData"))
                .isEqualTo("5:000000006 18446744073709551615");
        assertThat(answeredOn.join()).isSameAs(caller);
        assertThatThrownBy(() -> endpoint.send(Buffer.buffer("odd"), SendOptions.DEFAULT.withStream(3))
                        .await())
                .isInstanceOfSatisfying(
                        EfatxException.class,
                        refusal -> assertThat(refusal.code()).isEqualTo("wrong-size"));
    }

    @Test
    void aHandlerThatAwaitsOnAVirtualThreadGetsEachPayloadOnce() {
        deploy(new VertxOptions());
        vertx.deployVerticle(
                        _ -> efatx.receiver("in", JsonObject.of("listen", "127.0.0.1:0"))
                                .onSuccess(opened -> receiver = opened),
                        new DeploymentOptions().setThreadingModel(ThreadingModel.VIRTUAL_THREAD))
                .await();
        receiver.handler(payload -> {
            vertx.timer(5).await();
            received.add(payload);
        });
        Endpoint endpoint = endpoint(new JsonObject());
        List<Buffer> payloads = IntStream.range(0, 20)
                .mapToObj(i -> Buffer.buffer(bytes(i, 100_000)))
                .toList();

        payloads.forEach(payload -> endpoint.write(payload).await());
        endpoint.end().await();

        assertThat(received).isEqualTo(payloads);
        efatx.close().await();
        vertx.deploymentIDs().forEach(id -> vertx.undeploy(id).await());
    }

    @Test
    void aLiveFileSourceWithoutARateWaitsOutAStallAndDropsNothing(@TempDir Path folder) throws IOException {
        deploy(new VertxOptions());
        Path file = Files.write(folder.resolve("in"), bytes(1, 1000));
        Endpoint endpoint = endpoint(JsonObject.of(
                "live",
                true,
                "timeout",
                "100ms",
                "queueSize",
                "4KiB",
                "source",
                JsonObject.of("file", file.toString(), "loop", true, "payloadSize", 1000)));
        eventually()
                .until(() -> endpoint.status().await().getJsonObject("stats").getLong("resets") >= 2);

        receiver.handler(received::add);

        eventually().until(() -> received.size() > 20);
        assertThat(endpoint.status()
                        .await()
                        .getJsonObject("stats")
                        .getJsonObject("failedByCause")
                        .getLong("dropped", 0L))
                .isZero();
    }

    @Test
    void aBusRequestIsAnsweredWithItsOutcome() {
        deploy(new VertxOptions());
        receiver.handler(received::add);
        endpoint(new JsonObject());

        JsonObject outcome = request("out", Buffer.buffer("hello"));

        assertThat(outcome.getString("outcome")).isEqualTo("delivered");
        assertThat(received).containsExactly(Buffer.buffer("hello"));
        assertThatThrownBy(() -> request("other", "x"))
                .isInstanceOfSatisfying(
                        ReplyException.class,
                        failure -> assertThat(failure.failureCode()).isEqualTo(404));
        assertThatThrownBy(() -> request("out", new byte[(1 << 20) + 1])).hasMessageStartingWith("too-large");
    }

    @Test
    void thereIsAnHttpServerIfTheConfigurationHasOne() {
        vertx = Vertx.vertx();
        assertThatThrownBy(() -> Efatx.deploy(vertx, JsonObject.of("htp", new JsonObject()))
                        .await())
                .hasMessageContaining("did you mean 'http'");

        efatx = Efatx.deploy(vertx, JsonObject.of("http", JsonObject.of("listen", "127.0.0.1:0")))
                .await();

        new Api(efatx.httpPort().orElseThrow()).get("/readyz").expect(200);
    }

    private void deploy(VertxOptions options) {
        vertx = Vertx.vertx(options);
        efatx = Efatx.deploy(vertx, new JsonObject()).await();
        receiver = efatx.receiver("in", JsonObject.of("listen", "127.0.0.1:0")).await();
    }

    private Endpoint endpoint(JsonObject spec) {
        return efatx.endpoint("out", spec.put("remote", "127.0.0.1:" + receiver.port()))
                .await();
    }

    private AsyncFile open(Path file) {
        return vertx.fileSystem().open(file.toString(), new OpenOptions()).await();
    }

    private JsonObject request(String endpoint, Object payload) {
        return vertx.eventBus()
                .<JsonObject>request(
                        "efatx.endpoints.send", payload, new DeliveryOptions().addHeader("endpoint", endpoint))
                .await()
                .body();
    }
}
