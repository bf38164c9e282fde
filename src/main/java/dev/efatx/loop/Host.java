package dev.efatx.loop;

import dev.efatx.core.Address;
import dev.efatx.fabric.Fabric;
import io.vertx.core.Future;
import java.net.InetAddress;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;

/** All that a state machine knows of the world, so that a test can simulate it. Futures complete on the loop. */
public interface Host extends Executor {
    /** Monotonic nanoseconds, above zero. */
    long now();

    /** Nanoseconds of UTC since 1970. */
    long epochNanos();

    long random();

    Fabric fabric();

    /** Whether agents should poll without ever sleeping. */
    boolean busyPoll();

    /** Whether the loop has lately had too much work, or too little CPU, to give turns on time. */
    default boolean isStrained() {
        return false;
    }

    /** Runs a task on the loop, later. Any thread may call this. */
    @Override
    void execute(Runnable task);

    /** Runs blocking work on a thread of its own, which may hang without harm to any other. */
    <T> Future<T> offload(Callable<T> work);

    /** Opens a UDP port. The listener gets each datagram with the address that it came from. */
    Future<ControlPort> bind(Address local, BiConsumer<Address, byte[]> listener);

    /** Looks up a host's IPv4 address, and the local one that reaches it. Blocks, so it belongs in {@link #offload}. */
    Route route(String host);

    /** Gives an agent turns, starting soon. */
    Turn add(Agent agent);

    /** The two ends of the way to a peer. */
    record Route(InetAddress local, InetAddress remote) {}

    /** A UDP socket. Sending never fails: a datagram may be lost anyway. */
    interface ControlPort {
        int port();

        void send(Address to, byte[] datagram);

        /** Closes it once what was sent has left. */
        Future<Void> close();
    }

    /** An agent's place on the loop. */
    interface Turn {
        /** Gives it a turn soon. */
        void wake();

        /** Wakes it whenever the descriptor becomes readable; false if this loop cannot. */
        boolean watch(int descriptor);

        /** Stops watching, as it must before the descriptor closes. */
        void unwatch();

        void remove();
    }
}
