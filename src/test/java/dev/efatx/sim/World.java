package dev.efatx.sim;

import dev.efatx.core.Address;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;

/** A virtual clock and a network, on one thread. All chance comes from the seed, so a run can be repeated. */
final class World {
    static final long MICROS = 1000;
    static final long MILLIS = 1000 * MICROS;

    /**
     * What the network does.
     *
     * @param jitter the most nanoseconds added to a delay, which reorders
     * @param loss the share of datagrams lost
     * @param duplication the share of datagrams and packets that arrive twice
     * @param damage the share of packets that are lost, fail or have a bit flipped
     */
    record Weather(long latency, long jitter, double loss, double duplication, double damage) {
        static final Weather CALM = new Weather(50 * MICROS, 0, 0, 0, 0);
        static final Weather PARTITION = new Weather(50 * MICROS, 0, 1, 0, 1);
    }

    private record Event(long at, long order, Runnable action) {}

    final SplittableRandom random;
    final Map<Address, BiConsumer<Address, byte[]>> ports = new HashMap<>();
    final Map<Long, SimulatedChannel> channels = new HashMap<>();
    Weather weather = Weather.CALM;

    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::at).thenComparingLong(Event::order));
    private long now = 1;
    private long scheduled;
    private int lastPort = 10_000;

    World(long seed) {
        random = new SplittableRandom(seed);
    }

    long now() {
        return now;
    }

    int nextPort() {
        return ++lastPort;
    }

    boolean chance(double share) {
        return random.nextDouble() < share;
    }

    void at(long time, Runnable action) {
        events.add(new Event(Math.max(now, time), scheduled++, action));
    }

    void after(long nanos, Runnable action) {
        at(now + nanos, action);
    }

    /** Runs an action once a message has crossed the network. */
    void across(Runnable action) {
        after(weather.latency() + random.nextLong(weather.jitter() + 1), action);
    }

    void datagram(Address from, Address to, byte[] bytes) {
        for (int copies = chance(weather.duplication()) ? 2 : 1; copies > 0; copies--) {
            if (!chance(weather.loss())) {
                across(() -> ports.getOrDefault(to, (_, _) -> {}).accept(from, bytes));
            }
        }
    }

    void run(Duration time) {
        runUntil(() -> false, time);
    }

    /** Returns whether the condition came true within so much virtual time. */
    boolean runUntil(BooleanSupplier condition, Duration limit) {
        long end = now + limit.toNanos();
        while (!condition.getAsBoolean()) {
            if (events.isEmpty() || events.peek().at() > end) {
                now = end;
                return false;
            }
            Event next = events.remove();
            now = next.at();
            next.action().run();
        }
        return true;
    }
}
