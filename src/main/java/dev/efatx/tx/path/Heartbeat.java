package dev.efatx.tx.path;

import dev.efatx.core.Values;
import dev.efatx.loop.Agent;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** When to ping, when silence means that the peer is lost, and when stuck sends mean that the data path is. */
final class Heartbeat {
    /** An SDK receiver that has restarted shows it only in its answer to a ping. */
    private static final long LONGEST_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** How soon to ask again for a report that may have been lost. */
    private static final long FIRST_NUDGE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** If this process was the one that stood still, the peer has not been asked, and is given its chance. */
    private static final int UNANSWERED_PINGS = 3;

    private final long timeoutNanos;
    private final long intervalNanos;
    private long heardAt;
    private long pingedAt;
    private long movedAt;
    private long completedAt;
    private long stuckSince;
    private int unanswered;
    private int stuckBeats;
    private boolean peerReads = true;
    private long nudgeNanos = FIRST_NUDGE_NANOS;

    Heartbeat(long timeoutNanos, long peersTimeoutNanos, long now) {
        this.timeoutNanos = timeoutNanos;
        intervalNanos = Math.min(LONGEST_INTERVAL_NANOS, Math.min(timeoutNanos, peersTimeoutNanos) / 4);
        heardAt = now;
        pingedAt = now;
    }

    /** A sign of life, on either path. */
    void heard(long at) {
        if (at > heardAt) {
            heardAt = at;
            unanswered = 0;
        }
    }

    /** Payloads are moving, so nothing is overdue. */
    void moved(long at) {
        if (at > movedAt) {
            movedAt = at;
            nudgeNanos = FIRST_NUDGE_NANOS;
        }
    }

    long pingAt(boolean awaitingReport) {
        long regular = nextBeat();
        return awaitingReport ? Math.min(regular, Math.max(pingedAt, movedAt) + nudgeNanos) : regular;
    }

    String timeout() {
        return Values.format(Duration.ofNanos(timeoutNanos));
    }

    /** The data path has carried something. */
    void completed(long at) {
        moved(at);
        if (at > completedAt) {
            completedAt = at;
            stuckBeats = 0;
        }
    }

    /** A receiver that has stopped taking packets holds sends up by itself. */
    void peerReads(boolean reads) {
        peerReads = reads;
    }

    boolean isBeat(long now) {
        return now >= nextBeat();
    }

    void pinged(long now, boolean sendsPending) {
        if (isBeat(now)) {
            stuckSince = stuckBeats == 0 ? Math.max(completedAt, now - intervalNanos) : stuckSince;
            stuckBeats = sendsPending && peerReads && unanswered < 2 ? stuckBeats + 1 : 0;
            unanswered++;
        }
        pingedAt = now;
        nudgeNanos = Math.min(2 * nudgeNanos, intervalNanos);
    }

    private long nextBeat() {
        return Agent.aligned(pingedAt, intervalNanos);
    }

    /** When sends will have been stuck for too long, towards a peer that answers and says that it reads. */
    long stuckAt() {
        return stuckBeats < UNANSWERED_PINGS || unanswered > 1 || !peerReads
                ? Long.MAX_VALUE
                : stuckSince + timeoutNanos;
    }

    long lostAt() {
        return unanswered < UNANSWERED_PINGS
                ? Long.MAX_VALUE
                : Math.max(heardAt + timeoutNanos, unanswered == UNANSWERED_PINGS ? pingedAt + intervalNanos / 2 : 0);
    }
}
