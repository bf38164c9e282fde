package dev.efatx.tx;

import dev.efatx.loop.LoopVerticle;
import dev.efatx.memory.Heap;
import io.vertx.core.Handler;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.internal.buffer.BufferInternal;
import org.jspecify.annotations.Nullable;

/** The caller's end of a run of whole payloads, which the endpoint accepts in the order written. */
public final class Writer {
    private final EndpointHandle handle;
    private final Endpoint endpoint;
    private final MessageInlet inlet;
    private final Staging staging = new Staging();

    Writer(EndpointHandle handle, Endpoint endpoint) {
        this.handle = handle;
        this.endpoint = endpoint;
        inlet = new MessageInlet(endpoint.station(), staging);
    }

    /**
     * Sends a buffer, which must not change until it is accepted.
     *
     * @throws dev.efatx.api.EfatxException if it can be refused without asking the endpoint's thread
     */
    public Ticket send(Buffer payload, Labels labels) {
        return send(payload, labels, false);
    }

    /** The same for the next part of a whole: unless the endpoint is live, no part is sent after one has failed. */
    public Ticket append(Buffer payload) {
        return send(payload, Labels.DEFAULT, !handle.spec().live());
    }

    /** Sends what is held, after the payloads written so far. */
    public void flush() {
        offer(null);
    }

    /** Whether the caller should wait for {@link #onDrain} before it writes more. */
    public boolean isFull() {
        return staging.isFull();
    }

    public void onDrain(@Nullable Handler<Void> handler) {
        staging.onDrain(handler);
    }

    /** How many bytes may wait for room in the queue before it {@link #isFull}. */
    public void limit(int bytes) {
        staging.limit(bytes);
    }

    /** Makes it the only writer of a video or audio stream, until {@link #close}. */
    public void claim(Labels labels) {
        int stream = handle.spec().stream(labels.stream());
        handle.checkOpen(stream, this);
        handle.claim(stream, this);
    }

    /** What has been written is still sent. */
    public void close() {
        handle.unclaim(this);
    }

    private Ticket send(Buffer payload, Labels labels, boolean chained) {
        int stream = handle.admissible(labels, payload.length(), this);
        return submit(
                new Submission.Bytes(((BufferInternal) payload).getByteBuf(), payload.length()),
                stream,
                labels,
                chained);
    }

    Ticket submit(Submission.Content content, int stream, Labels labels, boolean chained) {
        Submission submission =
                new Submission(content, stream, labels, chained, LoopVerticle.promise(), LoopVerticle.promise());
        staging.add(Heap.cost(content.size()));
        offer(submission);
        return new Ticket(submission.accepted().future(), submission.outcome().future());
    }

    private void offer(@Nullable Submission submission) {
        endpoint.station().host().execute(() -> {
            if (inlet.offer(submission)) {
                endpoint.add(inlet);
            }
            endpoint.wake();
        });
    }
}
