package dev.efatx.rx;

import java.nio.ByteBuffer;

/** A whole, checked payload on its way through a sink. */
final class Arrival {
    /** What a sink did with it. */
    enum Fate {
        WRITTEN,
        SKIPPED,
        FAILED
    }

    final Session session;
    final int stream;
    final int size;

    /** Its block of the receiver's buffer; {@link dev.efatx.memory.Heap#NO_ROOM} if nobody wanted its bytes. */
    final int offset;

    /** What to write; empty for a stream that the sink does not take, which only keeps its place in the order. */
    final ByteBuffer bytes;

    // The sink sets these before it hands the arrival back.
    Fate fate = Fate.SKIPPED;
    String error = "";

    Arrival(Session session, int stream, int size, int offset, ByteBuffer bytes) {
        this.session = session;
        this.stream = stream;
        this.size = size;
        this.offset = offset;
        this.bytes = bytes;
    }
}
