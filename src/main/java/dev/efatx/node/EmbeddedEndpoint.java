package dev.efatx.node;

import dev.efatx.api.EfatxException;
import dev.efatx.api.Endpoint;
import dev.efatx.api.Outcome;
import dev.efatx.api.SendOptions;
import dev.efatx.core.Problem;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.Labels;
import dev.efatx.tx.Result;
import dev.efatx.tx.Ticket;
import dev.efatx.tx.Writer;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/** An embedder's way into an endpoint. It goes by the name, so it outlives a replacement. */
public final class EmbeddedEndpoint implements Endpoint {
    /** The parts that were written since the last end. */
    private static final class Whole {
        final Promise<Void> ended = Promise.promise();
        int pending;
        boolean ending;

        @Nullable
        Throwable failure;

        void finishIfSettled() {
            if (ending && pending == 0) {
                ended.complete(null, failure);
            }
        }
    }

    private final Resources resources;
    private final String name;
    private EndpointHandle handle;
    private Writer writer;
    private Whole whole = new Whole();
    private @Nullable Integer limit;
    private @Nullable Handler<Void> drainHandler;
    private volatile @Nullable Handler<Throwable> exceptionHandler;

    public EmbeddedEndpoint(Resources resources, String name) {
        this.resources = resources;
        this.name = name;
        handle = resources.endpoints().get(name);
        writer = handle.writer();
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public synchronized Future<Void> write(Buffer payload) {
        Whole part = whole;
        if (part.failure != null) {
            return Future.failedFuture(part.failure);
        }
        part.pending++;
        try {
            // The outcomes of the earlier parts may not have reached this thread yet.
            if (part.pending > 1
                    && !handle.spec().live()
                    && !handle.equals(resources.endpoints().find(name))) {
                throw Problem.STOPPED.because("the endpoint was replaced or deleted while earlier parts were pending");
            }
            Ticket ticket = writer().append(payload);
            boolean live = handle.spec().live();
            ticket.outcome()
                    .onComplete((result, refusal) -> settled(part, refusal != null ? refusal : failure(result, live)));
            return ticket.accepted().mapEmpty();
        } catch (EfatxException refusal) {
            settled(part, refusal);
            return Future.failedFuture(refusal);
        }
    }

    @Override
    public synchronized Future<Void> end() {
        Whole last = whole;
        whole = new Whole();
        writer.flush();
        renewWriter();
        last.ending = true;
        last.finishIfSettled();
        Promise<Void> onCaller = LoopVerticle.promise();
        last.ended.future().onComplete(onCaller);
        return onCaller.future();
    }

    @Override
    public synchronized Future<Outcome> send(Buffer payload, SendOptions options) {
        Labels labels = new Labels(options.stream(), options.flush(), options.timestampNanos(), options.userData());
        return Future.succeededFuture()
                .compose(_ -> writer().send(payload, labels).outcome().map(Outcome.class::cast));
    }

    @Override
    public synchronized void flush() {
        writer.flush();
    }

    @Override
    public synchronized boolean writeQueueFull() {
        return writer.isFull();
    }

    @Override
    public synchronized Endpoint setWriteQueueMaxSize(int bytes) {
        limit = bytes;
        writer.limit(bytes);
        return this;
    }

    @Override
    public synchronized Endpoint drainHandler(@Nullable Handler<Void> handler) {
        drainHandler = handler;
        writer.onDrain(handler);
        return this;
    }

    @Override
    public Endpoint exceptionHandler(@Nullable Handler<Throwable> handler) {
        exceptionHandler = handler;
        return this;
    }

    @Override
    public Future<JsonObject> status() {
        return Future.succeededFuture()
                .compose(_ -> resources.endpoints().get(name).view());
    }

    @Override
    public Future<Void> close() {
        return resources
                .deleteEndpoint(name)
                .recover(failure -> Problem.of(failure) == Problem.NOT_FOUND
                        ? Future.succeededFuture()
                        : Future.failedFuture(failure));
    }

    /** A live endpoint goes on past a failed payload. */
    private static @Nullable Throwable failure(Result result, boolean live) {
        return result.failure() == null || live ? null : result.failure().toException();
    }

    private Writer writer() {
        EndpointHandle current = resources.endpoints().get(name);
        if (!current.equals(handle)) {
            handle = current;
            renewWriter();
        }
        return writer;
    }

    private void renewWriter() {
        writer = handle.writer();
        writer.onDrain(drainHandler);
        if (limit != null) {
            writer.limit(limit);
        }
    }

    private void settled(Whole part, @Nullable Throwable failure) {
        boolean first;
        synchronized (this) {
            first = failure != null && part.failure == null;
            if (first) {
                part.failure = failure;
            }
            part.pending--;
            part.finishIfSettled();
        }
        Handler<Throwable> handler = exceptionHandler;
        if (first && handler != null) {
            handler.handle(failure);
        }
    }
}
