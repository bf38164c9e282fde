package dev.efatx.testing;

import dev.efatx.config.ServiceConfig;
import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.Libfabric;
import dev.efatx.server.Server;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;

/** A whole service in the test's own JVM, on any port of loopback. */
public final class LocalService implements AutoCloseable {
    private final Vertx vertx;
    private final Server server;

    /** On the real libfabric. HTTP callers may name files in the folder. */
    public LocalService(Path fileRoot) {
        this(Libfabric.instance(), JsonObject.of("fileRoots", fileRoot.toString()));
    }

    public LocalService(Fabric fabric, JsonObject settings) {
        ServiceConfig config =
                ServiceConfig.read(JsonObject.of("http", JsonObject.of("listen", "127.0.0.1:0"), "drainTimeout", "0s")
                        .mergeIn(settings, true));
        vertx = Vertx.vertx(
                new VertxOptions().setPreferNativeTransport(true).setEventLoopPoolSize(Server.eventLoops(config)));
        try {
            server = Server.start(vertx, config, fabric).await();
        } catch (RuntimeException e) {
            vertx.close().await();
            throw e;
        }
    }

    public Vertx vertx() {
        return vertx;
    }

    public Server server() {
        return server;
    }

    public Api api() {
        return new Api(server.address().port());
    }

    @Override
    public void close() {
        server.close().eventually(vertx::close).await();
    }
}
