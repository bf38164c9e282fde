package dev.efatx.loop;

import dev.efatx.core.Address;
import dev.efatx.core.Problem;
import dev.efatx.core.VertxInternals;
import dev.efatx.fabric.Fabric;
import io.netty.channel.EventLoop;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.VerticleBase;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A verticle that multiplexes many endpoints, or many receivers, on its event loop: the real {@link Host}. */
public final class LoopVerticle extends VerticleBase implements Host {
    /** Not Vert.x's workers: they are few, and a close on EFA may never return. */
    private static final Executor WORKERS = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            5,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Thread.ofPlatform().name("efatx-worker-", 0).daemon().factory());

    private static final long CLOCK_ORIGIN = System.nanoTime() - 1;

    private record Running(EventLoop loop, Pump pump) {}

    private final Fabric fabric;
    private final boolean busyPoll;
    private final AtomicInteger unansweredPings = new AtomicInteger();
    private volatile @Nullable Running running;

    public LoopVerticle(Fabric fabric, boolean busyPoll) {
        this.fabric = fabric;
        this.busyPoll = busyPoll;
    }

    /** A promise whose future completes on the calling thread's context, if it has one. */
    public static <T> Promise<T> promise() {
        return VertxInternals.promise(null);
    }

    /** Runs blocking work on a worker, and answers on the caller's context. Any thread may call this. */
    public static <T> Future<T> blocking(Callable<T> work) {
        Promise<T> result = promise();
        WORKERS.execute(() -> {
            try {
                result.complete(work.call());
            } catch (Exception | LinkageError | VirtualMachineError e) {
                result.fail(e);
            }
        });
        return result.future();
    }

    /** Runs a command on a host's loop, and answers on the caller's context. Any thread may call this. */
    public static <T> Future<T> ask(Host host, Supplier<Future<T>> command) {
        Promise<T> result = promise();
        host.execute(() -> {
            try {
                command.get().onComplete(result);
            } catch (RuntimeException e) {
                result.fail(e);
            }
        });
        return result.future();
    }

    @Override
    public Future<?> start() {
        EventLoop loop = VertxInternals.eventLoop(context);
        running = new Running(loop, new Pump(loop, this::now));
        return Future.succeededFuture();
    }

    /** Undeploys it, once what it has been asked to send has left. Any thread may call this. */
    public Future<Void> retire() {
        return running == null
                ? Future.succeededFuture()
                : ask(this, Future::<Void>succeededFuture).compose(_ -> vertx.undeploy(deploymentID()));
    }

    /** Asks the loop for a turn, and returns how many times that has been done since its last. Any thread may call this. */
    public int ping() {
        int unanswered = unansweredPings.getAndIncrement();
        if (unanswered == 0) {
            execute(() -> unansweredPings.set(0));
        }
        return unanswered;
    }

    @Override
    public boolean isStrained() {
        return !busyPoll && Objects.requireNonNull(running).pump().isStrained();
    }

    @Override
    public long now() {
        return System.nanoTime() - CLOCK_ORIGIN;
    }

    @Override
    public long epochNanos() {
        Instant now = Instant.now();
        return TimeUnit.SECONDS.toNanos(now.getEpochSecond()) + now.getNano();
    }

    @Override
    public long random() {
        return ThreadLocalRandom.current().nextLong();
    }

    @Override
    public Fabric fabric() {
        return fabric;
    }

    @Override
    public boolean busyPoll() {
        return busyPoll;
    }

    @Override
    public void execute(Runnable task) {
        try {
            Objects.requireNonNull(running).loop().execute(task);
        } catch (RejectedExecutionException e) {
            // Vert.x has closed, and with it everyone who could care about the task.
        }
    }

    @Override
    public <T> Future<T> offload(Callable<T> work) {
        Promise<T> result = Promise.promise();
        WORKERS.execute(() -> {
            try {
                T value = work.call();
                execute(() -> result.complete(value));
            } catch (Exception | LinkageError | VirtualMachineError e) {
                execute(() -> result.fail(e));
            }
        });
        return result.future();
    }

    @Override
    public Future<ControlPort> bind(Address local, BiConsumer<Address, byte[]> listener) {
        Promise<ControlPort> bound = Promise.promise();
        context.runOnContext(_ -> {
            try {
                UdpPort.bind(vertx, local, listener).onComplete(bound);
            } catch (RuntimeException noSocket) {
                bound.fail(Problem.cannotListen("UDP", local, noSocket));
            }
        });
        return bound.future();
    }

    @Override
    public Route route(String host) {
        try (DatagramSocket socket = new DatagramSocket(null)) {
            InetAddress remote = Arrays.stream(InetAddress.getAllByName(host))
                    .filter(Inet4Address.class::isInstance)
                    .findFirst()
                    .orElseThrow(() -> new IOException("it has no IPv4 address"));
            if (remote.isAnyLocalAddress()) {
                return new Route(remote, remote);
            }
            // Connecting a UDP socket sends nothing; it only asks the routing table.
            socket.connect(new InetSocketAddress(remote, 9));
            return new Route(socket.getLocalAddress(), remote);
        } catch (IOException e) {
            throw Problem.INVALID.because("cannot find a way to " + host + ": " + Problem.detail(e));
        }
    }

    @Override
    public Turn add(Agent agent) {
        return Objects.requireNonNull(running).pump().add(agent);
    }
}
