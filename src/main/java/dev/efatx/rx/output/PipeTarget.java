package dev.efatx.rx.output;

import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.streams.WriteStream;
import org.jspecify.annotations.Nullable;

/**
 * A pipe's destination that may belong to another thread. Vert.x's pipe finds it full and only then listens for its
 * drain, so it would wait for ever on one that drained in between.
 */
public record PipeTarget<T>(WriteStream<T> target) implements WriteStream<T> {
    @Override
    public WriteStream<T> drainHandler(@Nullable Handler<Void> handler) {
        target.drainHandler(handler);
        if (handler != null && !target.writeQueueFull()) {
            handler.handle(null);
        }
        return this;
    }

    @Override
    public WriteStream<T> exceptionHandler(@Nullable Handler<Throwable> handler) {
        target.exceptionHandler(handler);
        return this;
    }

    @Override
    public Future<Void> write(T data) {
        return target.write(data);
    }

    @Override
    public Future<Void> end() {
        return target.end();
    }

    @Override
    public WriteStream<T> setWriteQueueMaxSize(int size) {
        target.setWriteQueueMaxSize(size);
        return this;
    }

    @Override
    public boolean writeQueueFull() {
        return target.writeQueueFull();
    }
}
