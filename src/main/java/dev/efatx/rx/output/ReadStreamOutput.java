package dev.efatx.rx.output;

import dev.efatx.api.ReceivedPayload;
import dev.efatx.config.PayloadFormat;
import dev.efatx.core.PayloadInfo;
import dev.efatx.core.VertxInternals;
import dev.efatx.media.Encoded;
import dev.efatx.media.Encoder;
import dev.efatx.wire.ExtraData;
import io.netty.buffer.Unpooled;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.streams.ReadStream;
import io.vertx.core.streams.WriteStream;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Gives payloads to an embedder's handler, on its context. A payload counts as written when the handler has returned, so a paused stream slows the transmitter and loses nothing.
 */
public final class ReadStreamOutput implements Output, ReadStream<ReceivedPayload> {
    private record Received(
            Buffer bytes,
            @Nullable Integer stream,
            long timestampNanos,
            long userData,
            @Nullable String config,
            String transmitter)
            implements ReceivedPayload {}

    private final PayloadFormat format;
    private final Encoder encoder;
    private final Context context;
    private final AtomicLong demand = new AtomicLong(Long.MAX_VALUE);
    private final AtomicLong given = new AtomicLong();
    private volatile @Nullable Handler<ReceivedPayload> handler;
    private volatile @Nullable Handler<Void> endHandler;
    private volatile @Nullable Handler<Throwable> exceptionHandler;
    private volatile boolean closed;

    // These belong to the context.
    private @Nullable Handover payloads;
    private int next;
    private boolean emitting;

    public ReadStreamOutput(Context context, PayloadFormat format) {
        this.context = context;
        this.format = format;
        encoder = new Encoder(format, false);
    }

    @Override
    public PayloadFormat format() {
        return format;
    }

    @Override
    public ReadStreamOutput exceptionHandler(@Nullable Handler<Throwable> onFailure) {
        exceptionHandler = onFailure;
        return this;
    }

    @Override
    public ReadStreamOutput handler(@Nullable Handler<ReceivedPayload> onPayload) {
        handler = onPayload;
        return fetch(0);
    }

    @Override
    public ReadStreamOutput pause() {
        demand.set(0);
        return this;
    }

    @Override
    public ReadStreamOutput resume() {
        return fetch(Long.MAX_VALUE);
    }

    @Override
    public ReadStreamOutput fetch(long amount) {
        demand.updateAndGet(old -> old + amount < 0 ? Long.MAX_VALUE : old + amount);
        context.runOnContext(_ -> emit());
        return this;
    }

    @Override
    public ReadStreamOutput endHandler(@Nullable Handler<Void> onEnd) {
        endHandler = onEnd;
        return this;
    }

    @Override
    public Future<Void> pipeTo(WriteStream<ReceivedPayload> target) {
        return pipe().to(new PipeTarget<>(target));
    }

    @Override
    public void write(Handover some) {
        context.runOnContext(_ -> {
            payloads = some;
            next = 0;
            emit();
        });
    }

    @Override
    public long progress() {
        return given.get();
    }

    @Override
    public Future<Void> close() {
        closed = true;
        Promise<Void> stopped = Promise.promise();
        context.runOnContext(_ -> {
            emit();
            stopped.complete();
            Handler<Void> onEnd = endHandler;
            if (onEnd != null) {
                onEnd.handle(null);
            }
        });
        return stopped.future();
    }

    private void emit() {
        Handover some = payloads;
        // On a virtual thread, a handler that awaits lets the context run its next task, which may be this one.
        if (emitting || some == null) {
            return;
        }
        emitting = true;
        String error = null;
        int first = next;
        try {
            while (next < some.size() && !closed && give(some)) {
                next++;
            }
        } catch (RuntimeException | Error e) {
            error = "the receiver's handler threw " + e;
            Handler<Throwable> onFailure = exceptionHandler;
            if (onFailure != null) {
                context.runOnContext(_ -> onFailure.handle(e));
            }
        }
        emitting = false;
        if (next > first || closed || error != null) {
            payloads = null;
            // One transmitter's bad payload fails no other's.
            some.finish(error, closed ? some.size() : error != null ? next + 1 : next);
        }
    }

    /** Returns whether the next payload is dealt with. */
    private boolean give(Handover some) {
        if (some.isCancelled(next)) {
            return true;
        }
        Handler<ReceivedPayload> onPayload = handler;
        if (onPayload == null || demand.getAndUpdate(old -> old == 0 || old == Long.MAX_VALUE ? old : old - 1) == 0) {
            return false;
        }
        Encoded encoded = some.encode(next, encoder);
        byte[] copy = new byte[encoded.remaining()];
        encoded.read(ByteBuffer.wrap(copy));
        PayloadInfo info = some.info(next);
        onPayload.handle(new Received(
                VertxInternals.buffer(Unpooled.wrappedBuffer(copy)),
                info.stream() == ExtraData.RAW ? null : info.stream(),
                info.timestamp(),
                info.userData(),
                info.config() == null ? null : info.config().text(),
                some.transmitter(next)));
        some.written(next);
        given.incrementAndGet();
        return true;
    }
}
