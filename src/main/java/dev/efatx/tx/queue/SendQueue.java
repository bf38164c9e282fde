package dev.efatx.tx.queue;

import dev.efatx.api.Outcome.Status;
import dev.efatx.config.EndpointSpec;
import dev.efatx.loop.Agent;
import dev.efatx.memory.Heap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The accepted payloads in order, and a {@link Cursor} for each destination. It is the only place that gives an outcome.
 *
 * <p>Each payload has a position, and positions only rise. Outcomes are given at {@code head}. A slot of the ring is kept until every cursor has passed it too, but a payload's memory only while somebody holds the payload.
 */
public final class SendQueue {
    private final SendStats stats;
    private final QueueMemory memory;
    private EndpointSpec spec;
    private Cursor[] cursors = {};

    /** Of the last outcome, for the next one to share. */
    private Verdicts verdicts = new Verdicts(List.of(), 0);

    // By slot. A cursor that lags needs the last two when the payload has gone.
    private @Nullable Payload[] payloads = new Payload[16];
    private int[] starts = new int[16];
    private int[] sizes = new int[16];
    private long[] acceptedAt = new long[16];

    private long oldest;
    private long head;
    private long tail;
    private long flushed;
    private long bytes;
    private long deadlineNanos;
    private long timeoutNanos;

    public SendQueue(EndpointSpec spec, SendStats stats) {
        this.spec = spec;
        this.stats = stats;
        memory = new QueueMemory(spec.queueSize(), this);
        configure(spec);
    }

    public void configure(EndpointSpec next) {
        spec = next;
        deadlineNanos = next.deadline() == null ? Agent.NEVER : next.deadline().toNanos();
        timeoutNanos = next.timeout().toNanos();
        memory.declare(next.streams());
    }

    public EndpointSpec spec() {
        return spec;
    }

    public SendStats stats() {
        return stats;
    }

    public QueueMemory memory() {
        return memory;
    }

    public long tail() {
        return tail;
    }

    /** Payloads before this position must not wait for more. */
    public long flushed() {
        return flushed;
    }

    /** Of the payloads that have no outcome yet. */
    public long bytes() {
        return bytes;
    }

    public boolean isEmpty() {
        return head == tail;
    }

    /** Adds a destination, which starts with the payloads that have no outcome yet. */
    public Cursor addCursor(String name, Stats own, Runnable onPayloads) {
        verdicts = new Verdicts(
                java.util.stream.Stream.concat(verdicts.names().stream(), java.util.stream.Stream.of(name))
                        .toList(),
                0);
        Cursor cursor = new Cursor(this, own, onPayloads, head, payloads.length);
        cursors = Arrays.copyOf(cursors, cursors.length + 1);
        cursors[cursors.length - 1] = cursor;
        for (long position = head; position < tail; position++) {
            get(position).holders++;
            cursor.stats().accepted++;
        }
        return cursor;
    }

    /** No outcome depends on it any more. Its destination must be stopped at once, to let go of the payloads. */
    public void removeCursor(Cursor cursor) {
        List<String> names = new ArrayList<>(verdicts.names());
        names.remove(Arrays.asList(cursors).indexOf(cursor));
        verdicts = new Verdicts(List.copyOf(names), 0);
        cursors = Arrays.stream(cursors).filter(other -> other != cursor).toArray(Cursor[]::new);
    }

    /** Whether a payload that is accepted now will not just wait, or be dropped. */
    public boolean hasPeer() {
        boolean one = spec.live() || spec.requiresAny();
        for (Cursor cursor : cursors) {
            if (cursor.isOpen() == one) {
                return one;
            }
        }
        return !one;
    }

