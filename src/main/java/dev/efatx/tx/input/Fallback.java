package dev.efatx.tx.input;

import dev.efatx.api.Outcome.Status;
import dev.efatx.config.FallbackSpec;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.Rate;
import dev.efatx.loop.Agent;
import dev.efatx.media.Generator;
import dev.efatx.media.Timeline;
import dev.efatx.memory.Heap;
import dev.efatx.tx.queue.Failure;
import dev.efatx.tx.queue.Payload;
import dev.efatx.tx.queue.QueueMemory;
import dev.efatx.tx.queue.SendQueue;
import dev.efatx.tx.queue.Stream;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps one video or audio stream going while its producer does not, on the same time line. */
final class Fallback {
    /** A longer gap is not filled after the event: the receiver has done without. */
    private static final long LONGEST_GAP = TimeUnit.SECONDS.toNanos(1);

    private final Inputs inputs;
    private final SendQueue queue;
    private final Stream stream;
    private final StreamSpec format;
    private final Rate rate;
    private FallbackSpec spec;

    /** What is sent: the producer's last frame, or bars, black or silence. */
    private @Nullable Payload still;

    /** Where the stream's last payload ends; 0 if there has been none. */
    private long end;

    /** The timestamp of a producer's payload that waits for its time. */
    private long expected;

    private long heardAt;
    private long wakeAt;
    private boolean filling;

    Fallback(Inputs inputs, Stream stream, StreamSpec format, FallbackSpec spec) {
        this.inputs = inputs;
        this.stream = stream;
        this.format = format;
        this.spec = spec;
        queue = inputs.queue;
        rate = Objects.requireNonNull(format.rate());
        heardAt = inputs.host.now();
    }

    Stream stream() {
        return stream;
    }

    /** It keeps its place on the time line, so that a change leaves no gap. */
    Fallback with(FallbackSpec next) {
        if (next.video() != spec.video()) {
            close();
        }
        spec = next;
        return this;
    }

    void expect(long timestamp) {
        expected = timestamp;
    }

    /** A producer's payload is about to be accepted or dropped. Any gap before it is filled first. */
    void precede(Payload payload, boolean hasBytes, long now) {
        boolean bridges =
                end > 0 && payload.timestamp - end <= LONGEST_GAP + spec.after().toNanos() && queue.hasPeer();
        while (bridges) {
            bridges = fill(payload.timestamp, false, now);
        }
        end = payload.timestamp + format.nanos(payload.size);
        expected = 0;
        heardAt = now;
        filling = false;
        // A region's bytes are its producer's again once they are delivered.
        if (hasBytes && payload.slice == null && format.video() != null && spec.video() == FallbackSpec.Picture.HOLD) {
            close();
            still = payload.hold();
        }
    }

    int work(long now) {
        wakeAt = Agent.NEVER;
        if (!queue.hasPeer()) {
            return 0;
        }
        long present = inputs.timeline.present(now, inputs.clock.taiNanos(now));
        long after = spec.after().toNanos();
        long period = format.nanos(format.usualSize());
        boolean lost = present - end > LONGEST_GAP + after || end - present > LONGEST_GAP + period;
        long dueAt = lost ? heardAt : now + end - present;
        wakeAt = filling ? dueAt : Math.max(heardAt, dueAt) + after;
        if (now < wakeAt) {
            return 0;
        }
        filling = true;
        end = lost ? rate.nanosAt(rate.current(present)) : end;
        if (fill(
                expected > 0 && present < expected + after && expected >= end - Timeline.JITTER
                        ? expected
                        : Long.MAX_VALUE,
                true,
                now)) {
            return 1;
        }
        wakeAt = now + period;
        return 0;
    }

    long restUntil() {
        return wakeAt;
    }

    void close() {
        if (still != null) {
            still.letGo();
            still = null;
        }
    }

    /** Sends one payload that ends no later than the limit, if there is time for one. Without room it waits, or else is dropped. */
    private boolean fill(long limit, boolean waits, long now) {
        int unit = format.video() != null ? format.usualSize() : format.format().groupBytes();
        int size = (int) Math.min(
                format.usualSize(), unit * rate.nearest(Math.clamp(limit - end, 0, format.nanos(format.usualSize()))));
        if (size == 0) {
            return false;
        }
        still = still != null ? still : prepare(now);
        if (still == null) {
            return false;
        }
        // It shares its bytes, but is charged like any other, so that a slow receiver builds no longer backlog.
        int cost = reserve(size, false, now) == Heap.NO_ROOM ? 0 : Heap.cost(size);
        if (cost == 0 && waits) {
            return false;
        }
        Payload source = still.hold();
        Payload payload = new Payload(
                origin(_ -> {
                    queue.memory().discharge(stream, cost);
                    source.letGo();
                }),
                stream,
                queue.memory().mapping(),
                source.at,
                size);
        payload.timestamp = format.video() != null ? rate.nanosAt(rate.nearest(end)) : end;
        end = payload.timestamp + format.nanos(size);
        inputs.timeline.occupy(stream.id, format, payload.timestamp, size, now);
        queue.stats().filled++;
        if (cost > 0) {
            inputs.send(payload, now);
        } else {
            queue.drop(payload, Failure.DROPPED, now);
        }
        return true;
    }

    private @Nullable Payload prepare(long now) {
        QueueMemory memory = queue.memory();
        int size = format.usualSize();
        int block = reserve(size, true, now);
        if (block == Heap.NO_ROOM) {
            return null;
        }
        Generator.still(format, spec.video() == FallbackSpec.Picture.BARS)
                .prepare(memory.mapping().bytes(), block);
        return new Payload(origin(_ -> memory.release(stream, block, size)), stream, memory.mapping(), block, size)
                .hold();
    }

    private int reserve(int size, boolean block, long now) {
        QueueMemory.Claim claim = new QueueMemory.Claim();
        int offset = queue.memory().reserve(claim, stream, size, block, now);
        queue.memory().withdraw(claim);
        if (offset != Heap.NO_ROOM) {
            queue.memory().commit(size);
        }
        return offset;
    }

    private static Payload.Origin origin(Consumer<Payload> onRelease) {
        return new Payload.Origin() {
            @Override
            public void settled(int count, int size, Status status, @Nullable Failure failure) {
                // Nobody waits for it, and the stats have it.
            }

            @Override
            public void released(Payload payload) {
                onRelease.accept(payload);
            }
        };
    }
}
