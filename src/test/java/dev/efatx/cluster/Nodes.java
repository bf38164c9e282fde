package dev.efatx.cluster;

import static org.awaitility.Awaitility.await;

import dev.efatx.testing.Api;
import dev.efatx.testing.Program;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;

/** What the tests of clusters share. */
public final class Nodes {
    /** Below the ports that the kernel hands out, so that none is taken while its node is down. */
    private static int nextPort = ThreadLocalRandom.current().nextInt(12_000, 30_000);

    /** An open event stream, and the events that it has given. */
    record Follower(Stream<String> lines, List<JsonObject> events) implements AutoCloseable {
        @Override
        public void close() {
            lines.close();
        }
    }

    private Nodes() {}

    public static ConditionFactory eventually() {
        return await().atMost(Program.PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(100));
    }

    public static synchronized int freePort() {
        IOException last = null;
        for (int tries = 0; tries < 100; tries++) {
            try (ServerSocket socket = new ServerSocket(nextPort++, 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (IOException e) {
                last = e;
            }
        }
        throw new UncheckedIOException(last);
    }

    /** A node's whole configuration. */
    public static JsonObject settings(String name, int port, int... members) {
        return JsonObject.of(
                "links", JsonObject.of("interval", "250ms"),
                "cluster",
                        JsonObject.of(
                                "node",
                                name,
                                "listen",
                                "127.0.0.1:" + port,
                                "members",
                                new JsonArray(Arrays.stream(members)
                                        .mapToObj(member -> "127.0.0.1:" + member)
                                        .toList())));
    }

    static List<String> names(Api api) {
        return api.get("/v1/nodes").expect(200).array().stream()
                .map(node -> ((JsonObject) node).getString("name"))
                .toList();
    }

    static Follower follow(Api api, String path) {
        Stream<String> lines = Api.CLIENT
                .sendAsync(
                        HttpRequest.newBuilder(URI.create(api.url(path))).build(), HttpResponse.BodyHandlers.ofLines())
                .join()
                .body();
        List<JsonObject> events = new CopyOnWriteArrayList<>();
        // Closing the stream ends the thread with an exception.
        Thread.ofVirtual()
                .uncaughtExceptionHandler((_, _) -> {})
                .start(() -> lines.filter(line -> line.startsWith("data: "))
                        .forEach(line -> events.add(new JsonObject(line.substring(6)))));
        return new Follower(lines, events);
    }
}
