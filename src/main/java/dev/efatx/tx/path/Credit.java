package dev.efatx.tx.path;

import dev.efatx.loop.Agent;
import dev.efatx.memory.Heap;
import dev.efatx.wire.Message.Demand;
import java.util.concurrent.TimeUnit;

/**
 * The transmitter's side of the credit account with an efatx receiver. It never sits on too little credit for its next
 * payload, or two transmitters could each hold half of what either needs.
 */
final class Credit {
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private long granted;
    private long spent;
    private long returned;
    private long wanted;
    private long seen;
    private long usedAt;
    private boolean busy = true;
    private boolean news;

    Credit(long now) {
        usedAt = now;
    }

    /** Pays for a whole payload, or asks the receiver for what is missing. */
    boolean spend(int size, long now) {
        int cost = Heap.cost(size);
        usedAt = now;
        busy = true;
        if (cost <= available()) {
            spent += cost;
            wanted = 0;
            return true;
        }
        // Credit that comes after the request is kept: giving back each crumb would only bring another.
        if (wanted != spent + returned + cost) {
            giveBack();
            seen = granted;
            wanted = granted + cost;
            news = true;
        }
        return false;
    }

    /** Takes the receiver's word. If it reclaims credit, what cannot start a payload goes back. */
    void update(long total, boolean reclaim, boolean payloadsWaiting) {
        granted = Math.max(granted, total);
        if (reclaim && (!payloadsWaiting || isWaiting())) {
            giveBack();
        }
    }

    /** No payload is waiting. After a while of that, the credit goes back. */
    void rest(long now) {
        wanted = 0;
        if (now >= idleAt()) {
            busy = false;
            news = true;
        }
        if (!busy) {
            giveBack();
        }
    }

    long idleAt() {
        return busy ? usedAt + IDLE_NANOS : Agent.NEVER;
    }

    boolean isWaiting() {
        return wanted > granted;
    }

    /** Whether the receiver should hear {@link #demand} now. */
    boolean hasNews() {
        return news;
    }

    /** Has the receiver told that payloads are coming, which wakes one that polls. */
    void announce() {
        news = true;
    }

    Demand demand() {
        news = false;
        return new Demand(wanted, seen, returned, busy);
    }

    private long available() {
        return granted - spent - returned;
    }

    private void giveBack() {
        news |= available() > 0;
        returned += available();
    }
}
