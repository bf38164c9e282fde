package dev.efatx.tx;

import dev.efatx.api.Outcome.Status;
import dev.efatx.config.EndpointSpec;
import dev.efatx.loop.Agent;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The payloads that are accepted and have no outcome yet, in order. Each has a position, and positions only rise:
 * those before {@link #cursor} have been packetized or passed over, and outcomes are given at {@link #head}.
 */
final class Backlog {
    private final Ledger ledger;
    private final long deadlineNanos;
    private final long timeoutNanos;
    private @Nullable Payload[] ring = new Payload[16];
    private long head;
    private long cursor;
    private long tail;
    private long flushed;
    private long progressAt;
    private long bytes;

    Backlog(EndpointSpec spec, Ledger ledger) {
        this.ledger = ledger;
        deadlineNanos = spec.deadline() == null ? Agent.NEVER : spec.deadline().toNanos();
        timeoutNanos = spec.timeout().toNanos();
    }

    long head() {
        return head;
    }

    long cursor() {
        return cursor;
    }

    long tail() {
        return tail;
    }

    /** Payloads before this position must not wait for more. */
    long flushed() {
        return flushed;
    }

    long bytes() {
        return bytes;
    }

    boolean isEmpty() {
        return head == tail;
    }

    Payload get(long position) {
        return Objects.requireNonNull(ring[(int) position & (ring.length - 1)]);
    }

    /** Whether the payload of this number is here. Numbers rise with positions, but skip those that were dropped. */
    boolean holds(long number) {
        long low = head;
        long high = tail;
        while (low < high) {
            long middle = (low + high) >>> 1;
            if (get(middle).id < number) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low < tail && get(low).id == number;
    }

    void accept(Payload payload, long now) {
        open(payload, now);
        if (tail - head == ring.length) {
            grow();
        }
        ring[(int) tail++ & (ring.length - 1)] = payload;
        bytes += payload.size;
        if (payload.flush) {
            flushed = tail;
        }
    }

    /** Accepts a payload of a live endpoint only to fail it, without waiting for those before it. */
    void drop(Payload payload, long now) {
        open(payload, now);
        payload.failure = Failure.DROPPED;
        close(payload, Status.FAILED, now);
        payload.origin.released(payload);
    }

    void flush() {
        flushed = tail;
    }

    void advance() {
        cursor++;
    }

    boolean isPastDeadline(Payload payload, long now) {
        return now - payload.acceptedAt > deadlineNanos;
    }

    /** When the first payload that has not begun passes its deadline. */
    long nextDeadline() {
        return cursor == tail || deadlineNanos == Agent.NEVER || get(cursor).hasBegun()
                ? Agent.NEVER
                : get(cursor).acceptedAt + deadlineNanos + 1;
    }

    /** The peer took something, or the endpoint is waiting by the user's own choice. */
    void progress(long now) {
        progressAt = now;
    }

    /** When something that has waited since then has waited too long. */
    long timeoutAt(long since) {
        return Math.max(since, progressAt) + timeoutNanos;
    }

    /** Gives the oldest payload its outcome, which is {@code good} unless it has a failure, and frees it. */
    void settleFirst(Status good, long now) {
        Payload payload = takeFirst(good, now);
        payload.origin.released(payload);
    }

    /** Gives the oldest payload its outcome, and leaves it to the caller to release. */
    Payload takeFirst(Status good, long now) {
        Payload payload = get(head);
        ring[(int) head++ & (ring.length - 1)] = null;
        cursor = Math.max(cursor, head);
        bytes -= payload.size;
        close(payload, payload.failure == null ? good : Status.FAILED, now);
        return payload;
    }

    /** Fails all that is pending. Returns those that the fabric may still be reading, to be released after it closes. */
    List<Payload> failAll(Failure failure, long now) {
        List<Payload> begun = new ArrayList<>();
        while (!isEmpty()) {
            Payload payload = get(head);
            if (payload.failure == null) {
                payload.failure = failure;
            }
            if (payload.hasBegun()) {
                begun.add(takeFirst(Status.FAILED, now));
            } else {
                settleFirst(Status.FAILED, now);
            }
        }
        return begun;
    }

    private void open(Payload payload, long now) {
        ledger.accept(payload);
        payload.acceptedAt = now;
        payload.packets = 0;
        payload.failure = null;
    }

    private void close(Payload payload, Status status, long now) {
        payload.status = status;
        payload.latencyMicros = Math.max(0, now - payload.acceptedAt) / 1000;
        payload.late = isPastDeadline(payload, now);
        ledger.settle(payload, now);
        payload.origin.settled(payload);
    }

    private void grow() {
        @Nullable Payload[] larger = new Payload[ring.length * 2];
        for (long position = head; position < tail; position++) {
            larger[(int) position & (larger.length - 1)] = get(position);
        }
        ring = larger;
    }
}
