package dev.efatx.rx;

import dev.efatx.config.ReceiverSpec;
import dev.efatx.core.Address;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.media.Preview;
import dev.efatx.rx.output.Output;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/** A receiver as other threads see it. */
public final class ReceiverHandle {
    private final String name;
    final Receiver receiver;

    ReceiverHandle(String name, Receiver receiver) {
        this.name = name;
        this.receiver = receiver;
    }

    public String name() {
        return name;
    }

    public ReceiverSpec spec() {
        return receiver.spec();
    }

    /** Where it listens, with the port that it was given if it asked for any. */
    public Address address() {
        return receiver.address();
    }

    /** Its spec, transmitters, streams and figures. */
    public Future<JsonObject> view() {
        return LoopVerticle.ask(receiver.host(), () -> Future.succeededFuture(receiver.toJson()));
    }

    /** Completes when it has written the count of payloads that it was opened with. */
    public Future<Void> done() {
        return LoopVerticle.ask(receiver.host(), receiver::done);
    }

    /** A look at a stream's next payload, or at the next frame if that is null. It may never come. */
    public Future<Preview> preview(@Nullable Integer stream) {
        return LoopVerticle.ask(
                receiver.host(),
                () -> receiver.outputs().previews().next(stream, receiver.host().now()));
    }

    /** Completes when its first transmitter has left: with true after a goodbye. */
    public Future<Boolean> firstLeft() {
        return LoopVerticle.ask(receiver.host(), receiver::firstLeft);
    }

    /** Completes once the output will be offered every payload that begins from then on. */
    public Future<Void> attach(Output output) {
        return LoopVerticle.ask(receiver.host(), () -> {
            if (receiver.isShut()) {
                throw Problem.NOT_FOUND.because("receiver " + Values.quote(name) + " has closed");
            }
            receiver.outputs().attach(output);
            return Future.succeededFuture();
        });
    }

    /** Closes an output. If it is lossless, what it has not written fails with this error. */
    public void detach(Output output, String error) {
        receiver.host().execute(() -> receiver.outputs().detach(output, error));
    }

    /** Retires one output and attaches another between two payloads. The second writes when the first has closed. */
    public Future<Void> succeed(Output old, Output next) {
        return LoopVerticle.ask(receiver.host(), () -> {
            receiver.outputs().succeed(old, next);
            return Future.succeededFuture();
        });
    }

    /** Gives an output no more payloads, and closes it when it has written those that it has. */
    public void retire(Output output) {
        receiver.host().execute(() -> receiver.outputs().retire(output));
    }

    Future<Void> close() {
        return LoopVerticle.ask(receiver.host(), receiver::close);
    }
}
