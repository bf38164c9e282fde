package dev.efatx.process;

import dev.efatx.Efatx;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;

/** An embedder whose receiver's handler takes whatever fits its heap. */
final class SmallEmbedder {
    private SmallEmbedder() {}

    static void main() {
        Efatx efatx = Efatx.deploy(Vertx.vertx(), JsonObject.of("http", JsonObject.of("listen", "127.0.0.1:0")))
                .await();
        dev.efatx.api.Receiver receiver =
                efatx.receiver("r", JsonObject.of("listen", "127.0.0.1:0")).await();
        receiver.handler(_ -> {});
        efatx.endpoint("e", JsonObject.of("remote", "127.0.0.1:" + receiver.port()))
                .await();
        System.out.println("efatx is listening on 127.0.0.1:" + efatx.httpPort().orElseThrow() + " ");
    }
}
