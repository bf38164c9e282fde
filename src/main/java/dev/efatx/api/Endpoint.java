package dev.efatx.api;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import io.vertx.core.streams.WriteStream;

/**
 * A way into a transmit endpoint. Each buffer is one payload, and must not change until it has been accepted.
 *
 * <p>As a stream it carries the parts of one whole: unless the endpoint is {@code live}, nothing that is written after
 * a payload has failed is sent. {@link #writeQueueFull} turns true when the endpoint's queue is full and about a
 * mebibyte more is waiting for it. Futures complete on the caller's context, and fail with {@link EfatxException}.
 *
 * <p>efatx implements this interface, and may add to it.
 */
public interface Endpoint extends WriteStream<Buffer> {
    /** The endpoint's name. */
    String name();

    /** Writes the next part. Completes when it has been accepted; if it fails later, the exception handler hears. */
    @Override
    Future<Void> write(Buffer payload);

    /**
     * Completes when every part that was written has been delivered or sent, and fails if one was not. The endpoint
     * stays open, and the next write starts a new whole.
     */
    @Override
    Future<Void> end();

    /** Sends a payload that stands alone. The future fails only if it is refused: a failed payload is an outcome. */
    default Future<Outcome> send(Buffer payload) {
        return send(payload, SendOptions.DEFAULT);
    }

    /** The same, with options. */
    Future<Outcome> send(Buffer payload, SendOptions options);

    /**
     * Begins a body of any length, as {@code POST /stream} does: it is cut into payloads, repacked and paced. Its
     * {@code end()} completes when every payload has its outcome, and fails if the body was refused or ended early.
     *
     * @throws EfatxException if the options do not suit the endpoint, or its stream is busy
     */
    WriteStream<Buffer> upload(SendOptions options);

    /** Sends what is being held, after the payloads given so far. */
    void flush();

    /** What {@code GET /v1/endpoints/NAME} answers. */
    Future<JsonObject> status();

    /** Deletes the endpoint, for everybody who has a way into it, and fails what is pending. */
    Future<Void> close();
}
