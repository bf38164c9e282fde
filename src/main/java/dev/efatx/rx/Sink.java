package dev.efatx.rx;

import io.vertx.core.Future;
import java.util.List;
import java.util.function.Consumer;

/** Where a receiver's payloads go. It works on a thread of its own, in the order given. */
public abstract class Sink {
    /** Opens a sink once the receiver has its port. It may block. */
    public interface Opener {
        Sink open();

        /** Refuses now what {@link #open} would, as far as that can be told without changing anything. */
        default void check() {}

        /** Whether it can be opened again after it has closed. */
        default boolean reopens() {
            return false;
        }
    }

    Sink() {}

    /** Starts. Every arrival is handed back exactly once, in order and from any thread, with its fate. */
    abstract void start(Consumer<List<Arrival>> done);

    /** Queues an arrival. One whose session {@link Session#isCancelled} by its turn is skipped. */
    abstract void write(Arrival arrival);

    /** Rises while it writes, also within a large payload. */
    abstract long progress();

    /** Gives up what is unwritten. Completes, on any thread, once it will touch no arrival's bytes again. */
    abstract Future<Void> close();
}