    /** Accepts a whole payload, as if at the time given. */
    public void accept(Payload payload, long now) {
        if (spec.live() && !hasPeer()) {
            drop(payload, Failure.DROPPED, now);
            return;
        }
        int count = payload.count();
        while (tail + count - oldest > payloads.length) {
            grow();
        }
        for (int i = 0, start = 0; i < count; start += Heap.cost(payload.size(i++))) {
            int slot = slot(tail + i);
            payloads[slot] = payload;
            starts[slot] = start;
            sizes[slot] = payload.size(i);
            acceptedAt[slot] = now;
            bytes += sizes[slot];
        }
        payload.number = stats.accepted;
        payload.position = tail;
        payload.holders += count * (1 + cursors.length);
        stats.accepted += count;
        tail += count;
        if (payload.flush) {
            flushed = tail;
        }
        for (Cursor cursor : cursors) {
            cursor.offer(payload.position);
        }
        for (Cursor cursor : cursors) {
            cursor.dropIfAway(payload.position, now);
        }
    }

    /** Accepts a payload only to fail it. It takes no place in the queue, and so waits for no other caller's. */
    public void drop(Payload payload, Failure failure, long now) {
        int count = payload.count();
        payload.number = stats.accepted;
        payload.holders++;
        for (Cursor cursor : cursors) {
            cursor.stats().accepted += count;
            count(cursor.stats(), Status.FAILED, failure, count, 0, 0, now);
        }
        share(-1);
        for (int i = 0; i < count; i++) {
            finish(payload.origin, stats.accepted++, 1, payload.size(i), Status.FAILED, failure, 0, 0, now);
        }
        payload.letGo();
    }

    public void flush() {
        flushed = tail;
    }

    /** Tells the destinations of new payloads and flushes, once for all that came in a turn. */
    public void announce() {
        for (Cursor cursor : cursors) {
            cursor.announce();
        }
    }

    /** Gives the outcomes that are due, in order, and returns how many. */
    public int settle(long now) {
        long first = head;
        for (int decided = 1; head < tail && decided > 0; head += decided) {
            decided = decide(slot(head), now);
        }
        long passed = head;
        for (Cursor cursor : cursors) {
            while (!cursor.isOpen() && cursor.firstUnbegun() < head) {
                cursor.shed(now);
            }
            passed = Math.min(passed, cursor.settled());
        }
        for (; oldest < passed; oldest++) {
            payloads[slot(oldest)] = null;
        }
        return (int) (head - first);
    }

    /** Takes the oldest payload that has its outcome from the destinations that have not begun it, or a live endpoint's from one that is still joining. Returns false if there is none. */
    public boolean shed(long now) {
        long first = head;
        for (Cursor cursor : cursors) {
            first = Math.min(first, cursor.firstUnbegun());
        }
        for (Cursor cursor : cursors) {
            if (first < head && cursor.firstUnbegun() == first) {
                cursor.shed(now);
            }
        }
        boolean freed = first < head;
        for (int i = 0; !freed && spec.live() && i < cursors.length; i++) {
            freed = cursors[i].giveUpJoining(now) && settle(now) > 0;
        }
        return freed;
    }

