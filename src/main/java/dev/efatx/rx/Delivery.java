package dev.efatx.rx;

import dev.efatx.core.PayloadInfo;
import dev.efatx.memory.Heap;
import dev.efatx.rx.output.Feed;
import dev.efatx.rx.output.Outputs;
import dev.efatx.rx.output.PayloadStats;
import dev.efatx.rx.session.Session;
import dev.efatx.wire.ExtraData;
import dev.efatx.wire.Message.Reason;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Joins one session to the receiver's outputs. */
final class Delivery extends Feed implements Session.Outlet {
    private final Receiver receiver;
    private final Session session;
    private final Outputs outputs;
    private final int maxPayloadSize;
    private final String transmitter;
    private final Map<Integer, ExtraData.Config> configs = new HashMap<>();

    Delivery(Receiver receiver, Session session, Outputs outputs) {
        this.receiver = receiver;
        this.session = session;
        this.outputs = outputs;
        maxPayloadSize = receiver.spec().maxPayloadSize();
        transmitter = session.toString();
    }

    @Override
    public int maxPayloadSize() {
        return maxPayloadSize;
    }

    @Override
    public int reserve(int stream, int size) {
        int offset = outputs.reserve(stream, size);
        if (offset == Heap.NO_ROOM && outputs.isStarved()) {
            receiver.retrySoon();
        }
        return offset == Outputs.UNWANTED ? UNWANTED : offset;
    }

    @Override
    public ByteBuffer buffer() {
        return outputs.heap().mapping().bytes();
    }

    @Override
    public void describe(int stream, ExtraData.@Nullable Config config, long sendTimeMicros, long latencyLimitMicros) {
        if (config != null && (configs.size() < PayloadStats.MAX_STREAMS || configs.containsKey(stream))) {
            configs.put(stream, config);
        }
        outputs.stats()
                .transit(
                        receiver.host().epochNanos() / 1000 - sendTimeMicros,
                        latencyLimitMicros,
                        receiver.host().now());
    }

    @Override
    public void deliver(int stream, int offset, int size, long timestamp, long userData) {
        outputs.deliver(
                this,
                new PayloadInfo(stream, timestamp, userData, stream == ExtraData.RAW ? null : configs.get(stream)),
                block(offset),
                size);
    }

    @Override
    public void abandon(int stream, int offset, int size) {
        outputs.abandon(stream, block(offset), size);
        receiver.roomFreed();
    }

    @Override
    public void lost(String cause, String detail) {
        outputs.stats().failed(cause);
        if (session.isEfatx()) {
            session.fail(Reason.CHECKSUM, cause, detail);
        } else {
            receiver.report(cause, "receive", "from " + session + ": " + detail);
        }
    }

    @Override
    public void flush() {
        outputs.flush();
        receiver.roomFreed();
    }

    @Override
    public long progress() {
        return outputs.progress();
    }

    @Override
    public void cutShort() {
        outputs.stats().failed("connection-lost");
    }

    @Override
    protected String transmitter() {
        return transmitter;
    }

    @Override
    protected void written(int size) {
        session.delivered(size);
    }

    @Override
    protected void lost(@Nullable String error) {
        outputs.stats().failed(error == null ? "connection-lost" : "sink");
        if (error != null) {
            session.fail(Reason.SINK, "sink", error);
        }
        session.wake();
    }

    private static int block(int offset) {
        return offset == UNWANTED ? Outputs.UNWANTED : offset;
    }
}
