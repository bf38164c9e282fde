package dev.efatx.tx.input;

import io.vertx.core.Context;
import io.vertx.core.Handler;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Counts the bytes that a caller has handed over and the endpoint has not yet taken: the back-pressure between them. */
final class Staging {
    private static final int DEFAULT_LIMIT = 1 << 20;

    /** Once an endpoint's clients have staged so much together, each may stage only one chunk. */
    private static final int SHARED_LIMIT = 8 << 20;

    private record Drain(Handler<Void> handler, @Nullable Context context) {}

    private final AtomicLong staged = new AtomicLong();
    private final AtomicBoolean wasFull = new AtomicBoolean();
    private volatile int limit = DEFAULT_LIMIT;
    private volatile @Nullable Drain drain;

    private final @Nullable AtomicLong shared;

    Staging(@Nullable AtomicLong shared) {
        this.shared = shared;
    }

    void limit(int bytes) {
        limit = Math.max(1, bytes);
    }

    void add(long bytes) {
        staged.addAndGet(bytes);
        if (shared != null) {
            shared.addAndGet(bytes);
        }
    }

    void remove(long bytes) {
        add(-bytes);
        signalIfDrained();
    }

    /** Whoever is told that it is full will be told when it has drained. */
    boolean isFull() {
        if (staged.get() < limit()) {
            return false;
        }
        wasFull.set(true);
        // The endpoint may have taken everything between those two steps.
        signalIfDrained();
        return true;
    }

    /** The handler runs on the context, if there is one, each time a full stage has half emptied. */
    void onDrain(@Nullable Handler<Void> handler, @Nullable Context context) {
        drain = handler == null ? null : new Drain(handler, context);
        signalIfDrained();
    }

    private int limit() {
        return shared != null && shared.get() > SHARED_LIMIT ? 1 : limit;
    }

    private void signalIfDrained() {
        Drain waiting = drain;
        if (waiting != null && staged.get() <= limit() / 2 && wasFull.compareAndSet(true, false)) {
            if (waiting.context() != null) {
                waiting.context().runOnContext(waiting.handler());
            } else {
                waiting.handler().handle(null);
            }
        }
    }
}
