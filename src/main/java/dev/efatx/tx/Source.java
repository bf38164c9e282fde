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
        if (ended || now < track.dueAt()) {
            return 0;
        }
        boolean hasSlot = pending < depth && (!free.isEmpty() || grow(now));
        if (!hasSlot && !(station.spec().live() && track.isPaced())) {
            return 0;
        }
        long tai = station.taiNanos(now);
        track.start(now, tai);
        int made = hasSlot ? fillSlots(now, tai) : dropOne(now, tai);
        number += made;
        if (number == count) {
            drain();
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

    private int fillSlots(long now, long tai) {
        long most = Math.min(Math.min(perTurn, count - number), Math.min(free.size(), depth - pending));
        boolean paced = track.isPaced();
        int made = 0;
        for (; made < most && (!paced || made == 0 || now >= track.dueAt()); made++) {
            Payload payload = free.pop();
            time(payload, paced, now, tai);
            generator.stamp(payload.bytes, payload.at, number + made);
            station.accept(payload, now);
        }
        return made;
    }

    private int dropOne(long now, long tai) {
        time(nothing, true, now, tai);
        station.backlog().drop(nothing, now);
        return 1;
    }

    private void time(Payload payload, boolean paced, long now, long tai) {
        if (paced) {
            station.ledger().paced(track.dueAt(), now);
        }
        payload.timestamp = track.next(size, now, tai);
        pending++;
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
