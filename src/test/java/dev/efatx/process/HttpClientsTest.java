package dev.efatx.process;

import static dev.efatx.process.RawRequest.CHUNKED;
import static dev.efatx.process.Services.PATIENT;
import static dev.efatx.process.Services.PATIENT_PEER;
import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.efatx.testing.Api;
import dev.efatx.testing.Program;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Clients that leave early, wait for leave to send, or ask for the wrong thing. */
class HttpClientsTest {
    private static final int QUEUE = 256 * 1024;
    private static final String PATH = "/v1/endpoints/out";

    @TempDir
    static Path folder;

    private static Program service;
    private static Api api;
    private Pipe output;

    @BeforeAll
    static void start() throws IOException {
        service = Services.serve(folder, "");
        api = service.api();
    }

    @BeforeEach
    void connect() throws IOException {
        output = new Pipe(folder.resolve("output"));
        int port = api.receiver("in", PATIENT_PEER + ",'bufferSize':" + QUEUE + ",'file':'" + output.path() + "'");
        api.connected("out", port, PATIENT + ",'queueSize':" + QUEUE);
    }

    @AfterEach
    void nothingIsLeftOver() throws IOException {
        try (Pipe pipe = output) {
            api.delete(PATH).expect(204);
            api.delete("/v1/receivers/in").expect(204);
            Files.delete(pipe.path());
            assertThat(pipe.unread()).isZero();
        }
        assertThat(api.get("/v1/endpoints").array()).isEmpty();
        assertThat(api.get("/v1/receivers").array()).isEmpty();
        Services.assertNoStackTrace(service);
    }

    @AfterAll
    static void stop() {
        service.close();
    }

