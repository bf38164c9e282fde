package dev.efatx.node;

import dev.efatx.api.EfatxException;
import dev.efatx.api.SendOptions;
import dev.efatx.tx.input.Upload;
import dev.efatx.tx.input.Writer;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.streams.WriteStream;
import org.jspecify.annotations.Nullable;

/** An embedder's long body. */
final class EmbeddedUpload implements WriteStream<Buffer> {
    private final Writer writer;
    private final Upload upload;
    private volatile @Nullable Handler<Throwable> exceptionHandler;

    EmbeddedUpload(Writer writer, SendOptions options) {
        this.writer = writer;
        upload = writer.stream(null, new Upload.Pacing(null, true), options);
        upload.result().onSuccess(stats -> {
            Handler<Throwable> handler = exceptionHandler;
            if (stats.error() != null && handler != null) {
                handler.handle(stats.error());
            }
        });
    }

    @Override
    public Future<Void> write(Buffer chunk) {
        EfatxException error = upload.error();
        if (error != null) {
            return Future.failedFuture(error);
        }
        upload.write(chunk.copy());
        return Future.succeededFuture();
    }

    @Override
    public Future<Void> end() {
        upload.end();
        return upload.result()
                .compose(
                        stats -> stats.error() == null ? Future.succeededFuture() : Future.failedFuture(stats.error()));
    }

    @Override
    public EmbeddedUpload exceptionHandler(@Nullable Handler<Throwable> handler) {
        exceptionHandler = handler;
        return this;
    }

    @Override
    public EmbeddedUpload setWriteQueueMaxSize(int bytes) {
        writer.limit(bytes);
        return this;
    }

    @Override
    public boolean writeQueueFull() {
        return writer.isFull();
    }

    @Override
    public EmbeddedUpload drainHandler(@Nullable Handler<Void> handler) {
        writer.onDrain(handler);
        return this;
    }
}
