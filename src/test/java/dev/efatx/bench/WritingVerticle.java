package dev.efatx.bench;

import dev.efatx.Efatx;
import dev.efatx.api.Endpoint;
import dev.efatx.cli.bench.Rig;
import dev.efatx.testing.Samples;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.io.IOException;

/** An embedder whose own verticle writes as fast as the endpoint takes it: a {@link Peer}, given the receiver's address. */
public final class WritingVerticle extends VerticleBase {
    private final Endpoint endpoint;
    private final Buffer payload;
    private boolean writing = true;

    private WritingVerticle(Endpoint endpoint, int size) {
        this.endpoint = endpoint;
        payload = Buffer.buffer(Samples.bytes(1, size));
    }

    public static void main(String[] arguments) throws IOException {
        Vertx vertx = Vertx.vertx(new VertxOptions().setPreferNativeTransport(true));
        Efatx efatx = Efatx.deploy(vertx, new JsonObject()).await();
        Endpoint endpoint = efatx.endpoint("bench", JsonObject.of("remote", arguments[0], "provider", "tcp"))
                .await();
        Peer.serve((size, length) -> {
            String id =
                    vertx.deployVerticle(new WritingVerticle(endpoint, size)).await();
            Rig.pause(Peer.WARM_UP);
            long before = delivered(endpoint);
            long start = System.nanoTime();
            Rig.pause(length);
            double rate = (delivered(endpoint) - before) * 1e9 / (System.nanoTime() - start);
            vertx.undeploy(id).await();
            return rate;
        });
        efatx.close().await();
        vertx.close().await();
    }

    @Override
    public Future<?> start() {
        endpoint.drainHandler(_ -> write());
        write();
        return Future.succeededFuture();
    }

    /** It fails unless all that was written has been delivered. */
    @Override
    public Future<?> stop() {
        writing = false;
        return endpoint.end();
    }

    private void write() {
        for (int burst = 0; writing && !endpoint.writeQueueFull(); burst++) {
            if (burst == 100_000) {
                context.runOnContext(_ -> write());
                return;
            }
            endpoint.write(payload);
        }
    }

    private static long delivered(Endpoint endpoint) {
        return endpoint.status().await().getJsonObject("stats").getLong("delivered");
    }
}
