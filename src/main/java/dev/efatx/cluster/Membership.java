package dev.efatx.cluster;

import dev.efatx.config.ClusterConfig;
import dev.efatx.core.Address;
import dev.efatx.core.Problem;
import dev.efatx.events.Fault;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxBuilder;
import io.vertx.core.VertxOptions;
import io.vertx.core.eventbus.EventBusOptions;
import io.vertx.core.file.FileSystemOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps this node in the cluster. Joining and leaving block on other hosts, so a thread of its own does both. */
final class Membership {
    private static final long RETRY_SECONDS = 5;
    private static final long JOIN_SECONDS = 60;
    private static final long POLL_MILLIS = 200;
    private static final long GOODBYE_MILLIS = 500;
    private static final String NO_DNS_CLIENT = "vertx.disableDnsResolver";
    private static final Logger LOG = LoggerFactory.getLogger(Membership.class);

    private final ClusterConfig config;
    private final Consumer<Fault> faults;
    private final CountDownLatch leaving = new CountDownLatch(1);
    private final CompletableFuture<Void> left = new CompletableFuture<>();
    private volatile @Nullable ClusterBus relay;

    Membership(ClusterConfig config, Consumer<Fault> faults) {
        this.config = config;
        this.faults = faults;
    }

    /** Throws what is wrong on this host, which no retry would mend, and then joins in the background. It blocks. */
    void start(Member self, Function<Directory, ClusterBus> relays) {
        requireHazelcast();
        InetAddress host = bindable(config.listen());
        if (config.busPort() != 0) {
            bindable(new Address(config.listen().host(), config.busPort()));
        }
        Thread.ofPlatform().name("efatx-cluster").daemon().start(() -> run(host, self, relays));
    }

    /** Null until it has joined. */
    @Nullable
    ClusterBus relay() {
        return relay;
    }

    /** Ends when the ports are closed, or soon anyway. A join that is under way is not waited for: it is undone when it ends. */
    CompletableFuture<Void> leave() {
        boolean joined = relay != null;
        leaving.countDown();
        return joined
                ? left.completeOnTimeout(null, 3 * GOODBYE_MILLIS, TimeUnit.MILLISECONDS)
                : CompletableFuture.completedFuture(null);
    }

    /** A Vert.x whose event bus is clustered. */
    static Vertx clustered(Directory directory, InetAddress host, int port) throws TimeoutException {
        EventBusOptions bus = new EventBusOptions()
                .setHost(host.getHostAddress())
                .setPort(port)
                .setConnectTimeout(3000)
                // Messages to a peer that has stopped reading pile up until a ping fails.
                .setClusterPingInterval(2000)
                .setClusterPingReplyInterval(10_000);
        VertxOptions options = new VertxOptions()
                .setEventLoopPoolSize(1)
                .setEventBusOptions(bus)
                .setUseDaemonThread(true)
                .setFileSystemOptions(new FileSystemOptions()
                        .setClassPathResolvingEnabled(false)
                        .setFileCachingEnabled(false));
        VertxBuilder builder = Vertx.builder().with(options).withClusterManager(directory);
        return withoutDnsClient(builder::buildClustered).await(JOIN_SECONDS, TimeUnit.SECONDS);
    }

    /**
     * Vert.x's own DNS client opens a UDP port on every address as soon as the bus connects, even to an IP address. Its
     * only switch is a system property, which is read while a Vert.x is made.
     */
    private static synchronized Future<Vertx> withoutDnsClient(Supplier<Future<Vertx>> make) {
        String before = System.setProperty(NO_DNS_CLIENT, "true");
        try {
            return make.get();
        } finally {
            if (before == null) {
                System.clearProperty(NO_DNS_CLIENT);
            } else {
                System.setProperty(NO_DNS_CLIENT, before);
            }
        }
    }

    private void run(InetAddress host, Member self, Function<Directory, ClusterBus> relays) {
        try {
            do {
                try {
                    attend(host, self, relays);
                } catch (InterruptedException e) {
                    throw e;
                } catch (Exception e) {
                    // Vert.x's await throws checked exceptions that it does not declare.
                    faults.accept(new Fault(
                            "cluster",
                            Problem.UNAVAILABLE.code(),
                            "join",
                            "cannot join the cluster, and will try again: " + Problem.detail(e)));
                }
            } while (!leaving.await(RETRY_SECONDS, TimeUnit.SECONDS));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            left.complete(null);
        }
    }

    /** The bus comes first, so that every member that Hazelcast lists can already answer. */
    private void attend(InetAddress host, Member self, Function<Directory, ClusterBus> relays)
            throws InterruptedException, TimeoutException {
        Directory directory = new Directory();
        Vertx vertx = clustered(directory, host, config.busPort());
        try {
            ClusterBus next = relays.apply(directory);
            String deployment = vertx.deployVerticle(next).await(JOIN_SECONDS, TimeUnit.SECONDS);
            try (HazelcastMember grid = new HazelcastMember(config, host, directory.describe(self))) {
                watch(grid, next);
                briefly(vertx.undeploy(deployment));
            }
        } finally {
            relay = null;
            briefly(vertx.close());
        }
    }

    /** It polls, since Hazelcast's membership events do not tell of all that changes when a split is mended. */
    private void watch(HazelcastMember grid, ClusterBus next) throws InterruptedException {
        List<Peer> peers = grid.peers();
        next.see(peers).await();
        relay = next;
        LOG.info("in the cluster as {} at {}", config.node(), config.listen());
        while (!leaving.await(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
            if (!grid.isRunning()) {
                next.see(List.of()).await();
                throw new IllegalStateException("Hazelcast has stopped");
            }
            List<Peer> now = grid.peers();
            if (!now.equals(peers)) {
                peers = now;
                next.see(peers).await();
            }
        }
    }

    /** Not Future.timeout, whose timer would belong to the Vert.x that is closing. */
    private static void briefly(Future<Void> step) {
        step.otherwiseEmpty()
                .toCompletionStage()
                .toCompletableFuture()
                .completeOnTimeout(null, GOODBYE_MILLIS, TimeUnit.MILLISECONDS)
                .join();
    }

    private static InetAddress bindable(Address address) {
        try (ServerSocket socket = new ServerSocket()) {
            InetAddress host = InetAddress.getByName(address.host());
            socket.setReuseAddress(true);
            socket.bind(new InetSocketAddress(host, address.port()));
            // Under its number, so that other nodes are told the very address that was bound.
            return InetAddress.getByAddress(host.getHostAddress(), host.getAddress());
        } catch (IOException e) {
            throw Problem.cannotListen("TCP, for the cluster", address, e);
        }
    }

    private static void requireHazelcast() {
        try {
            Class.forName("com.hazelcast.core.Hazelcast", false, Membership.class.getClassLoader());
        } catch (ClassNotFoundException | LinkageError e) {
            throw Problem.INVALID.because(
                    "cluster needs Hazelcast, which is not on the class path: add the dependency com.hazelcast:hazelcast, or leave cluster out");
        }
    }
}