    /** As ffmpeg does. The smaller body fits the sockets' buffers, and the larger does not. */
    @ParameterizedTest
    @ValueSource(ints = {1_500_001, 20_000_001})
    void aClientThatClosesUnansweredWhileItIsHeldBackLosesNothing(int size) {
        byte[] body = Samples.bytes(size, size);
        int step = 50_000;
        CompletableFuture<?> client = Background.call(() -> {
            try (RawRequest request =
                    new RawRequest(api, PATH + "/stream?payloadSize=" + step, CHUNKED, "Connection: close")) {
                request.writeChunks(body);
                request.endChunks();
            }
            return true;
        });
        eventually().until(() -> api.get(PATH).json().getString("queueLevel").equals("full"));
        ByteArrayOutputStream arrived = new ByteArrayOutputStream();
        while (!client.isDone()) {
            arrived.writeBytes(output.read(step));
            eventually()
                    .until(() -> client.isDone()
                            || api.get(PATH).json().getString("queueLevel").equals("full"));
        }
        client.join();
        assertThat(api.stats(PATH).getInteger("accepted"))
                .as("accepted when the client had gone")
                .isLessThan(size / step);

        arrived.writeBytes(output.read(size - arrived.size()));
        assertThat(Arrays.mismatch(arrived.toByteArray(), body)).isEqualTo(-1);
        eventually().until(() -> api.stats(PATH).getLong("bytes") == size);
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void aPayloadThatBreaksOffIsNotSentAndFreesItsRoom(boolean chunked, boolean reset) throws IOException {
        try (RawRequest request = new RawRequest(
                api, PATH + "/payloads", chunked ? CHUNKED : "Content-Length: " + QUEUE, "Expect: 100-continue")) {
            request.answer().expect(100);
            if (chunked) {
                request.writeChunks(new byte[QUEUE / 2]);
            } else {
                request.write(new byte[QUEUE / 2]);
            }
            if (reset) {
                request.reset();
            }
        }
        assertTheWholeQueueIsFree();
        assertThat(api.stats(PATH).getMap()).containsEntry("accepted", 1).containsEntry("delivered", 1);
    }

    @Test
    void aStreamWhoseCurlIsKilledEndsAtItsLastWholePayload() throws IOException {
        byte[] body = Samples.bytes(1, 390_000);
        try (Program curl = Program.start("curl", "-sS", "-T", "-", api.url(PATH + "/stream?payloadSize=100000"))) {
            CompletableFuture<?> fed = Background.call(() -> {
                curl.process().getOutputStream().write(body);
                curl.process().getOutputStream().flush();
                return true;
            });
            assertThat(output.read(300_000)).isEqualTo(Arrays.copyOf(body, 300_000));
            fed.join();
        }
        assertTheWholeQueueIsFree();
        assertThat(api.stats(PATH).getMap()).containsEntry("accepted", 4).containsEntry("delivered", 4);
    }

    @Test
    void aClientThatExpectsLeaveToSendGetsIt() throws IOException {
        try (RawRequest request = new RawRequest(api, PATH + "/stream", CHUNKED, "Expect: 100-continue")) {
            request.answer().expect(100);
            request.writeChunks(new byte[] {1, 2, 3});
            request.endChunks();
            assertThat(request.answer().expect(200).json().getInteger("delivered"))
                    .isEqualTo(1);
        }
        assertThat(output.read(3)).containsExactly(1, 2, 3);
    }

    @ParameterizedTest
    @CsvSource({
        "/v1/endpoints/absent/stream, 404, not-found, absent",
        "/v1/endpoints/out/payloads, 413, too-large, queueSize",
        "/v1/endpoints/out/stream?payloadSize=1GiB, 413, too-large, queueSize",
        "/v1/endpoints/out/stream?payloadsize=1, 400, unknown-field, payloadSize"
    })
    void aRefusalComesInPlaceOfLeaveToSend(String path, int status, String code, String word) throws IOException {
        try (RawRequest request = new RawRequest(api, path, "Content-Length: 9000000", "Expect: 100-continue")) {
            request.answer().refused(status, code, word);
        }
        assertThat(api.stats(PATH).getLong("accepted")).isZero();
    }

    @Test
    void urllibSeesARefusalThatCameBeforeItHadSentItsBody() {
        String script = """
                import sys, urllib.error, urllib.request
                try:
                    urllib.request.urlopen(sys.argv[1], data=bytes(16_000_000))
                except urllib.error.HTTPError as refusal:
                    print(refusal.read().decode())
                """;
        JsonObject problem = new JsonObject(Program.output("python3", "-c", script, api.url(PATH + "/payloads")));
        assertThat(problem.getString("code")).isEqualTo("too-large");
    }

    @Test
    void aClientThatNeverReadsItsRefusalIsCutOffAndTheRefusalIsKept() throws IOException {
        long start = System.nanoTime();
        try (RawRequest request = new RawRequest(api, PATH + "/stream?payloadSize=2GB", CHUNKED, "Connection: close")) {
            eventually()
                    .untilAsserted(() -> assertThatIOException().isThrownBy(() -> request.writeChunks(new byte[1000])));
        }
        Services.measured("closed after an early refusal", Services.secondsSince(start), "s");
        assertThat(Services.secondsSince(start))
                .as("the body was read for a while first")
                .isGreaterThan(1);
        assertThat(api.get(PATH).json().getJsonObject("lastError").getString("code"))
                .isEqualTo("too-large");
        service.awaitOutput("refused POST .*/stream.*2000000000");
    }

    @Test
    void badRequestsAreRefusedWithTheirCauseAndCreateNothing() throws IOException {
        String remote = "'remote':'127.0.0.1:" + Samples.freeUdpPort() + "'";
        api.put("/v1/endpoints/bad!name", "{" + remote + "}").refused(400, "invalid-name", "bad!name");
        api.put("/v1/endpoints/new", "{" + remote + ",'queuesize':1}")
                .refused(400, "unknown-field", "queuesize", "queueSize");
        api.put("/v1/endpoints/new", "{\n" + remote + ",\n'live' true}").refused(400, "malformed", "line 3");
        api.put("/v1/endpoints/new", "{" + remote + ",'provider':'efa','device':'absent0'}")
                .refused(400, "provider-unavailable", "provider efa");
        try (DatagramSocket busy = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            String listen = "127.0.0.1:" + busy.getLocalPort();
            api.put("/v1/receivers/new", "{'listen':'" + listen + "','file':'" + folder.resolve("never") + "'}")
                    .refused(409, "address-in-use", listen);
        }
        assertThat(folder.resolve("never")).doesNotExist();
        api.post(PATH + "/payloads").refused(400, "empty-payload", "empty");
        api.post(PATH + "/payloads", new byte[QUEUE + 1]).refused(413, "too-large", "queueSize");
        assertTheWholeQueueIsFree();
    }

    private void assertTheWholeQueueIsFree() {
        byte[] bytes = Samples.bytes(2, QUEUE);
        CompletableFuture<Api.Reply> reply = api.begin("POST", PATH + "/payloads", bytes);
        assertThat(output.read(QUEUE)).isEqualTo(bytes);
        reply.join().expect(200);
    }
}
