package dev.efatx.tx;

import dev.efatx.api.EfatxException;
import dev.efatx.config.Format;
import dev.efatx.config.SourceSpec;
import dev.efatx.loop.Agent;
import dev.efatx.media.Generator;
import dev.efatx.media.Timeline;
import dev.efatx.memory.Heap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Feeds one stream with a built-in pattern, from slots of the queue that it prepares once and then reuses. */
final class Source implements Producer, Payload.Origin {
    /** Enough to keep the link busy while acknowledgements are on their way, and little enough to stay in the cache. */
    private static final int FLAT_OUT_BYTES = 8 << 20;

    /** The same for small payloads, each of which is an object too. */
    private static final int MAX_SLOTS = 4096;

    private static final int BLOCK_BYTES = 64 * 1024;

    private final Station station;
    private final Stream stream;
    private final Generator generator;
    private final Timeline.Track track;
    private final int size;
    private final int stride;
    private final int slotsInBlock;
    private final int depth;

    /** One full bundle, so that a turn leaves no remainder to travel in a small packet of its own. */
    private final int perTurn;

    private final long count;
    private final QueueMemory.Claim claim = new QueueMemory.Claim();
    private final List<Integer> blocks = new ArrayList<>();
    private final ArrayDeque<Payload> free = new ArrayDeque<>();

    /** Stands for each payload that is dropped for want of a slot. */
    private final Payload nothing;

    private long number;
    private int pending;
    private boolean ended;

    Source(Station station, SourceSpec spec, int streamId) {
        this.station = station;
        stream = station.stream(streamId);
        size = station.spec().sourceSize(spec, streamId);
        generator = Generator.of(
                Objects.requireNonNull(spec.pattern()),
                streamId,
                stream.spec == null ? null : stream.spec.format(),
                size);
        track = station.timeline().track(streamId, spec.rate(), spec.pace());
        count = Objects.requireNonNullElse(spec.count(), Long.MAX_VALUE);
        stride = Heap.cost(size);
        // Half of the queue is left for payloads that come by other ways.
        int share = station.memory().capacity()
                / 2
                / (stream.spec != null && stream.spec.format() instanceof Format.Video
                        ? 1
                        : station.streams().size());
        depth = Math.clamp(
                (track.isPaced() ? share : Math.min(share, Math.max(FLAT_OUT_BYTES, 3L * stride))) / stride,
                1,
                MAX_SLOTS);
        slotsInBlock = Math.clamp(BLOCK_BYTES / stride, 1, depth);
        perTurn = Math.max(1, Packetizer.inLargestBundle(size));
        nothing = station.payload(this, stream, 0, size);
    }

    @Override
    public int work(long now) {
        if (isWaitingForPeer()) {
            track.stop();
            return 0;
        }
        long tai = station.taiNanos(now);
        int made = 0;
        while (!ended && made < perTurn && now >= track.dueAt()) {
            boolean hasSlot = pending < depth && (!free.isEmpty() || (made == 0 && grow(now)));
            if (!hasSlot && (made > 0 || !(station.spec().live() && track.isPaced()))) {
                break;
            }
            track.start(now, tai);
            station.ledger().paced(track.dueAt(), now);
            Payload payload = hasSlot ? free.pop() : nothing;
            payload.timestamp = track.next(size, now, tai);
            pending++;
            if (hasSlot) {
                generator.stamp(payload.bytes, payload.at, number);
                station.accept(payload, now);
            } else {
                station.backlog().drop(payload, now);
            }
            made++;
            if (++number == count) {
                drain();
            }
        }
        return made;
    }

    @Override
    public long restUntil(long now) {
        return !ended && track.dueAt() > now ? track.dueAt() : Agent.NEVER;
    }

    @Override
    public boolean isFinished() {
        return ended;
    }

    @Override
    public void drain() {
        ended = true;
        track.stop();
        station.memory().withdraw(claim);
        giveBack();
    }

    @Override
    public void abort(EfatxException why) {
        drain();
    }

    @Override
    public void settled(Payload payload) {
        pending--;
    }

    @Override
    public void released(Payload payload) {
        if (payload != nothing) {
            free.push(payload);
            if (ended) {
                giveBack();
            }
        }
    }

    /** Only a paced source on a live endpoint goes on without a peer; one that runs flat out would just spin. */
    private boolean isWaitingForPeer() {
        return !station.isConnected() && !(station.spec().live() && track.isPaced() && number > 0);
    }

    private boolean grow(long now) {
        int block = station.memory().reserve(claim, stream, slotsInBlock * stride, now);
        if (block == Heap.NO_ROOM) {
            if (!blocks.isEmpty()) {
                station.memory().withdraw(claim);
            }
            return false;
        }
        blocks.add(block);
        station.memory().keepForSource(slotsInBlock * stride);
        for (int slot = slotsInBlock - 1; slot >= 0; slot--) {
            Payload payload = station.payload(this, stream, block + slot * stride, size);
            generator.prepare(payload.bytes, payload.at);
            free.push(payload);
        }
        return true;
    }

    private void giveBack() {
        if (free.size() == blocks.size() * slotsInBlock) {
            for (int block : blocks) {
                station.memory().keepForSource(-slotsInBlock * stride);
                station.memory().commit(slotsInBlock * stride);
                station.memory().release(stream, block, slotsInBlock * stride);
            }
            blocks.clear();
            free.clear();
        }
    }
}
