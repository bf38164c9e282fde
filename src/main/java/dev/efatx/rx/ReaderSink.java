package dev.efatx.rx;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.streams.ReadStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives payloads to an embedder's handler, on its context. A payload counts as written when the handler has returned,
 * so a paused stream slows the transmitter and loses nothing.
 */
public final class ReaderSink extends Sink implements ReadStream<Buffer> {
    private static final int BYTES_A_TURN = 1 << 20;

    private final Context context;
    private final Queue<Arrival> queue = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean scheduled = new AtomicBoolean();
    private final AtomicLong demand = new AtomicLong(Long.MAX_VALUE);
    private final AtomicLong given = new AtomicLong();
    private volatile Consumer<List<Arrival>> done = _ -> {};
    private volatile @Nullable Handler<Buffer> handler;
    private volatile @Nullable Handler<Void> endHandler;
    private volatile @Nullable Handler<Throwable> exceptionHandler;
    private volatile boolean closed;
    private boolean emitting;

    public ReaderSink(Context context) {
        this.context = context;
    }

    @Override
    public ReaderSink exceptionHandler(@Nullable Handler<Throwable> onFailure) {
        exceptionHandler = onFailure;
        return this;
    }

    @Override
    public ReaderSink handler(@Nullable Handler<Buffer> onPayload) {
        handler = onPayload;
        return schedule();
    }

    @Override
    public ReaderSink pause() {
        demand.set(0);
        return this;
    }

    @Override
    public ReaderSink resume() {
        return fetch(Long.MAX_VALUE);
    }

    @Override
    public ReaderSink fetch(long amount) {
        demand.updateAndGet(old -> old + amount < 0 ? Long.MAX_VALUE : old + amount);
        return schedule();
    }

    @Override
    public ReaderSink endHandler(@Nullable Handler<Void> onEnd) {
        endHandler = onEnd;
        return this;
    }

    @Override
    void start(Consumer<List<Arrival>> onDone) {
        done = onDone;
    }

    @Override
    void write(Arrival arrival) {
        queue.add(arrival);
        schedule();
    }

    @Override
    long progress() {
        return given.get();
    }

    @Override
    Future<Void> close() {
        closed = true;
        Promise<Void> stopped = Promise.promise();
        context.runOnContext(_ -> {
            queue.clear();
            stopped.complete();
            Handler<Void> onEnd = endHandler;
            if (onEnd != null) {
                onEnd.handle(null);
            }
        });
        return stopped.future();
    }

    private ReaderSink schedule() {
        if (scheduled.compareAndSet(false, true)) {
            context.runOnContext(_ -> emit());
        }
        return this;
    }

    private void emit() {
        scheduled.set(false);
        // On a virtual thread, a handler that awaits lets the context run its next task, which may be this one.
        if (emitting) {
            return;
        }
        emitting = true;
        List<Arrival> batch = new ArrayList<>();
        long bytes = 0;
        for (Arrival next = queue.peek(); next != null && !closed && give(next); next = queue.peek()) {
            batch.add(next);
            queue.poll();
            bytes += next.size;
            if (bytes >= BYTES_A_TURN) {
                schedule();
                break;
            }
        }
        emitting = false;
        if (!batch.isEmpty()) {
            done.accept(batch);
        }
    }

    /** Returns whether the arrival is dealt with. */
    private boolean give(Arrival arrival) {
        if (arrival.session.isCancelled()) {
            return true;
        }
        if (arrival.bytes.hasRemaining()) {
            Handler<Buffer> onPayload = handler;
            if (onPayload == null
                    || demand.getAndUpdate(old -> old == 0 || old == Long.MAX_VALUE ? old : old - 1) == 0) {
                return false;
            }
            try {
                onPayload.handle(Taps.copy(arrival.bytes, 0, arrival.size));
            } catch (RuntimeException e) {
                arrival.fate = Arrival.Fate.FAILED;
                arrival.error = "the receiver's handler threw " + e;
                arrival.session.cancel();
                Handler<Throwable> onFailure = exceptionHandler;
                if (onFailure != null) {
                    context.runOnContext(_ -> onFailure.handle(e));
                }
                return true;
            }
        }
        arrival.fate = Arrival.Fate.WRITTEN;
        given.incrementAndGet();
        return true;
    }
}
