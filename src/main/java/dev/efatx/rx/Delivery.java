package dev.efatx.rx;

import dev.efatx.memory.Heap;
import dev.efatx.wire.ExtraData;
import dev.efatx.wire.Message.Reason;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Takes one session's payloads into the receiver's store, and counts them out of it for the acknowledgement. */
final class Delivery implements Assembler.Outlet {
    private final Receiver receiver;
    private final Session session;
    private final Store store;
    private final Figures figures;
    private Credits.@Nullable Account account;
    private long delivered;
    private int inSink;

    Delivery(Receiver receiver, Session session) {
        this.receiver = receiver;
        this.session = session;
        store = receiver.store();
        figures = receiver.figures();
    }

    long delivered() {
        return delivered;
    }

    boolean isIdle() {
        return inSink == 0;
    }

    /** The account that its payloads are paid from; null with an SDK peer, and once the session has ended. */
    void payFrom(Credits.@Nullable Account paying) {
        account = paying;
    }

    @Override
    public int maxPayloadSize() {
        return receiver.spec().maxPayloadSize();
    }

    @Override
    public int reserve(int stream, int size) {
        return store.reserve(stream, size);
    }

    @Override
    public ByteBuffer buffer() {
        return store.heap().mapping().bytes();
    }

    @Override
    public void describe(int stream, ExtraData.@Nullable Config config, long sendTimeMicros, long latencyLimitMicros) {
        if (config != null) {
            figures.stream(stream).config = config;
        }
        long transitMicros = receiver.host().epochNanos() / 1000 - sendTimeMicros;
        figures.transit.record(Math.max(0, transitMicros), receiver.host().now());
        if (latencyLimitMicros > 0 && transitMicros > latencyLimitMicros) {
            figures.late++;
        }
    }

    @Override
    public void deliver(int stream, int offset, int size, long timestamp, long userData) {
        Figures.StreamFigures last = figures.stream(stream);
        last.timestamp = timestamp;
        last.userData = userData;
        if (store.pass(session, stream, offset, size)) {
            written(stream, size);
        } else {
            inSink++;
        }
    }

    @Override
    public void abandon(int stream, int offset, int size) {
        store.release(stream, offset, size, false);
        receiver.roomFreed();
    }

    @Override
    public void lost(String cause, String detail) {
        figures.failed(cause);
        if (session.isEfatx()) {
            session.fail(Reason.CHECKSUM, cause, detail);
        } else {
            receiver.report(cause, "receive", "from " + session + ": " + detail);
        }
    }

    /** The sink has handed one of this session's payloads back. */
    void handedBack(Arrival arrival) {
        inSink--;
        if (arrival.fate == Arrival.Fate.WRITTEN) {
            written(arrival.stream, arrival.size);
        } else if (arrival.fate == Arrival.Fate.FAILED) {
            figures.failed("sink");
            session.fail(Reason.SINK, "sink", arrival.error);
        } else {
            figures.failed("connection-lost");
        }
    }

    private void written(int stream, int size) {
        delivered++;
        figures.delivered(stream, size);
        if (account != null) {
            account.free(Heap.cost(size));
        }
    }
}
