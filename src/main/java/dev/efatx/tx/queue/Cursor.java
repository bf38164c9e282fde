package dev.efatx.tx.queue;

import dev.efatx.api.Outcome.Status;
import dev.efatx.config.EndpointSpec;
import dev.efatx.loop.Agent;
import dev.efatx.memory.Mapping;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One destination's way through the queue. In order, payloads before {@code settled} have its verdict, those before {@code read} are no longer read by its fabric, and those before {@code next} are in packets. A payload that has not begun may fail alone, wherever it lies, and none of the three rests on such a one.
 */
public final class Cursor {
    /** How many outcomes a destination may lag behind. Each costs it and the queue a slot. */
    private static final int MAX_LAG = 1 << 19;

    private final SendQueue queue;
    private final Stats stats;
    private final Runnable onPayloads;

    // By the queue's slots. A status is kept as its code: storing a reference costs a fence.
    private byte[] statuses;
    private @Nullable Failure[] failures;
    private int[] packets;
    private long[] lastPackets;

    private long settled;
    private long read;
    private long next;
    private long shed;
    private long announced = -1;
    private long confirmed;
    private long progressAt;
    private boolean open;
    private boolean joining;

    Cursor(SendQueue queue, Stats stats, Runnable onPayloads, long start, int slots) {
        this.queue = queue;
        this.stats = stats;
        this.onPayloads = onPayloads;
        statuses = new byte[slots];
        failures = new Failure[slots];
        packets = new int[slots];
        lastPackets = new long[slots];
        settled = start;
        read = start;
        next = start;
    }

    public EndpointSpec spec() {
        return queue.spec();
    }

    public Stats stats() {
        return stats;
    }

    /** The endpoint's, which count the packets of all its destinations. */
    public Stats totals() {
        return queue.stats();
    }

    /** The memory that payloads lie in, unless they are from a region. */
    public Mapping memory() {
        return queue.memory().mapping();
    }

    public long next() {
        return next;
    }

    public long tail() {
        return queue.tail();
    }

    public long flushed() {
        return queue.flushed();
    }

    public boolean hasNext() {
        return next < queue.tail();
    }

    public boolean isEmpty() {
        return settled == queue.tail();
    }

    /** Whether any payload is in packets and has no verdict. */
    public boolean hasUnconfirmed() {
        return settled < next;
    }

    /** Whether the next payload has some packets. From the first on, only a reset can stop it. */
    public boolean isInPayload() {
        return hasNext() && packets[queue.slot(next)] > 0;
    }

    public Payload payload() {
        return queue.get(next);
    }

    /** Where the next payload begins in its bytes. */
    public int start() {
        return queue.start(next);
    }

    public int size(long position) {
        return queue.size(position);
    }

    /** A payload from {@link #next} on; null if it has failed. */
    public @Nullable Payload peek(long position) {
        return statuses[queue.slot(position)] == Verdicts.PENDING ? queue.get(position) : null;
    }

    public long nextAcceptedAt() {
        return queue.acceptedAt(next);
    }

    /** Whether payloads may wait for it: it is connected, or about to be. */
    public void open(boolean now) {
        open = now;
        joining = false;
    }

    /** It is new or has been changed, and payloads wait for it though it is not connected yet. */
    public void join() {
        open = true;
        joining = true;
    }

    /** It has not connected in time. A live endpoint's payloads do not wait for it any longer. Returns whether any did. */
    public boolean giveUpJoining(long now) {
        boolean drops = joining && queue.spec().live() && hasNext();
        open &= !joining;
        joining = false;
        while (drops && hasNext()) {
            skip(Failure.DROPPED, now);
        }
        return drops;
    }

    /** The peer took something, or the destination is waiting by the user's own choice. */
    public void progress(long now) {
        progressAt = now;
    }

    /** The next payload has another packet, which has this number on its connection. */
    public void built(long packet, boolean last) {
        int slot = queue.slot(next);
        packets[slot]++;
        if (last) {
            lastPackets[slot] = packet;
            next = pending(next + 1, queue.tail());
        }
    }

    /** Every packet before this number has completed. */
    public void completed(long limit) {
        while (read < next && lastPackets[queue.slot(read)] < limit) {
            queue.get(read).letGo();
            read = pending(read + 1, next);
        }
    }

    /** The peer has taken so many payloads on this connection. Returns how many that settles. */
    public int confirm(long count, Status status, long now) {
        long before = confirmed;
        while (settled < read && confirmed < count) {
            // Payloads that were accepted together are counted together.
            long first = confirmed;
            long acceptedAt = queue.acceptedAt(settled);
            long bytes = 0;
            for (; settled < read && confirmed < count && queue.acceptedAt(settled) == acceptedAt; confirmed++) {
                statuses[queue.slot(settled)] = status == Status.DELIVERED ? Verdicts.DELIVERED : Verdicts.SENT;
                bytes += queue.size(settled);
                settled = pending(settled + 1, read);
            }
            queue.count(stats, status, null, (int) (confirmed - first), bytes, now - acceptedAt, now);
        }
        return (int) (confirmed - before);
    }

