package dev.efatx.tx;

import dev.efatx.config.EndpointSpec;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.events.Fault;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.media.Preview;
import dev.efatx.tx.input.Writer;
import dev.efatx.tx.path.State;
import dev.efatx.tx.queue.Result;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An endpoint as other threads see it. A waiting call ends early when its {@code gone} completes. */
public final class EndpointHandle {
    private final String name;
    final Endpoint endpoint;

    EndpointHandle(String name, Endpoint endpoint) {
        this.name = name;
        this.endpoint = endpoint;
    }

    public String name() {
        return name;
    }

    public EndpointSpec spec() {
        return endpoint.inputs().admission().spec();
    }

    /** The files that its source may read. */
    public FileRoots roots() {
        return endpoint.plan().roots();
    }

    public State state() {
        return endpoint.state();
    }

    /** A way in for a client. */
    public Writer writer() {
        return new Writer(endpoint.inputs(), null);
    }

    /** A way in for an embedder, whose futures complete on this context if its thread has none. */
    public Writer writer(Context callbacks) {
        return new Writer(endpoint.inputs(), callbacks);
    }

    /** Its spec, state and stats. */
    public Future<JsonObject> view() {
        return command(() -> {});
    }

    public Future<JsonObject> start() {
        return command(endpoint::start);
    }

    public Future<JsonObject> stop() {
        return command(() -> endpoint.stop("the endpoint was stopped"));
    }

    public Future<JsonObject> reset() {
        return command(endpoint::reset);
    }

    public Future<JsonObject> flush() {
        return command(endpoint::flush);
    }

    /** Its view as soon as it is in the state, or when the time is up. */
    public Future<JsonObject> await(State state, Duration limit, Future<?> gone) {
        return ask(() ->
                endpoint.await(() -> endpoint.state() == state, limit, gone).map(_ -> endpoint.toJson()));
    }

    /** A payload's outcome; empty if it is still pending when the time is up. */
    public Future<Optional<Result>> outcome(String id, Duration limit, Future<?> gone) {
        return ask(() -> endpoint.outcome(id, limit, gone));
    }

    /** A look at a stream's next payload, or at the next frame if that is null. It may never come. */
    public Future<Preview> preview(@Nullable Integer stream) {
        return ask(
                () -> endpoint.inputs().previews().next(stream, endpoint.host().now()));
    }

    /** Puts a refusal into {@code lastError}, for a client that will never read its answer. */
    public void refused(Throwable why) {
        endpoint.host()
                .execute(() -> endpoint.report(
                        new Fault(endpoint.toString(), Problem.of(why).code(), "upload", Problem.detail(why))));
    }

    <T> Future<T> ask(Supplier<Future<T>> question) {
        return LoopVerticle.ask(endpoint.host(), question);
    }

    private Future<JsonObject> command(Runnable command) {
        return ask(() -> {
            command.run();
            return Future.succeededFuture(endpoint.toJson());
        });
    }
}
