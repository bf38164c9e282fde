package dev.efatx.tx;

import io.vertx.core.Context;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Counts the bytes that a caller has handed over and the endpoint has not yet taken: the back-pressure between them. */
final class Staging {
    private static final int DEFAULT_LIMIT = 1 << 20;

    private record Drain(Handler<Void> handler, @Nullable Context context) {}

    private final AtomicLong staged = new AtomicLong();
    private final AtomicBoolean wasFull = new AtomicBoolean();
    private volatile int limit = DEFAULT_LIMIT;
    private volatile @Nullable Drain drain;

    void limit(int bytes) {
        limit = Math.max(1, bytes);
    }

    void add(long bytes) {
        staged.addAndGet(bytes);
    }

    void remove(long bytes) {
        staged.addAndGet(-bytes);
        signalIfDrained();
    }

    /** Whoever is told that it is full will be told when it has drained. */
    boolean isFull() {
        if (staged.get() < limit) {
            return false;
        }
        wasFull.set(true);
        // The endpoint may have taken everything between those two steps.
        signalIfDrained();
        return true;
    }

    /** The handler runs on the context that set it, each time a full stage has half emptied. */
    void onDrain(@Nullable Handler<Void> handler) {
        drain = handler == null ? null : new Drain(handler, Vertx.currentContext());
        signalIfDrained();
    }

    private void signalIfDrained() {
        Drain waiting = drain;
        if (waiting != null && staged.get() <= limit / 2 && wasFull.compareAndSet(true, false)) {
            if (waiting.context() != null) {
                waiting.context().runOnContext(waiting.handler());
            } else {
                waiting.handler().handle(null);
            }
        }
    }
}
