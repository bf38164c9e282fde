package dev.efatx.bench;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.HttpServerOptions;

/** A Vert.x server that answers each request once it has read it. It prints its port. */
public final class AnsweringServer {
    private AnsweringServer() {}

    public static void main(String[] arguments) {
        System.out.println(Vertx.vertx(new VertxOptions().setPreferNativeTransport(true))
                .createHttpServer(new HttpServerOptions().setHttp2ClearTextEnabled(false))
                .requestHandler(
                        request -> request.endHandler(_ -> request.response().end()))
                .listen(0, "127.0.0.1")
                .await()
                .actualPort());
    }
}
