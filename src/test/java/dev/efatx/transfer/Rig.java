package dev.efatx.transfer;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.fabric.Fabric;
import dev.efatx.testing.Api;
import dev.efatx.testing.LocalService;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A fresh service for each test, whose endpoints and receivers are patient unless the test says otherwise. */
abstract class Rig {
    static final String RECEIVER = "/v1/receivers/r";

    /** Holds what is sent with flush=false for as long as a test runs. */
    static final String HOLDING = "'batch':{'linger':'600s'}";

    /** What was published on {@code efatx.errors}. */
    final List<JsonObject> errors = new CopyOnWriteArrayList<>();

    @TempDir
    Path folder;

    LocalService service;
    Api api;

    abstract Fabric fabric();

    /** Called once the service has closed. */
    void checkFabric() {}

    @BeforeEach
    void start() {
        service = new LocalService(fabric(), JsonObject.of("fileRoots", folder.toString()));
        api = service.api();
        service.vertx()
                .eventBus()
                .<JsonObject>consumer("efatx.errors", message -> errors.add(message.body()))
                .completion()
                .await();
    }

    @AfterEach
    void stop() {
        try {
            api.get("/v1/endpoints")
                    .array()
                    .forEach(view -> assertBalanced(((JsonObject) view).getJsonObject("stats")));
            service.server().close().await();
            checkFabric();
        } finally {
            service.close();
        }
        assertThat(errors).noneMatch(error -> error.getString("code").equals("internal"));
    }

    /** Creates the receiver, which appends to {@link #output}, and gives its port. */
    int receiver(String fields) {
        String listen = api.put(
                        RECEIVER,
                        merged(
                                "'listen':'127.0.0.1:" + Samples.freeUdpPort() + "','peerTimeout':'50s','file':'"
                                        + output() + "'",
                                fields))
                .expect(201)
                .json()
                .getString("listen");
        return Integer.parseInt(listen.substring(listen.indexOf(':') + 1));
    }

    void receiverAt(int port) {
        receiver("'listen':'127.0.0.1:" + port + "'");
    }

    static String spec(int port, String fields) {
        return merged("'remote':'127.0.0.1:" + port + "','peerTimeout':'50s','timeout':'50s'", fields);
    }

    /** Creates an endpoint and gives its path. */
    String endpoint(String name, int port, String fields) {
        api.put("/v1/endpoints/" + name, spec(port, fields)).expect(201);
        return "/v1/endpoints/" + name;
    }

    String connected(String name, int port, String fields) {
        String path = endpoint(name, port, fields);
        api.awaitState(path, "connected");
        return path;
    }

    /** An endpoint that is connected to a new receiver. */
    String pair(String fields) {
        return connected("e", receiver(""), fields);
    }

    JsonObject deliver(String endpoint, byte[] payload) {
        JsonObject outcome =
                api.post(endpoint + "/payloads", payload).expect(200).json();
        assertThat(outcome.getString("outcome")).isEqualTo("delivered");
        assertThat(outcome.getInteger("bytes")).isEqualTo(payload.length);
        return outcome;
    }

    /** Has a payload accepted, and gives its id. */
    String submit(String endpoint, byte[] payload) {
        return api.post(endpoint + "/payloads?wait=false", payload)
                .expect(202)
                .json()
                .getString("id");
    }

    /** The same with flush=false. */
    String hold(String endpoint, byte[] payload) {
        return api.post(endpoint + "/payloads?wait=false&flush=false", payload)
                .expect(202)
                .json()
                .getString("id");
    }

    /** Waits for a payload's outcome, and gives it with its cause, such as {@code failed timeout}. */
    String outcome(String endpoint, String id) {
        return outcome(endpoint, id, "50s");
    }

    String outcome(String endpoint, String id, String timeout) {
        JsonObject json = api.get(endpoint + "/payloads/" + id + "?timeout=" + timeout)
                .expect(200)
                .json();
        return json.getString("outcome") + (json.getString("cause") == null ? "" : " " + json.getString("cause"));
    }

    /** Has a payload time out after it has begun, which resets the connection. On a slow host one may not get so far. */
    JsonObject timeOutOnceBegun(String endpoint) {
        JsonObject failure = eventually()
                .until(
                        () -> api.post(endpoint + "/payloads", Samples.bytes(1, 100))
                                .refused(504, "timeout")
                                .json(),
                        answer -> answer.getInteger("packets") > 0);
        assertThat(stat(endpoint, "resets")).isEqualTo(1);
        awaitError("endpoints/e", "timeout");
        return failure;
    }

    long stat(String path, String name) {
        return api.stats(path).getLong(name);
    }

    void awaitStat(String path, String name, long value) {
        eventually().untilAsserted(() -> assertThat(stat(path, name)).as(name).isEqualTo(value));
    }

    String field(String path, String name) {
        return api.get(path).expect(200).json().getString(name);
    }

    JsonObject awaitError(String resource, String code) {
        return eventually()
                .until(
                        () -> errors.stream()
                                .filter(error -> error.getString("resource").equals(resource)
                                        && error.getString("code").equals(code))
                                .findFirst(),
                        found -> found.isPresent())
                .orElseThrow();
    }

    Path output() {
        return folder.resolve("output");
    }

    byte[] written() {
        try {
            return Files.readAllBytes(output());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void assertOutput(byte[]... payloads) {
        assertSameBytes(written(), Samples.joined(List.of(payloads)));
    }

    /** Says where they differ, without printing megabytes. */
    static void assertSameBytes(byte[] actual, byte[] expected) {
        assertThat(Arrays.mismatch(actual, expected))
                .as("first difference between %d bytes and the %d expected", actual.length, expected.length)
                .isEqualTo(-1);
    }

    /** Makes {@link #output} a named pipe, so that the sink is stuck until somebody reads it. */
    void makeOutputAPipe() throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("mkfifo", output().toString()).start().waitFor())
                .isZero();
    }

    private static void assertBalanced(JsonObject stats) {
        assertThat(stats.getLong("pending")).isNotNegative();
        assertThat(stats.getLong("delivered")
                        + stats.getLong("sent")
                        + stats.getLong("failed")
                        + stats.getLong("pending"))
                .isEqualTo(stats.getLong("accepted"));
        assertThat(stats.getJsonObject("failedByCause").stream()
                        .mapToLong(cause -> ((Number) cause.getValue()).longValue())
                        .sum())
                .isEqualTo(stats.getLong("failed"));
    }

    private static String merged(String defaults, String fields) {
        return parse(defaults).mergeIn(parse(fields)).encode();
    }

    private static JsonObject parse(String fields) {
        return new JsonObject("{" + fields.replace('\'', '"') + "}");
    }
}
