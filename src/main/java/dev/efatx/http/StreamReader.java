package dev.efatx.http;

import dev.efatx.core.VertxInternals;
import dev.efatx.rx.output.Handover;
import dev.efatx.rx.output.Output;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpServerRequest;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One client of a receiver's stream. It copies from the receiver's buffer a slice at a time, as its socket takes them. */
final class StreamReader implements Output {
    private static final int SLICE_BYTES = 64 * 1024;

    private final Context context;
    private final HttpServerRequest request;
    private final @Nullable Integer stream;

    // These belong to the context.
    private @Nullable Handover payloads;
    private int next;
    private ByteBuffer rest = ByteBuffer.allocate(0);

    StreamReader(Context context, HttpServerRequest request, @Nullable Integer stream) {
        this.context = context;
        this.request = request;
        this.stream = stream;
    }

    @Override
    public boolean isLossless() {
        return false;
    }

    @Override
    public boolean wants(int id) {
        return stream == null || stream == id;
    }

    @Override
    public void write(Handover some) {
        context.runOnContext(_ -> {
            payloads = some;
            next = 0;
            pump();
        });
    }

    @Override
    public long progress() {
        return 0;
    }

    /** A response that cannot end on a payload's boundary is broken off, so that its client can tell. */
    @Override
    public Future<Void> close() {
        Promise<Void> stopped = Promise.promise();
        context.runOnContext(_ -> {
            if (payloads != null) {
                finish();
                var _ = VertxInternals.handlerContext(request.connection()).close();
            } else if (!request.response().closed()) {
                request.response().end();
            }
            stopped.complete();
        });
        return stopped.future();
    }

    private void pump() {
        Handover some = payloads;
        if (some == null) {
            return;
        }
        ByteBuf slice = Unpooled.buffer(Math.min(SLICE_BYTES, 256 + rest.remaining()), SLICE_BYTES);
        while (slice.maxWritableBytes() > 0 && (rest.hasRemaining() || next < some.size())) {
            rest = rest.hasRemaining() ? rest : some.bytes(next++);
            int length = Math.min(rest.remaining(), slice.maxWritableBytes());
            slice.writeBytes(rest.slice(rest.position(), length));
            rest.position(rest.position() + length);
        }
        if (slice.isReadable()) {
            request.response().write(VertxInternals.buffer(slice)).onSuccess(_ -> context.runOnContext(_ -> pump()));
        } else {
            finish();
        }
    }

    private void finish() {
        Objects.requireNonNull(payloads).finish(null);
        payloads = null;
    }
}
