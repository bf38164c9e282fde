package dev.efatx.tx;

import dev.efatx.api.EfatxException;
import dev.efatx.api.Outcome.Status;
import dev.efatx.config.Format;
import dev.efatx.core.Problem;
import dev.efatx.loop.Agent;
import dev.efatx.media.Timeline;
import dev.efatx.memory.Heap;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Cuts a body that arrives in chunks into payloads, reading each straight into room reserved for all of it. */
final class BodyInlet extends Inlet implements Payload.Origin {
    /** Whole payloads that may wait for their pacing time, to ride out a producer's jitter. */
    private static final int READ_AHEAD = 3;

    /** Where the inlet reports. It is called on the endpoint's thread. */
    interface Listener {
        /** So many bytes of the chunks offered are dealt with. */
        void consumed(int bytes);

        void accepted(String id);

        /** No more is wanted. Accepted payloads may still be pending. */
        void closed();

        /** Every accepted payload has its outcome. */
        void finished(Tally tally);

        /** The input looks wrong, though it can be sent. */
        void warn(String code, String detail);
    }

    /** What kind of body it is. */
    enum Kind {
        /** One payload, with no clock of its own. */
        SINGLE,
        /** A caller's run of payloads, which a failure ends unless the endpoint is live. */
        UPLOAD,
        /** A file source, which outlasts failures and waits for as long as it takes. */
        SOURCE
    }

    /** What to do with the body. */
    record Plan(int stream, int payloadSize, Cut cut, Labels labels, Kind kind) {
        boolean single() {
            return kind == Kind.SINGLE;
        }
    }

    private final Plan plan;
    private final Listener listener;
    private final Stream stream;
    private final Timeline.Track track;
    private final InputRate inputRate;
    private final ArrayDeque<ByteBuf> chunks = new ArrayDeque<>();
    private final ArrayDeque<Payload> ready = new ArrayDeque<>();

    /** The payload being read. On a live endpoint that is full it has no room, and its bytes are skipped. */
    private @Nullable Payload current;

    private int filled;
    private boolean ended;
    private boolean brokeOff;
    private boolean draining;
    private boolean closed;
    private long peerlessSince = Agent.NEVER;
    private long timestampShift;
    private long accepted;
    private long delivered;
    private long sent;
    private long failed;
    private long bytes;
    private long discarded;
    private @Nullable Result last;
    private @Nullable Failure firstFailure;
    private @Nullable EfatxException error;

    BodyInlet(Station station, Plan plan, Listener listener) {
        super(station);
        this.plan = plan;
        this.listener = listener;
        stream = station.stream(plan.stream());
        track = station.timeline()
                .track(plan.stream(), plan.cut().rate(), plan.cut().pace());
        inputRate = new InputRate(stream, listener);
    }

    void offer(ByteBuf chunk) {
        if (closed) {
            listener.consumed(chunk.readableBytes());
        } else {
            chunks.add(chunk);
        }
    }

    /** The body is over. If it broke off, its whole payloads still go. */
    void end(boolean whole) {
        if (!ended) {
            ended = true;
            brokeOff = !whole;
        }
    }

    @Override
    public int work(long now) {
        if (closed) {
            return 0;
        }
        try {
            if (firstFailure != null) {
                throw firstFailure.toException();
            }
            int work = read(now) + release(now);
            if (current == null && ready.isEmpty() && (ended ? chunks.isEmpty() : draining)) {
                close(!ended ? draining() : brokeOff ? Problem.MALFORMED.because("the upload broke off") : null);
                work++;
            }
            return work;
        } catch (EfatxException e) {
            close(e);
            return 1;
        }
    }

    @Override
    public long restUntil(long now) {
        return ready.isEmpty() ? waitEnd() : peerlessSince != Agent.NEVER ? peerlessEnd() : track.dueAt();
    }

    @Override
    public boolean isFinished() {
        return closed;
    }

    @Override
    public void drain() {
        draining = true;
    }

    @Override
    public void abort(EfatxException why) {
        close(firstFailure != null ? firstFailure.toException() : why);
    }

    @Override
    public void doomed(Payload payload) {
        if (plan.kind() == Kind.UPLOAD && !station.spec().live() && firstFailure == null) {
            firstFailure = payload.failure;
        }
    }

    @Override
    public @Nullable Failure abandoned() {
        return firstFailure;
    }

    @Override
    public void settled(Payload payload) {
        if (failed == 0 && (plan.single() || payload.failure != null)) {
            last = station.ledger().result(payload);
        }
        doomed(payload);
        delivered += payload.status == Status.DELIVERED ? 1 : 0;
        sent += payload.status == Status.SENT ? 1 : 0;
        failed += payload.status == Status.FAILED ? 1 : 0;
        bytes += payload.status == Status.FAILED ? 0 : payload.size;
        finishIfSettled();
    }

    @Override
    public void released(Payload payload) {
        if (payload.at != Heap.NO_ROOM) {
            station.memory().release(stream, payload.at, plan.payloadSize());
        }
    }

    @Override
    boolean isPatient() {
        return plan.kind() == Kind.SOURCE;
    }

    /** A source that runs flat out has no producer to spare, and would only spin. */
    private boolean mayDrop() {
        return station.spec().live() && (plan.kind() != Kind.SOURCE || track.isPaced());
    }

