package dev.efatx.rx.session;

import dev.efatx.wire.Message.Demand;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Shares a receiver's buffer among efatx transmitters. A busy one gets credit in advance. One that needs more for its
 * next payload gets all of that or none, oldest request first, and meanwhile nobody gets any in advance.
 */
public final class Credits {
    /** Enough in advance for the fastest link, over the time that a report takes. */
    private static final long IN_ADVANCE = 64 << 20;

    /** One transmitter's part. */
    final class Account {
        private final Runnable onChange;
        private long granted;
        private long returned;
        private long freed;
        private long wanted;
        private long wantedSince;
        private long seen;
        private boolean busy = true;

        private Account(Runnable onChange) {
            this.onChange = onChange;
        }

        long granted() {
            return granted;
        }

        /** Whether it should give back what it is not using. */
        boolean mustGiveBack() {
            return isWaiting() ? !hasCurrentRequest() : shortOfRoom;
        }

        void demand(Demand demand) {
            long more = Math.clamp(demand.returned() - returned, 0, Math.max(0, held()));
            returned += more;
            held -= more;
            if (!isWaiting()) {
                wantedSince = ++requests;
            }
            wanted = Math.min(demand.wanted(), granted + capacity);
            seen = demand.seen();
            busy = demand.busy();
            share();
        }

        /** Payloads that it paid for have left the buffer. Call {@link #share} after a run of these. */
        void free(int cost) {
            freed += cost;
            held -= cost;
        }

        void close() {
            held -= held();
            accounts.remove(this);
            share();
        }

        private long held() {
            return granted - returned - freed;
        }

        private boolean isWaiting() {
            return wanted > granted;
        }

        /**
         * A request that crossed a grant leaves its transmitter holding too little. It is not met, but told to give that
         * back and ask again, and since nothing is granted meanwhile, the second request crosses nothing.
         */
        private boolean hasCurrentRequest() {
            return isWaiting() && seen >= granted;
        }

        private void grant(long amount) {
            granted += amount;
            held += amount;
            onChange.run();
        }
    }

    private final long capacity;
    private final List<Account> accounts = new ArrayList<>();
    private long held;
    private long requests;
    private boolean shortOfRoom;

    public Credits(long capacity) {
        this.capacity = capacity;
    }

    /** Opens an account. The callback runs when its transmitter should hear of it. */
    Account open(Runnable onChange) {
        Account account = new Account(onChange);
        accounts.add(account);
        share();
        return account;
    }

    /** Grants what can be granted. */
    public void share() {
        long fair = capacity / Math.max(1, accounts.size());
        boolean wasShort = shortOfRoom;
        shortOfRoom = false;
        for (Account next = longestWaiting(fair); next != null && !shortOfRoom; next = longestWaiting(fair)) {
            shortOfRoom = next.wanted - next.granted > capacity - held;
            if (!shortOfRoom) {
                next.grant(next.wanted - next.granted);
            }
        }
        long advance = Math.min(IN_ADVANCE, fair / 2);
        for (int i = 0; i < accounts.size(); i++) {
            Account account = accounts.get(i);
            long amount = Math.min(advance - account.held(), capacity - held);
            if (shortOfRoom && !wasShort) {
                account.onChange.run();
            } else if (!shortOfRoom && account.busy && !account.isWaiting() && amount > 0) {
                account.grant(amount);
            }
        }
    }

    /** One that has its fair share already waits for its own payloads to be written, and holds up nobody. */
    private @Nullable Account longestWaiting(long fair) {
        Account longest = null;
        for (int i = 0; i < accounts.size(); i++) {
            Account account = accounts.get(i);
            if (account.hasCurrentRequest()
                    && account.held() < fair
                    && (longest == null || account.wantedSince < longest.wantedSince)) {
                longest = account;
            }
        }
        return longest;
    }
}
