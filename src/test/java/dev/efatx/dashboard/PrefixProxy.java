package dev.efatx.dashboard;

import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerRequest;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A reverse proxy on loopback that puts a service below a path. It ends with its Vert.x. */
final class PrefixProxy {
    private static final String PREFIX = "/studio/efatx";

    private final List<String> strays = new CopyOnWriteArrayList<>();
    private final HttpClient client;
    private final HttpServer server;
    private final int servicePort;

    PrefixProxy(Vertx vertx, int servicePort) {
        this.servicePort = servicePort;
        client = vertx.createHttpClient();
        server = vertx.createHttpServer()
                .requestHandler(this::forward)
                .listen(0, "127.0.0.1")
                .await();
    }

    String url(String path) {
        return "http://127.0.0.1:" + server.actualPort() + PREFIX + path;
    }

    /** What was asked for outside the prefix. */
    List<String> strays() {
        return List.copyOf(strays);
    }

    private void forward(HttpServerRequest request) {
        if (!request.uri().startsWith(PREFIX + "/")) {
            strays.add(request.uri());
            request.response().setStatusCode(404).end();
            return;
        }
        String uri = request.uri().substring(PREFIX.length());
        request.body()
                .compose(body -> client.request(request.method(), servicePort, "127.0.0.1", uri)
                        .compose(onward -> {
                            onward.headers().setAll(request.headers());
                            return onward.send(body);
                        })
                        .compose(answer -> {
                            request.response()
                                    .setStatusCode(answer.statusCode())
                                    .headers()
                                    .setAll(answer.headers());
                            return request.response().send(answer);
                        }))
                .onFailure(_ -> request.connection().close());
    }
}
