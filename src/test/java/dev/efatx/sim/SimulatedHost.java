package dev.efatx.sim;

import static dev.efatx.sim.World.MICROS;
import static dev.efatx.sim.World.MILLIS;

import dev.efatx.core.Address;
import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.Offer;
import dev.efatx.fabric.Provider;
import dev.efatx.http.Route;
import dev.efatx.loop.Agent;
import dev.efatx.loop.Host;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** One process in a {@link World}: its loop, its workers and its fabric. */
final class SimulatedHost implements Host, Fabric {
    private static final long TURN_NANOS = 5 * MICROS;

    /** Far more than the few turns for which an agent may poll before it rests. */
    private static final int MOST_SPINS = 50;

    private static final Offer OFFER = new Offer(Provider.TCP, "simulated", 8, 8, 256, 4096, 4096, 4096, false, true);

    final World world;
    List<String> adapters = List.of();

    /** How long its link takes for each byte that comes in. */
    long nanosPerByte;

    private final boolean waitDescriptors;
    private final Map<Integer, Seat> watchers = new HashMap<>();
    private final Queue<Runnable> tasks = new ArrayDeque<>();
    private long frozenUntil;
    private boolean unplugged;
    private long turns;
    private int agents;

    SimulatedHost(World world, boolean waitDescriptors) {
        this.world = world;
        this.waitDescriptors = waitDescriptors;
    }

    /** Stops the process for a while, as SIGSTOP does. */
    void freeze(long nanos) {
        frozenUntil = Math.max(frozenUntil, world.now() + nanos);
    }

    /** To the others it is dead from now on. It runs on only so that it can free its memory. */
    void unplug() {
        unplugged = true;
    }

    boolean isUnplugged() {
        return unplugged;
    }

    boolean hasWaitDescriptors() {
        return waitDescriptors;
    }

    long turns() {
        return turns;
    }

    int agents() {
        return agents;
    }

    void signal(int descriptor) {
        Seat seat = watchers.get(descriptor);
        if (seat != null) {
            seat.wake();
        }
    }

    @Override
    public long now() {
        return world.now();
    }

    @Override
    public long epochNanos() {
        return 1_800_000_000_000_000_000L + world.now();
    }

    @Override
    public long random() {
        return world.random.nextLong();
    }

    @Override
    public List<String> devices(Provider provider) {
        return adapters;
    }

    @Override
    public Fabric fabric() {
        return this;
    }

    @Override
    public boolean busyPoll() {
        return false;
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        // Whichever event comes first takes the oldest task, so that a freeze cannot reorder them.
        world.after(0, () -> runUnlessFrozen(() -> tasks.remove().run()));
    }

    @Override
    public <T> Future<T> offload(Callable<T> work) {
        Promise<T> result = Promise.promise();
        world.after(world.random.nextLong(2 * MILLIS), () -> {
            try {
                T value = work.call();
                execute(() -> result.complete(value));
            } catch (Exception e) {
                execute(() -> result.fail(e));
            }
        });
        return result.future();
    }

    @Override
    public Future<ControlPort> bind(Address local, BiConsumer<Address, byte[]> listener) {
        Address bound = new Address(local.host(), local.port() == 0 ? world.nextPort() : local.port());
        BiConsumer<Address, byte[]> socket = (from, bytes) -> execute(() -> {
            if (!unplugged) {
                listener.accept(from, bytes);
            }
        });
        if (!unplugged) {
            world.ports.put(bound, socket);
        }
        return offload(() -> new ControlPort() {
            @Override
            public int port() {
                return bound.port();
            }

            @Override
            public void send(Address to, byte[] datagram) {
                if (!unplugged) {
                    world.datagram(bound, to, datagram);
                }
            }

            @Override
            public Future<Void> close() {
                world.ports.remove(bound, socket);
                return Future.succeededFuture();
            }
        });
    }

    @Override
    public Route route(String host) {
        return new Route(InetAddress.ofLiteral(host), InetAddress.ofLiteral(host));
    }

    @Override
    public Turn add(Agent agent) {
        Seat seat = new Seat(agent);
        agents++;
        seat.wake();
        return seat;
    }

    @Override
    public Offer describe(Provider provider, @Nullable String device) {
        return OFFER;
    }

    @Override
    public Channel open(Request request) {
        return new SimulatedChannel(this, OFFER);
    }

    private void runUnlessFrozen(Runnable task) {
        if (world.now() < frozenUntil) {
            world.at(frozenUntil, () -> runUnlessFrozen(task));
        } else {
            task.run();
        }
    }

    private final class Seat implements Turn {
        private final Agent agent;
        private long runAt = Agent.NEVER;
        private long plans;
        private long busyUntil;
        private int spins;
        private boolean removed;

        Seat(Agent agent) {
            this.agent = agent;
        }

        @Override
        public void wake() {
            plan(0);
        }

        @Override
        public boolean watch(int descriptor) {
            watchers.put(descriptor, this);
            return true;
        }

        @Override
        public void unwatch() {
            watchers.values().remove(this);
        }

        @Override
        public void remove() {
            unwatch();
            agents -= removed ? 0 : 1;
            removed = true;
        }

        private void plan(long wanted) {
            long at = Math.max(wanted, Math.max(busyUntil, world.now()));
            if (at < runAt) {
                runAt = at;
                long plan = ++plans;
                world.at(
                        at,
                        () -> runUnlessFrozen(() -> {
                            if (plan == plans && !removed) {
                                serve(world.now());
                            }
                        }));
            }
        }

        /** What an agent throws is not caught, so a bug ends the run. */
        private void serve(long now) {
            turns++;
            runAt = Agent.NEVER;
            busyUntil = now + TURN_NANOS;
            boolean worked = agent.work(now) > 0;
            long wanted = worked ? now : agent.restUntil(now);
            spins = !worked && (wanted <= now || runAt != Agent.NEVER) ? spins + 1 : 0;
            if (spins > MOST_SPINS) {
                throw new AssertionError(agent + " spins without work at " + now + " ns");
            }
            plan(wanted);
        }
    }
}