    /** Whether the payload of this number has no outcome yet. Numbers rise with positions, but skip dropped ones. */
    public boolean isPending(long number) {
        long low = head;
        long high = tail;
        while (low < high) {
            long middle = (low + high) >>> 1;
            if (number(middle) < number) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low < tail && number(low) == number;
    }

    /** When something that has waited since then has waited too long, with no progress at any destination. */
    public long timeoutAt(long since) {
        long latest = since;
        for (Cursor cursor : cursors) {
            latest = Math.max(latest, cursor.progressAt());
        }
        return latest + timeoutNanos;
    }

    long head() {
        return head;
    }

    long timeoutNanos() {
        return timeoutNanos;
    }

    long deadlineNanos() {
        return deadlineNanos;
    }

    int slot(long position) {
        return (int) position & (payloads.length - 1);
    }

    Payload get(long position) {
        return Objects.requireNonNull(payloads[slot(position)]);
    }

    long acceptedAt(long position) {
        return acceptedAt[slot(position)];
    }

    /** Where it begins in the bytes that it shares. */
    int start(long position) {
        return starts[slot(position)];
    }

    int size(long position) {
        return sizes[slot(position)];
    }

    /** Counts payloads that ended alike, so long after their acceptance. */
    void count(Stats into, Status status, @Nullable Failure failure, int count, long size, long nanos, long now) {
        into.count(status, failure, count, size, Math.max(0, nanos) / 1000, nanos > deadlineNanos, now);
    }

    /** A destination has failed a payload. Its origin hears at once if that decides the outcome. */
    void failed(long position, Failure failure) {
        int failures = 0;
        for (Cursor cursor : cursors) {
            failures += cursor.failure(slot(position)) == null ? 0 : 1;
        }
        if (position >= head && failures >= (spec.requiresAny() ? cursors.length : 1)) {
            get(position).origin.doomed(failure);
        }
    }

    private long number(long position) {
        return get(position).number + position - get(position).position;
    }

    /** Gives the payload at the head its outcome, unless that has to wait, and those that end just like it. Returns how many. */
    private int decide(int slot, long now) {
        boolean any = spec.requiresAny();
        int seen = 0;
        Failure failure = null;
        int packets = 0;
        long codes = 0;
        for (int i = 0; i < cursors.length; i++) {
            int verdict = cursors[i].verdict(slot);
            seen |= 1 << verdict;
            codes |= (long) verdict << (2 * i);
            if (verdict != Verdicts.PENDING) {
                packets = Math.max(packets, cursors[i].packets(slot));
            }
            if (verdict == Verdicts.FAILED && failure == null) {
                failure = cursors[i].failure(slot);
            }
        }
        boolean sent = (seen & 1 << Verdicts.SENT) != 0;
        boolean delivered = (seen & 1 << Verdicts.DELIVERED) != 0;
        Status good = delivered && (any || !sent) ? Status.DELIVERED : sent ? Status.SENT : null;
        if ((seen & 1 << Verdicts.PENDING) != 0 && !(any && good != null)) {
            return 0;
        }
        Payload payload = get(head);
        failure = failure == null || (any && good != null) ? payload.damage() : failure;
        int count = failure == null && payload.sizes != null ? alike(payload.position + payload.count()) : 1;
        bytes -= (long) count * sizes[slot];
        share(codes);
        finish(
                payload.origin,
                number(head),
                count,
                sizes[slot],
                failure != null ? Status.FAILED : Objects.requireNonNull(good),
                failure,
                packets,
                Math.max(0, now - acceptedAt[slot]),
                now);
        payload.letGo(count);
        return count;
    }

    /** How many payloads from the head on, and before this position, have the same size and verdicts. */
    private int alike(long limit) {
        long end = head + 1;
        while (end < limit && size(end) == size(head)) {
            end++;
        }
        for (Cursor cursor : cursors) {
            end = cursor.sameUntil(head, end);
        }
        return (int) (end - head);
    }

    private void share(long codes) {
        if (verdicts.codes() != codes) {
            verdicts = new Verdicts(verdicts.names(), codes);
        }
    }

    private void finish(
            Payload.Origin origin,
            long number,
            int count,
            int size,
            Status status,
            @Nullable Failure failure,
            int packets,
            long nanos,
            long now) {
        count(stats, status, failure, count, (long) count * size, nanos, now);
        stats.outcomes.record(
                number, count, status, failure, size, packets, nanos / 1000, nanos > deadlineNanos, verdicts);
        origin.settled(count, size, status, failure);
    }

    /** With each half a copy of the old ring, every position finds its entry in its new slot. */
    private void grow() {
        int length = payloads.length;
        payloads = doubled(payloads, Arrays.copyOf(payloads, 2 * length), length);
        starts = doubled(starts, new int[2 * length], length);
        sizes = doubled(sizes, new int[2 * length], length);
        acceptedAt = doubled(acceptedAt, new long[2 * length], length);
        for (Cursor cursor : cursors) {
            cursor.grow(length);
        }
    }

    static <T> T doubled(T from, T to, int length) {
        System.arraycopy(from, 0, to, 0, length);
        System.arraycopy(from, 0, to, length, length);
        return to;
    }
}
