package dev.efatx.server;

import dev.efatx.config.Declared;
import dev.efatx.config.ServiceConfig;
import dev.efatx.core.Address;
import dev.efatx.fabric.Fabric;
import dev.efatx.http.Route;
import dev.efatx.links.LinkSampler;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.node.BusVerticle;
import dev.efatx.node.Node;
import dev.efatx.node.StateDir;
import io.vertx.core.Deployable;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A whole service in somebody's Vert.x: a node, its link sampler, and the ways in. */
public final class Server {
    private final Vertx vertx;
    private final Node node;
    private final HttpVerticle http;
    private final List<String> deployments = new CopyOnWriteArrayList<>();
    private @Nullable Future<Void> closed;

    private Server(Vertx vertx, Node node, HttpVerticle http) {
        this.vertx = vertx;
        this.node = node;
        this.http = http;
    }

    /** Starts one. If that fails, nothing is left open. */
    public static Future<Server> start(Vertx vertx, ServiceConfig config, Fabric fabric) {
        return start(vertx, config, () -> config, fabric);
    }

    /** The same, with what reads the configuration again for a reload. That may block. */
    public static Future<Server> start(
            Vertx vertx, ServiceConfig config, Supplier<ServiceConfig> source, Fabric fabric) {
        Node node = new Node(vertx, config, fabric);
        Server server = new Server(vertx, node, new HttpVerticle(config, source, node));
        return Future.join(node.start(), LoopVerticle.blocking(() -> {
                    Preload.all(fabric);
                    return true;
                }))
                .compose(_ -> Future.join(
                        server.deploy(server.http),
                        server.deploy(new LinkSampler(node.links(), config.links(), node.events())),
                        server.deploy(new BusVerticle(node, config.links().interval()))))
                .map(server)
                .recover(failure -> server.close().transform(_ -> Future.failedFuture(failure)));
    }

    /** Refuses what {@link #start} would refuse in the token, certificate and state files. Blocks, and changes nothing. */
    public static void check(ServiceConfig config) {
        if (config.http() != null) {
            Secrets.read(config.http());
        }
        Declared.of(config)
                .checkRelays(
                        config.stateDir() == null
                                ? Set.of()
                                : StateDir.read(config.stateDir()).receivers().keySet());
    }

    /** How many event loops let every transmit and receive verticle have one to itself. */
    public static int eventLoops(ServiceConfig config) {
        return config.transmit().verticles() + config.receive().verticles() + 4;
    }

    /** Reads the configuration, the token and the certificate again, and logs the result. */
    public void reload() {
        http.reload();
    }

    public Node node() {
        return node;
    }

    public List<Route> routes() {
        return http.routes();
    }

    /** Where the HTTP server listens; null if there is none. */
    public @Nullable Address address() {
        return http.address();
    }

    /** The same as the start of a URL. */
    public @Nullable String url() {
        return http.url();
    }

    /** Drains and says goodbye while the HTTP server still answers, and then stops that too. */
    public synchronized Future<Void> close() {
        if (closed == null) {
            closed = node.close()
                    .transform(_ -> Future.join(
                            deployments.stream().map(vertx::undeploy).toList()))
                    .mapEmpty();
        }
        return closed;
    }

    private Future<String> deploy(Deployable verticle) {
        return vertx.deployVerticle(verticle).onSuccess(deployments::add);
    }
}
