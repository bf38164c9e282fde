package dev.efatx.node;

import dev.efatx.api.ReceivedPayload;
import dev.efatx.api.Receiver;
import dev.efatx.config.ReceiverSpec;
import dev.efatx.core.Problem;
import dev.efatx.rx.ReceiverHandle;
import dev.efatx.rx.Receivers;
import dev.efatx.rx.output.PipeTarget;
import dev.efatx.rx.output.ReadStreamOutput;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import io.vertx.core.streams.ReadStream;
import io.vertx.core.streams.WriteStream;
import org.jspecify.annotations.Nullable;

/** A receiver whose sink is an embedder's handler. */
public final class EmbeddedReceiver implements Receiver {
    private final Node node;
    private final ReceiverHandle handle;
    private final ReadStreamOutput sink;

    private EmbeddedReceiver(Node node, ReceiverHandle handle, ReadStreamOutput sink) {
        this.node = node;
        this.handle = handle;
        this.sink = sink;
    }

    public static Future<Receiver> open(Node node, Context context, String name, JsonObject body, boolean onlyNew) {
        Resources resources = node.resources();
        ReceiverSpec spec = ReceiverSpec.read(body);
        if (spec.file() != null) {
            throw Problem.INVALID.because(
                    "a receiver that is read as a stream has no `file`: pipe it to one, or declare it under `receivers`");
        }
        ReadStreamOutput sink = new ReadStreamOutput(context, spec.format());
        return resources
                .putReceiver(name, spec, Receivers.Target.to(() -> sink), onlyNew)
                .map(handle -> new EmbeddedReceiver(node, handle, sink));
    }

    @Override
    public String name() {
        return handle.name();
    }

    @Override
    public ReadStream<ReceivedPayload> payloads() {
        return sink;
    }

    @Override
    public int port() {
        return handle.address().port();
    }

    @Override
    public Future<JsonObject> status() {
        return node.forEmbedder(handle::view);
    }

    @Override
    public Future<Void> close() {
        return node.forEmbedder(() -> handle.equals(node.resources().receivers().find(name()))
                ? node.resources().deleteReceiver(name())
                : Future.succeededFuture());
    }

    @Override
    public Receiver exceptionHandler(@Nullable Handler<Throwable> handler) {
        sink.exceptionHandler(handler);
        return this;
    }

    @Override
    public Receiver handler(@Nullable Handler<Buffer> handler) {
        sink.handler(handler == null ? null : payload -> handler.handle(payload.bytes()));
        return this;
    }

    @Override
    public Future<Void> pipeTo(WriteStream<Buffer> target) {
        return pipe().to(new PipeTarget<>(target));
    }

    @Override
    public Receiver pause() {
        sink.pause();
        return this;
    }

    @Override
    public Receiver resume() {
        sink.resume();
        return this;
    }

    @Override
    public Receiver fetch(long amount) {
        sink.fetch(amount);
        return this;
    }

    @Override
    public Receiver endHandler(@Nullable Handler<Void> handler) {
        sink.endHandler(handler);
        return this;
    }
}