    private int read(long now) {
        int copied = 0;
        while (!chunks.isEmpty() && copied < BYTES_A_TURN && (current != null || begin(now))) {
            Payload payload = Objects.requireNonNull(current);
            ByteBuf chunk = chunks.getFirst();
            int length = Math.min(Math.min(chunk.readableBytes(), payload.size - filled), BYTES_A_TURN);
            if (payload.at == Heap.NO_ROOM) {
                chunk.skipBytes(length);
            } else {
                copy(chunk, payload.bytes, payload.at + filled, length);
            }
            filled += length;
            copied += length;
            if (!chunk.isReadable()) {
                chunks.removeFirst();
            }
            if (filled == payload.size) {
                ready.add(payload);
                current = null;
                release(now);
            }
        }
        if (copied > 0) {
            listener.consumed(copied);
        }
        if (ended && chunks.isEmpty() && current != null) {
            endWithRemainder(current);
            return 1;
        }
        return copied;
    }

    private boolean begin(long now) {
        if (ready.size() >= READ_AHEAD || (draining && !ended)) {
            station.memory().withdraw(claim);
            return false;
        }
        int offset = reserve(stream, plan.payloadSize(), now);
        if (offset == Heap.NO_ROOM) {
            // While its own payloads wait for their time, it is the pacing that holds it up, and not the peer.
            if (!ready.isEmpty() || mayDrop()) {
                station.memory().withdraw(claim);
            }
            if (!ready.isEmpty() || !mayDrop()) {
                return false;
            }
        }
        current = station.payload(this, stream, offset, plan.payloadSize());
        filled = 0;
        return true;
    }

    /** A raw or audio body may end in a short payload. Part of a frame, or of a body that broke off, is never sent. */
    private void endWithRemainder(Payload payload) {
        current = null;
        boolean video = stream.spec != null && stream.spec.format() instanceof Format.Video;
        payload.size = brokeOff || video || plan.single() ? 0 : filled - filled % stream.groupBytes;
        if (payload.size > 0) {
            ready.add(payload);
        } else {
            giveUp(payload);
        }
        if (!brokeOff && filled > payload.size) {
            discarded = (long) filled - payload.size;
            station.ledger().discardedBytes += discarded;
            listener.warn(
                    "partial-frame",
                    "the input for stream " + stream.id + " ended " + discarded + " bytes into a "
                            + (video ? "frame of " + plan.payloadSize() : "group of " + stream.groupBytes)
                            + " bytes, which were discarded: is it in the declared format?");
        }
    }

    private int release(long now) {
        int count = 0;
        for (; !ready.isEmpty() && firstFailure == null; count++) {
            if (awaitsPeer(now)) {
                break;
            }
            long tai = station.taiNanos(now);
            if (!plan.single()) {
                track.start(now, tai);
                if (now < track.dueAt()) {
                    break;
                }
                station.ledger().paced(track.dueAt(), now);
                inputRate.observe(track, now);
            }
            Payload payload = ready.removeFirst();
            long timestamp = plan.single()
                    ? station.timeline().stamp(stream.id, payload.size, now, tai)
                    : track.next(payload.size, now, tai);
            if (accepted++ == 0 && plan.labels().timestamp() != null) {
                timestampShift = plan.labels().timestamp() - timestamp;
            }
            payload.timestamp = timestamp + timestampShift;
            payload.userData = plan.labels().userData();
            payload.flush = plan.labels().flush();
            if (payload.at == Heap.NO_ROOM) {
                station.backlog().drop(payload, now);
            } else {
                station.memory().commit(plan.payloadSize());
                // Having waited for a peer in vain, it times out at once.
                station.accept(payload, Math.min(now, peerlessSince));
            }
            if (plan.single()) {
                listener.accepted(station.ledger().id(payload));
            }
        }
        return count;
    }

    /** A paced run has no clock without a peer. What fell due meanwhile would go in one burst, which overruns an SDK. */
    private boolean awaitsPeer(long now) {
        if (station.isConnected() || mayDrop() || plan.single() || !(track.isPaced() || isPatient())) {
            peerlessSince = Agent.NEVER;
            return false;
        }
        track.stop();
        peerlessSince = Math.min(peerlessSince, now);
        return now < peerlessEnd();
    }

    private long peerlessEnd() {
        return isPatient() ? Agent.NEVER : station.backlog().timeoutAt(peerlessSince);
    }

    private void giveUp(Payload payload) {
        if (payload.at != Heap.NO_ROOM) {
            station.memory().commit(plan.payloadSize());
            released(payload);
        }
    }

    private void close(@Nullable EfatxException why) {
        if (closed) {
            return;
        }
        closed = true;
        error = why;
        track.stop();
        station.memory().withdraw(claim);
        if (current != null) {
            ready.add(current);
            current = null;
        }
        ready.forEach(this::giveUp);
        ready.clear();
        if (!plan.single() && !plan.labels().flush()) {
            station.backlog().flush();
        }
        listener.closed();
        listener.consumed(chunks.stream().mapToInt(ByteBuf::readableBytes).sum());
        chunks.clear();
        finishIfSettled();
    }

    private void finishIfSettled() {
        if (closed && accepted == delivered + sent + failed) {
            listener.finished(new Tally(
                    accepted,
                    bytes,
                    delivered,
                    sent,
                    failed,
                    discarded,
                    last,
                    firstFailure != null ? firstFailure.toException() : error));
        }
    }
}
