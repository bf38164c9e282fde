package dev.efatx.sim;

import dev.efatx.rx.output.Handover;
import dev.efatx.rx.output.Output;
import io.vertx.core.Future;
import java.util.concurrent.Executor;
import java.util.function.Predicate;

/** An output that writes one payload at a time, each taking as long as a simulation says. */
final class SimulatedOutput implements Output {
    private final Executor afterAWrite;
    private final Predicate<byte[]> output;
    private Handover writing;
    private long written;
    private boolean closed;

    /** The predicate says whether it took the payload. */
    SimulatedOutput(Executor afterAWrite, Predicate<byte[]> output) {
        this.afterAWrite = afterAWrite;
        this.output = output;
    }

    /** As with a file, a write that has begun is not stopped by its session's end. */
    @Override
    public void write(Handover payloads) {
        if (payloads.isCancelled(0)) {
            payloads.finish(null, 1);
        } else {
            writing = payloads;
            afterAWrite.execute(this::finish);
        }
    }

    @Override
    public long progress() {
        return written;
    }

    @Override
    public Future<Void> close() {
        closed = true;
        if (writing != null) {
            writing.finish(null);
        }
        return Future.succeededFuture();
    }

    private void finish() {
        if (closed) {
            return;
        }
        Handover payloads = writing;
        writing = null;
        byte[] bytes = new byte[payloads.bytes(0).remaining()];
        payloads.bytes(0).get(bytes);
        boolean taken = output.test(bytes);
        if (taken) {
            payloads.written(0);
            written++;
        }
        payloads.finish(taken ? null : "the disk is full", 1);
    }
}
