package dev.efatx.tx;

import dev.efatx.api.EfatxException;
import dev.efatx.core.Problem;
import dev.efatx.events.Fault;
import dev.efatx.loop.LoopVerticle;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.internal.buffer.BufferInternal;
import java.util.Objects;

/** The caller's end of a body that is on its way into an endpoint. One thread at a time may write to it. */
public final class Upload {
    private final Endpoint endpoint;
    private final BodyInlet inlet;
    private final Staging staging = new Staging();
    private final Promise<String> accepted = LoopVerticle.promise();
    private final Promise<Tally> tally = LoopVerticle.promise();
    private volatile boolean closed;

    Upload(Endpoint endpoint, BodyInlet.Plan plan, Runnable onClosed) {
        this.endpoint = endpoint;
        inlet = new BodyInlet(endpoint.station(), plan, new BodyInlet.Listener() {
            @Override
            public void consumed(int bytes) {
                staging.remove(bytes);
            }

            @Override
            public void accepted(String id) {
                accepted.tryComplete(id);
            }

            @Override
            public void closed() {
                closed = true;
                onClosed.run();
            }

            @Override
            public void finished(Tally figures) {
                tally.tryComplete(figures);
                accepted.tryFail(refusal(figures));
            }

            @Override
            public void warn(String code, String detail) {
                endpoint.report(new Fault(endpoint.station().resource(), code, "upload", detail));
            }
        });
        endpoint.station().host().execute(() -> endpoint.add(inlet));
    }

    /** Hands over a chunk, which must not change afterwards. */
    public void write(Buffer chunk) {
        write(((BufferInternal) chunk).getByteBuf());
    }

    void write(ByteBuf chunk) {
        if (chunk.isReadable()) {
            staging.add(chunk.readableBytes());
            onLoop(() -> inlet.offer(chunk));
        }
    }

    /** The body has ended. */
    public void end() {
        onLoop(() -> inlet.end(true));
    }

    /** The body has broken off: what there is of its last payload is not sent. */
    public void breakOff() {
        onLoop(() -> inlet.end(false));
    }

    /** Whether the caller should wait for {@link #onDrain} before it writes more. */
    public boolean isFull() {
        return staging.isFull();
    }

    public void onDrain(Handler<Void> handler) {
        staging.onDrain(handler);
    }

    /** Whether the endpoint wants no more of it. */
    public boolean isClosed() {
        return closed;
    }

    /** Completes when every accepted payload has its outcome. It never fails. */
    public Future<Tally> tally() {
        return tally.future();
    }

    /** For a body that is one payload. */
    public Ticket ticket() {
        return new Ticket(
                accepted.future(),
                tally().compose(figures -> figures.last() != null
                        ? Future.succeededFuture(figures.last())
                        : Future.failedFuture(refusal(figures))));
    }

    private static EfatxException refusal(Tally figures) {
        return Objects.requireNonNullElseGet(
                figures.error(), () -> Problem.MALFORMED.because("the body ended before its payload did"));
    }

    private void onLoop(Runnable command) {
        endpoint.station().host().execute(() -> {
            command.run();
            endpoint.wake();
        });
    }
}
