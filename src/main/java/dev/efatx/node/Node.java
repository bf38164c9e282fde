package dev.efatx.node;

import dev.efatx.config.ServiceConfig;
import dev.efatx.core.MemoryBudget;
import dev.efatx.core.VertxInternals;
import dev.efatx.events.Events;
import dev.efatx.fabric.Fabric;
import dev.efatx.links.Links;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.rx.Receivers;
import dev.efatx.tx.Endpoints;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The transmit and receive verticles, and the resources that live on them. It needs no HTTP server. */
public final class Node {
    /** A loop that has not turned for so many seconds is stuck. */
    public static final int STUCK_SECONDS = 10;

    private final Vertx vertx;
    private final ServiceConfig config;
    private final Events events;
    private final List<LoopVerticle> loops;
    private final Resources resources;
    private final Links links;
    private volatile boolean stuck;
    private volatile long watchdog = -1;

    /** Makes a node that does nothing until it is {@link #start}ed. */
    public Node(Vertx vertx, ServiceConfig config, Fabric fabric) {
        this.vertx = vertx;
        this.config = config;
        events = new Events(
                vertx.eventBus(), config.cluster() != null ? config.cluster().node() : hostName());
        List<LoopVerticle> transmit = loops(config.transmit(), fabric);
        List<LoopVerticle> receive = loops(config.receive(), fabric);
        loops = Stream.concat(transmit.stream(), receive.stream()).toList();
        MemoryBudget budget = new MemoryBudget(config.limits().queueMemory());
        links = new Links(vertx, config.links());
        resources = new Resources(
                config,
                budget,
                new Endpoints(transmit, events, links::diagnose, config.allowedRemotes()),
                new Receivers(receive, events, config.allowedSenders(), budget));
    }

    public Vertx vertx() {
        return vertx;
    }

    public Events events() {
        return events;
    }

    public Links links() {
        return links;
    }

    /** Whether a transmit or receive loop has stopped turning. */
    public boolean isStuck() {
        return stuck;
    }

    public Resources resources() {
        return resources;
    }

    /** A new context for an embedder's callbacks that have none of their own, and must not run on a loop of ours. */
    public Context callbacks() {
        return VertxInternals.workerContext(vertx);
    }

    /** Makes a call whose future completes on the caller's context, or a worker's, and fails with what it throws. */
    public <T> Future<T> forEmbedder(Supplier<Future<T>> call) {
        Promise<T> result = VertxInternals.promise(callbacks());
        Future.succeededFuture().compose(_ -> call.get()).onComplete(result);
        return result.future();
    }

    /** Deploys the verticles. */
    public Future<?> start() {
        return Future.join(loops.stream().map(vertx::deployVerticle).toList())
                // Counting pings, and not time, keeps a process that was frozen as a whole from looking stuck.
                .andThen(_ -> watchdog = vertx.setPeriodic(
                        1000,
                        _ -> stuck = loops.stream()
                                        .mapToInt(LoopVerticle::ping)
                                        .max()
                                        .orElse(0)
                                >= STUCK_SECONDS));
    }

    /** Creates the resources that the configuration names, and then those of the state file. */
    public Future<?> open() {
        return new Startup(resources, config, events).run();
    }

    /** Drains, says goodbye to every peer, and undeploys the verticles. */
    public Future<Void> close() {
        vertx.cancelTimer(watchdog);
        return resources
                .close()
                .transform(_ ->
                        Future.join(loops.stream().map(LoopVerticle::retire).toList()))
                .mapEmpty();
    }

    private static List<LoopVerticle> loops(ServiceConfig.Loops settings, Fabric fabric) {
        return Stream.generate(() -> new LoopVerticle(fabric, settings.busyPoll()))
                .limit(settings.verticles())
                .toList();
    }

    /** The kernel's name for this host. Asking the JDK would look it up. */
    private static String hostName() {
        try {
            String name = Files.readString(Path.of("/proc/sys/kernel/hostname"))
                    .strip()
                    .replaceAll("[^A-Za-z0-9._-]", "-");
            return name.isEmpty() ? "localhost" : name;
        } catch (IOException e) {
            return "localhost";
        }
    }
}
