package dev.efatx.tx;

import dev.efatx.config.EndpointSpec;
import dev.efatx.loop.Host;
import dev.efatx.media.Timeline;
import dev.efatx.wire.ExtraData;
import dev.efatx.wire.Timestamps;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/** What the parts of one endpoint share: its producers fill the backlog, and its connections empty it. */
final class Station {
    private static final long CLOCK_CHECK_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final String name;
    private final EndpointSpec spec;
    private final Host host;
    private final Ledger ledger;
    private final Runnable wake;
    private final Map<Integer, Stream> streams = new TreeMap<>();
    private final Backlog backlog;
    private final QueueMemory memory;
    private final Timeline timeline;
    private long epochOffset;
    private long clockCheckAt;
    private boolean connected;

    Station(String name, EndpointSpec spec, Host host, Ledger ledger, Runnable wake) {
        this.name = name;
        this.spec = spec;
        this.host = host;
        this.ledger = ledger;
        this.wake = wake;
        spec.streams().forEach((id, stream) -> streams.put(id, new Stream(id, stream)));
        if (streams.isEmpty()) {
            streams.put(ExtraData.RAW, new Stream(ExtraData.RAW, null));
        }
        backlog = new Backlog(spec, ledger);
        memory = new QueueMemory(spec.queueSize(), backlog, streams.values());
        timeline = new Timeline(spec.streams());
    }

    String name() {
        return name;
    }

    /** What errors call the endpoint. */
    String resource() {
        return "endpoints/" + name;
    }

    EndpointSpec spec() {
        return spec;
    }

    Host host() {
        return host;
    }

    Ledger ledger() {
        return ledger;
    }

    Map<Integer, Stream> streams() {
        return streams;
    }

    Stream stream(int id) {
        return Objects.requireNonNull(streams.get(id));
    }

    Backlog backlog() {
        return backlog;
    }

    QueueMemory memory() {
        return memory;
    }

    Timeline timeline() {
        return timeline;
    }

    void wake() {
        wake.run();
    }

    boolean isConnected() {
        return connected;
    }

    void connected(boolean now) {
        connected = now;
    }

    /** UTC at a monotonic time. The wall clock is read once a second. */
    long epochNanos(long now) {
        if (now >= clockCheckAt) {
            long before = host.now();
            epochOffset = host.epochNanos() - (before + host.now()) / 2;
            clockCheckAt = now + CLOCK_CHECK_NANOS;
        }
        return now + epochOffset;
    }

    long taiNanos(long now) {
        return epochNanos(now) + Timestamps.TAI_AHEAD_NANOS;
    }

    /** A payload in a block of the queue. */
    Payload payload(Payload.Origin origin, Stream stream, int offset, int size) {
        return new Payload(
                origin,
                stream,
                memory.mapping().bytes(),
                offset,
                memory.mapping().address() + offset,
                size,
                null);
    }

    /** Accepts a whole payload. A live endpoint drops it while it has no peer. */
    void accept(Payload payload, long now) {
        if (spec.live() && !connected) {
            backlog.drop(payload, now);
        } else {
            backlog.accept(payload, now);
        }
    }
}
