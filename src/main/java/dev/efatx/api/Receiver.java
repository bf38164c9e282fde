package dev.efatx.api;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import io.vertx.core.streams.ReadStream;

/**
 * A receiver's payloads, each whole and checked, on the context that created it. One counts as delivered when the
 * handler has returned, so a stream that is paused, or has no handler yet, slows its transmitters and loses nothing.
 * It ends when the receiver closes.
 *
 * <p>efatx implements this interface, and may add to it.
 */
public interface Receiver extends ReadStream<Buffer> {
    /** The receiver's name. */
    String name();

    /** Its UDP control port, which is of interest if it asked for port 0. */
    int port();

    /** The same stream, with each payload's stream id, timestamp and user data. Only one of the two has a handler at a time. */
    ReadStream<ReceivedPayload> payloads();

    /** What {@code GET /v1/receivers/NAME} answers. */
    Future<JsonObject> status();

    /** Says goodbye to its transmitters, and deletes it. */
    Future<Void> close();
}
