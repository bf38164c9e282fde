package dev.efatx.cli;

import dev.efatx.config.ServiceConfig;
import dev.efatx.fabric.Libfabric;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.node.Node;
import dev.efatx.server.Server;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.core.json.JsonObject;
import java.security.Security;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;

/** What the commands that move payloads have in common: a Vert.x of their own, and a way to end on a signal. */
final class Runtimes {
    private Runtimes() {}

    /** Loads libfabric while Vert.x starts, since each takes a while, and fails if it is missing. */
    static Vertx vertx(ServiceConfig config) {
        // A remote's name is resolved anew at each reconnect.
        Security.setProperty("networkaddress.cache.ttl", "0");
        Security.setProperty("networkaddress.cache.negative.ttl", "0");
        Future<String> libfabric = LoopVerticle.blocking(Libfabric.instance()::version);
        Vertx vertx = Vertx.vertx(new VertxOptions()
                .setPreferNativeTransport(true)
                .setEventLoopPoolSize(Server.eventLoops(config))
                .setFileSystemOptions(new FileSystemOptions()
                        .setClassPathResolvingEnabled(false)
                        .setFileCachingEnabled(false)));
        libfabric.await();
        return vertx;
    }

    /** A node with these settings, and no HTTP server. */
    static Node node(JsonObject settings) {
        ServiceConfig config = ServiceConfig.read(settings);
        Node node = new Node(vertx(config), config, Libfabric.instance());
        node.start().await();
        return node;
    }

    /**
     * Runs a command to its end. On SIGTERM or SIGINT, {@code stop} is called to hasten that end, and the process exits
     * with the command's own status in place of the signal's.
     */
    static int untilSignal(Runnable stop, IntSupplier command) {
        CompletableFuture<Integer> status = new CompletableFuture<>();
        Runtime.getRuntime()
                .addShutdownHook(new Thread(
                        () -> {
                            if (!status.isDone()) {
                                stop.run();
                                Runtime.getRuntime().halt(status.join());
                            }
                        },
                        "efatx-shutdown"));
        try {
            status.complete(command.getAsInt());
            return status.join();
        } finally {
            status.complete(1);
        }
    }
}
