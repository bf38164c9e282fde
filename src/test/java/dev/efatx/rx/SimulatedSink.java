package dev.efatx.rx;

import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** A sink that writes one payload at a time, each taking as long as a simulation says. */
public final class SimulatedSink extends Sink {
    private final Executor afterAWrite;
    private final Predicate<byte[]> output;
    private final Queue<Arrival> queue = new ArrayDeque<>();
    private Consumer<List<Arrival>> done = _ -> {};
    private long written;
    private boolean closed;

    /** The output says whether it took the payload. */
    public SimulatedSink(Executor afterAWrite, Predicate<byte[]> output) {
        this.afterAWrite = afterAWrite;
        this.output = output;
    }

    @Override
    void start(Consumer<List<Arrival>> onDone) {
        done = onDone;
    }

    @Override
    void write(Arrival arrival) {
        queue.add(arrival);
        if (queue.size() == 1) {
            begin();
        }
    }

    @Override
    long progress() {
        return written;
    }

    @Override
    Future<Void> close() {
        closed = true;
        return Future.succeededFuture();
    }

    /** As with a file, a write that has begun is not stopped by its session's end. */
    private void begin() {
        while (!queue.isEmpty() && queue.element().session.isCancelled()) {
            done.accept(List.of(queue.remove()));
        }
        if (!queue.isEmpty()) {
            afterAWrite.execute(this::finish);
        }
    }

    private void finish() {
        if (closed) {
            return;
        }
        Arrival arrival = queue.remove();
        byte[] bytes = new byte[arrival.size];
        arrival.bytes.get(bytes);
        if (output.test(bytes)) {
            arrival.fate = Arrival.Fate.WRITTEN;
            written++;
        } else {
            arrival.fate = Arrival.Fate.FAILED;
            arrival.error = "the disk is full";
            arrival.session.cancel();
        }
        done.accept(List.of(arrival));
        begin();
    }
}
