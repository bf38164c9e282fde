package dev.efatx.node;

import dev.efatx.api.EfatxException;
import dev.efatx.api.Outcome;
import dev.efatx.api.SendOptions;
import dev.efatx.core.Problem;
import dev.efatx.core.VertxInternals;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.input.Upload;
import dev.efatx.tx.input.Writer;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import io.vertx.core.streams.WriteStream;
import org.jspecify.annotations.Nullable;

/** An embedder's way into an endpoint. It goes by the name, so it outlives a replacement. */
public final class EmbeddedEndpoint implements dev.efatx.api.Endpoint {
    private final Node node;
    private final String name;
    private final Context callbacks;
    private EndpointHandle handle;
    private volatile Writer writer;

    /** The parts that were written since the last end, and how many. */
    private @Nullable Upload whole;

    private long parts;
    private @Nullable EfatxException refusal;
    private @Nullable Integer limit;
    private @Nullable Handler<Void> drainHandler;
    private volatile @Nullable Handler<Throwable> exceptionHandler;

    public EmbeddedEndpoint(Node node, String name) {
        this.node = node;
        this.name = name;
        callbacks = node.callbacks();
        handle = node.resources().endpoints().get(name);
        writer = handle.writer(callbacks);
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public synchronized Future<Void> write(Buffer payload) {
        EfatxException earlier = refusal != null || whole == null ? refusal : whole.error();
        if (earlier != null) {
            return Future.failedFuture(earlier);
        }
        try {
            Writer to = writer();
            if (refusal != null) {
                return Future.failedFuture(refusal);
            }
            if (whole == null) {
                whole = to.parts();
                parts = 0;
                whole.result().onSuccess(stats -> tell(stats.error()));
            }
            parts++;
            return to.append(whole, payload);
        } catch (EfatxException e) {
            refuse(e);
            return Future.failedFuture(e);
        }
    }

    @Override
    public synchronized Future<Void> end() {
        Upload last = whole;
        EfatxException refused = refusal;
        whole = null;
        refusal = null;
        writer.flush();
        Promise<Void> ended = VertxInternals.promise(callbacks);
        if (last == null) {
            ended.complete(null, refused);
        } else {
            last.end();
            last.result().onSuccess(stats -> ended.complete(null, stats.error() != null ? stats.error() : refused));
        }
        return ended.future();
    }

    @Override
    public synchronized Future<Outcome> send(Buffer payload, SendOptions options) {
        try {
            return writer().send(payload, options).outcome().map(Outcome.class::cast);
        } catch (EfatxException e) {
            return Future.failedFuture(e);
        }
    }

    @Override
    public WriteStream<Buffer> upload(SendOptions options) {
        return new EmbeddedUpload(node.resources().endpoints().get(name).writer(callbacks), options);
    }

    @Override
    public synchronized void flush() {
        writer.flush();
    }

    @Override
    public boolean writeQueueFull() {
        return writer.isFull();
    }

    @Override
    public synchronized EmbeddedEndpoint setWriteQueueMaxSize(int bytes) {
        limit = bytes;
        writer.limit(bytes);
        return this;
    }

    @Override
    public synchronized EmbeddedEndpoint drainHandler(@Nullable Handler<Void> handler) {
        drainHandler = handler;
        writer.onDrain(handler);
        return this;
    }

    @Override
    public EmbeddedEndpoint exceptionHandler(@Nullable Handler<Throwable> handler) {
        exceptionHandler = handler;
        return this;
    }

    @Override
    public Future<JsonObject> status() {
        return node.forEmbedder(() -> node.resources().endpoints().get(name).view());
    }

    @Override
    public Future<Void> close() {
        return node.forEmbedder(() -> node.resources()
                .deleteEndpoint(name)
                .recover(failure -> Problem.of(failure) == Problem.NOT_FOUND
                        ? Future.succeededFuture()
                        : Future.failedFuture(failure)));
    }

    private Writer writer() {
        EndpointHandle current = node.resources().endpoints().get(name);
        if (!current.equals(handle)) {
            if (whole != null && refusal == null) {
                if ((whole.settled() < parts && !handle.spec().live()) || whole.error() != null) {
                    refuse(Problem.STOPPED.because(
                            "the endpoint was replaced or deleted while earlier parts were pending"));
                } else {
                    whole = null;
                }
            }
            handle = current;
            writer = current.writer(callbacks);
            writer.onDrain(drainHandler);
            if (limit != null) {
                writer.limit(limit);
            }
        }
        return writer;
    }

    /** Ends the whole after the parts before this one. */
    private void refuse(EfatxException why) {
        refusal = why;
        if (whole != null) {
            whole.breakOff(why);
        } else {
            tell(why);
        }
    }

    private void tell(@Nullable Throwable failure) {
        Handler<Throwable> handler = exceptionHandler;
        if (failure != null && handler != null) {
            handler.handle(failure);
        }
    }
}
