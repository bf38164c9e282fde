package dev.efatx.rx;

import dev.efatx.config.ReceiverSpec;
import dev.efatx.core.Address;
import dev.efatx.loop.LoopVerticle;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;

/** A receiver as other threads see it. */
public final class ReceiverHandle {
    private final String name;
    private final Receiver receiver;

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

    /** Completes once the onlooker will be offered every payload that begins from then on. */
    public Future<Void> attach(Tap tap) {
        return LoopVerticle.ask(receiver.host(), () -> {
            receiver.store().taps().add(tap);
            return Future.succeededFuture();
        });
    }

    public void detach(Tap tap) {
        receiver.host().execute(() -> receiver.store().taps().remove(tap));
    }

    Future<Void> close() {
        return LoopVerticle.ask(receiver.host(), receiver::close);
    }
}
