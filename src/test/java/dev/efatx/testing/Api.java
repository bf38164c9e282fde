package dev.efatx.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;

/** A client of one service's HTTP API on loopback. In the JSON that it is given, ' stands for ". */
public record Api(int port) {
    public static final HttpClient CLIENT = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    /** An answer. */
    public record Reply(int status, String body) {
        public JsonObject json() {
            return new JsonObject(body);
        }

        public JsonArray array() {
            return new JsonArray(body);
        }

        public Reply expect(int expected) {
            assertThat(status).as(body).isEqualTo(expected);
            return this;
        }

        /** Checks that it is this problem, and that its detail says these things. */
        public Reply refused(int expected, String code, String... words) {
            assertThat(expect(expected).json().getString("code")).as(body).isEqualTo(code);
            for (String word : words) {
                assertThat(json().getString("detail")).contains(word);
            }
            return this;
        }
    }

    public String url(String path) {
        return "http://127.0.0.1:" + port + path;
    }

    public CompletableFuture<Reply> begin(String method, String path, byte[] body) {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url(path)))
                .timeout(Program.PATIENCE)
                .method(method, HttpRequest.BodyPublishers.ofByteArray(body))
                .build();
        return CLIENT.sendAsync(request, HttpResponse.BodyHandlers.ofString())
                .thenApply(response -> new Reply(response.statusCode(), response.body()));
    }

    public Reply get(String path) {
        return begin("GET", path, new byte[0]).join();
    }

    /** An endpoint or receiver that names no provider gets the one under test. */
    public Reply put(String path, String json) {
        String body = json.replace('\'', '"');
        if (Providers.needsNaming() && path.matches("/v1/(endpoints|receivers)/[^/]+")) {
            JsonObject fields = new JsonObject(body);
            fields.getMap().putIfAbsent("provider", Providers.UNDER_TEST);
            body = fields.encode();
        }
        return begin("PUT", path, body.getBytes(StandardCharsets.UTF_8)).join();
    }

    public Reply patch(String path, String json) {
        return begin("PATCH", path, json.replace('\'', '"').getBytes(StandardCharsets.UTF_8))
                .join();
    }

    /** A response's body as it comes, once its head has. */
    public InputStream read(String path) {
        HttpResponse<InputStream> response = CLIENT.sendAsync(
                        HttpRequest.newBuilder(URI.create(url(path))).build(),
                        HttpResponse.BodyHandlers.ofInputStream())
                .join();
        assertThat(response.statusCode()).isEqualTo(200);
        return response.body();
    }

    public Reply post(String path) {
        return post(path, new byte[0]);
    }

    public Reply post(String path, byte[] body) {
        return begin("POST", path, body).join();
    }

    public Reply delete(String path) {
        return begin("DELETE", path, new byte[0]).join();
    }

    /** Creates a receiver on any port, with these further fields, and gives the port. */
    public int receiver(String name, String fields) {
        String listen = put(
                        "/v1/receivers/" + name,
                        "{'listen':'127.0.0.1:" + Samples.freeUdpPort() + "'" + more(fields) + "}")
                .expect(201)
                .json()
                .getString("listen");
        return Integer.parseInt(listen.substring(listen.indexOf(':') + 1));
    }

    /** Creates an endpoint to a port of loopback, with these further fields, and gives its path. */
    public String endpoint(String name, int remotePort, String fields) {
        put("/v1/endpoints/" + name, "{'remote':'127.0.0.1:" + remotePort + "'" + more(fields) + "}")
                .expect(201);
        return "/v1/endpoints/" + name;
    }

    /** The same, once it is connected. */
    public String connected(String name, int remotePort, String fields) {
        String path = endpoint(name, remotePort, fields);
        awaitState(path, "connected");
        return path;
    }

    public JsonObject awaitState(String path, String state) {
        return get(path + "?timeout=50s&waitFor=" + state).expect(200).json();
    }

    public JsonObject stats(String path) {
        return get(path).expect(200).json().getJsonObject("stats");
    }

    private static String more(String fields) {
        return fields.isEmpty() ? "" : "," + fields;
    }
}
