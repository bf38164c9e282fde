package dev.efatx.bench;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.HttpServerOptions;
import java.io.IOException;

/** A Vert.x server that reads bodies and throws them away. It prints its port, and ends with its standard input. */
public final class DiscardServer {
    private DiscardServer() {}

    public static void main(String[] arguments) throws IOException {
        Vertx vertx = Vertx.vertx(new VertxOptions().setPreferNativeTransport(true));
        System.out.println(vertx.createHttpServer(
                        new HttpServerOptions().setMaxChunkSize(256 * 1024).setHandle100ContinueAutomatically(true))
                .requestHandler(request -> request.handler(_ -> {})
                        .endHandler(_ -> request.response().end()))
                .listen(0, "127.0.0.1")
                .await()
                .actualPort());
        System.in.readAllBytes();
        vertx.close().await();
    }
}
