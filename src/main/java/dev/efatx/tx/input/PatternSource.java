package dev.efatx.tx.input;

import dev.efatx.api.EfatxException;
import dev.efatx.api.Outcome.Status;
import dev.efatx.config.Format;
import dev.efatx.config.SourceSpec;
import dev.efatx.core.Problem;
import dev.efatx.loop.Agent;
import dev.efatx.media.Generator;
import dev.efatx.media.Run;
import dev.efatx.memory.Heap;
import dev.efatx.tx.queue.Failure;
import dev.efatx.tx.queue.Payload;
import dev.efatx.tx.queue.QueueMemory;
import dev.efatx.tx.queue.SendQueue;
import dev.efatx.tx.queue.Stream;
import dev.efatx.wire.Bundle;
import dev.efatx.wire.PacketHeader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Feeds one stream with a built-in pattern, from slots of the queue that it prepares once and then reuses. */
final class PatternSource implements Producer, Payload.Origin {
    /** Enough to keep the link busy while acknowledgements are on their way, and little enough to stay in the cache. */
    private static final int FLAT_OUT_BYTES = 8 << 20;

    /** The same for small payloads, each of which is an object too. */
    private static final int MAX_SLOTS = 4096;

    private static final int BLOCK_BYTES = 64 * 1024;

    private final Inputs inputs;
    private final SendQueue queue;
    private final QueueMemory memory;
    private final Stream stream;
    private final Generator generator;
    private final Run run;
    private final boolean paced;
    private final Claim hold;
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
    private long dueAt;
    private int pending;
    private boolean ended;

    PatternSource(Inputs inputs, SourceSpec spec, int streamId) {
        this.inputs = inputs;
        queue = inputs.queue;
        memory = queue.memory();
        stream = memory.stream(streamId);
        hold = inputs.admission.claim(
                List.of(streamId),
                spec.count() == null && inputs.admission.isContinuous(streamId),
                Claim.WhenBusy.REFUSE);
        hold.ofSource = true;
        size = queue.spec().sizes().ofSource(spec, streamId);
        generator = Generator.of(
                Objects.requireNonNull(spec.pattern()),
                streamId,
                stream.spec == null ? null : stream.spec.format(),
                size);
        run = inputs.timeline.begin(List.of(streamId), spec.rate(), spec.pace(), inputs.host.now());
        paced = run.isPaced(stream.spec);
        count = Objects.requireNonNullElse(spec.count(), Long.MAX_VALUE);
        stride = Heap.cost(size);
        // Half of the queue is left for payloads that come by other ways.
        int share = memory.capacity()
                / 2
                / (stream.spec != null && stream.spec.format() instanceof Format.Video
                        ? 1
                        : memory.streams().size());
        depth = Math.clamp(
                (paced ? share : Math.min(share, Math.max(FLAT_OUT_BYTES, 3L * stride))) / stride, 1, MAX_SLOTS);
        slotsInBlock = Math.clamp(BLOCK_BYTES / stride, 1, depth);
        perTurn = Math.max(1, (Bundle.LARGEST - PacketHeader.MAX_LENGTH) / (Bundle.RECORD + size));
        nothing = new Payload(this, stream, memory.mapping(), 0, size);
    }

    @Override
    public int work(long now) {
        if (!ended && hold.state == Claim.State.REPLACED) {
            inputs.report(
                    Problem.REPLACED.code(),
                    "source",
                    "an upload has taken the source's place on stream " + stream.id
                            + ", until the endpoint is stopped and started");
            drain();
        }
        if (isWaitingForPeer()) {
            if (number > 0) {
                inputs.timeline.hold();
            }
            return 0;
        }
        long tai = inputs.clock.taiNanos(now);
        if (ended || !isDue(now, tai)) {
            return 0;
        }
        boolean hasSlot = pending < depth && hasFreeSlot(now);
        if (!hasSlot && !(queue.spec().live() && paced)) {
            return 0;
        }
        int made = hasSlot ? fillSlots(now, tai) : dropOne(now);
        number += made;
        if (number == count) {
            drain();
        }
        return made;
    }

    @Override
    public long restUntil(long now) {
        return !ended && dueAt > now ? dueAt : Agent.NEVER;
    }

    @Override
    public boolean leaves() {
        return ended;
    }

    @Override
    public void drain() {
        ended = true;
        inputs.release(hold);
        run.end();
        memory.withdraw(claim);
        giveBack();
    }

    @Override
    public void abort(EfatxException why) {
        drain();
    }

    @Override
    public void settled(int payloads, int each, Status status, @Nullable Failure failure) {
        pending -= payloads;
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
        return !queue.hasPeer() && !(queue.spec().live() && paced && number > 0);
    }

    private int fillSlots(long now, long tai) {
        long most = Math.min(Math.min(perTurn, count - number), Math.min(free.size(), depth - pending));

        int made = 0;
        for (; made < most && (made == 0 || isDue(now, tai)); made++) {
            Payload payload = free.pop();
            time(payload, now);
            generator.stamp(payload.bytes, payload.at, number + made);
            inputs.accept(payload, null, now);
        }
        return made;
    }

    private int dropOne(long now) {
        time(nothing, now);
        inputs.accept(nothing, Failure.DROPPED, now);
        return 1;
    }

    private boolean isDue(long now, long tai) {
        dueAt = run.place(stream.id, stream.spec, null, now, tai);
        return now >= dueAt;
    }

    private void time(Payload payload, long now) {
        queue.stats().paced(dueAt, now);
        payload.timestamp = run.take(size, now);
        pending++;
    }

    /** A destination that lags loses its oldest payloads, and gives their slots back. */
    private boolean hasFreeSlot(long now) {
        boolean more = true;
        while (free.isEmpty() && more) {
            more = (blocks.size() * slotsInBlock < depth && grow(now)) || queue.shed(now);
        }
        return !free.isEmpty() || grow(now);
    }

    private boolean grow(long now) {
        int block = memory.reserve(claim, stream, slotsInBlock * stride, true, now);
        if (block == Heap.NO_ROOM) {
            if (!blocks.isEmpty()) {
                memory.withdraw(claim);
            }
            return false;
        }
        blocks.add(block);
        memory.keepForSource(slotsInBlock * stride);
        for (int slot = slotsInBlock - 1; slot >= 0; slot--) {
            Payload payload = new Payload(this, stream, memory.mapping(), block + slot * stride, size);
            generator.prepare(payload.bytes, payload.at);
            free.push(payload);
        }
        return true;
    }

    private void giveBack() {
        if (free.size() == blocks.size() * slotsInBlock) {
            for (int block : blocks) {
                memory.keepForSource(-slotsInBlock * stride);
                memory.commit(slotsInBlock * stride);
                memory.release(stream, block, slotsInBlock * stride);
            }
            blocks.clear();
            free.clear();
        }
    }
}
