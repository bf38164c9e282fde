package dev.efatx.rx;

import io.vertx.core.buffer.Buffer;

/** An onlooker that gets whole payloads when it has room for them, and misses the rest. It is called on the receiver's thread. */
public interface Tap {
    /** Whether it looks at this stream at all. */
    boolean follows(int stream);

    boolean hasRoom(int size);

    void payload(Buffer payload);

    /** The receiver has closed. */
    void end();
}