    /** Why the next payload, which has not begun, must not; null if it may. */
    public @Nullable Failure obstacle(long now) {
        Payload payload = payload();
        Failure abandoned = next >= queue.head() ? payload.origin.abandoned() : null;
        return abandoned != null ? abandoned : now >= lateAt() ? Failure.LATE : payload.damage();
    }

    /** Fails the next payload, which has not begun. */
    public void skip(Failure failure, long now) {
        failAlone(next, failure, now);
    }

    /** Fails payloads that have waited too long. Returns true if one of them has begun, which takes a reset. */
    public boolean expire(long now, Supplier<String> why) {
        while (hasNext() && !isInPayload()) {
            Failure failure = obstacle(now);
            if (failure == null && (hasUnconfirmed() || now < timeoutAt())) {
                break;
            }
            skip(failure != null ? failure : new Failure(Failure.Cause.TIMEOUT, why.get()), now);
        }
        return now >= timeoutAt() || queue.head() - settled > MAX_LAG;
    }

    /** When {@link #expire} has something to do. */
    public long expiresAt() {
        return Math.min(timeoutAt(), hasNext() && !isInPayload() ? lateAt() : Agent.NEVER);
    }

    /**
     * The connection is over. Settles what the peer had taken, and fails the rest if a failure is given.
     *
     * @return what to run once the fabric has let go of the payloads that it was reading
     */
    public Runnable disconnect(long delivered, @Nullable Failure failure, long now) {
        List<Payload> held = new ArrayList<>();
        for (next += isInPayload() ? 1 : 0; read < next; read++) {
            if (statuses[queue.slot(read)] == Verdicts.PENDING) {
                held.add(queue.get(read));
            }
        }
        confirm(delivered, Status.DELIVERED, now);
        confirmed = 0;
        for (; failure != null && settled < queue.tail(); passFailed()) {
            if (settled < read) {
                fail(settled, failure, now);
            } else {
                failAlone(settled, failure, now);
            }
        }
        return () -> held.forEach(Payload::letGo);
    }

    boolean isOpen() {
        return open;
    }

    long settled() {
        return settled;
    }

    long progressAt() {
        return progressAt;
    }

    /** One of the codes of {@link Verdicts}. */
    byte verdict(int slot) {
        return statuses[slot];
    }

    @Nullable
    Failure failure(int slot) {
        return statuses[slot] == Verdicts.FAILED ? failures[slot] : null;
    }

    int packets(int slot) {
        return packets[slot];
    }

    /** Where the payloads that stand like the first end, or the limit. */
    long sameUntil(long first, long limit) {
        int slot = queue.slot(first);
        long end = first + 1;
        while (end < limit
                && statuses[queue.slot(end)] == statuses[slot]
                && packets[queue.slot(end)] == packets[slot]) {
            end++;
        }
        return end;
    }

    /** The payloads from this position on are new. */
    void offer(long first) {
        for (long position = first; position < queue.tail(); position++) {
            statuses[queue.slot(position)] = Verdicts.PENDING;
            packets[queue.slot(position)] = 0;
        }
        stats.accepted += queue.tail() - first;
    }

    /** A live endpoint's new payloads do not wait for a destination. */
    void dropIfAway(long first, long now) {
        for (long position = first; !open && queue.spec().live() && position < queue.tail(); position++) {
            failAlone(position, Failure.DROPPED, now);
        }
    }

    void announce() {
        if (announced != queue.tail() + queue.flushed()) {
            announced = queue.tail() + queue.flushed();
            onPayloads.run();
        }
    }

    long firstUnbegun() {
        shed = pending(Math.max(shed, next + (isInPayload() ? 1 : 0)), queue.tail());
        return shed;
    }

    void shed(long now) {
        failAlone(firstUnbegun(), Failure.OVERTAKEN, now);
    }

    void grow(int length) {
        statuses = SendQueue.doubled(statuses, new byte[2 * length], length);
        failures = SendQueue.doubled(failures, new Failure[2 * length], length);
        packets = SendQueue.doubled(packets, new int[2 * length], length);
        lastPackets = SendQueue.doubled(lastPackets, new long[2 * length], length);
    }

    private long timeoutAt() {
        return isEmpty() ? Agent.NEVER : Math.max(queue.acceptedAt(settled), progressAt) + queue.timeoutNanos();
    }

    private long lateAt() {
        return queue.spec().dropLate() ? nextAcceptedAt() + queue.deadlineNanos() + 1 : Agent.NEVER;
    }

    private void failAlone(long position, Failure failure, long now) {
        fail(position, failure, now);
        queue.get(position).letGo();
        passFailed();
    }

    private void fail(long position, Failure failure, long now) {
        int slot = queue.slot(position);
        statuses[slot] = Verdicts.FAILED;
        failures[slot] = failure;
        queue.count(stats, Status.FAILED, failure, 1, 0, now - queue.acceptedAt(position), now);
        queue.failed(position, failure);
    }

    private void passFailed() {
        next = pending(next, queue.tail());
        read = pending(read, next);
        settled = pending(settled, read);
    }

    /** The first position from this one on that has no verdict, or the limit. */
    private long pending(long from, long limit) {
        long position = from;
        while (position < limit && statuses[queue.slot(position)] != Verdicts.PENDING) {
            position++;
        }
        return position;
    }
}
