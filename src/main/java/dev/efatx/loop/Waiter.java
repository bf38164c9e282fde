package dev.efatx.loop;

import dev.efatx.fabric.Channel;
import java.util.concurrent.TimeUnit;

/** Decides when a channel is polled next: on its wait descriptor if it has one, else at growing intervals. */
public final class Waiter {
    /** Shorter than this, a sleep costs more than it saves. */
    private static final long SPIN_NANOS = TimeUnit.MICROSECONDS.toNanos(20);

    /** More is on its way, and over tcp it is the sender that pays for each wake-up. */
    private static final long RECEIVE_SPIN_NANOS = TimeUnit.MICROSECONDS.toNanos(200);

    private static final long BUSY_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long IDLE_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    /** A provider's own timers raise no event, and neither does its event queue. */
    private static final long LONGEST_SLEEP_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final long EVENTS_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Channel channel;
    private final boolean busyPoll;
    private final boolean watched;
    private final boolean receiving;
    private long activeAt;
    private long announcedAt;
    private long eventsAt;

    /** Only a {@code receiving} channel gets work unannounced; an idle transmitter's needs hardly any polling. */
    public Waiter(Host host, Host.Turn turn, Channel channel, boolean receiving) {
        this.receiving = receiving;
        this.channel = channel;
        busyPoll = host.busyPoll();
        watched = channel.waitDescriptor() >= 0 && turn.watch(channel.waitDescriptor());
        activeAt = host.now();
    }

    /** Packets have been announced. */
    public void expect(long now) {
        announcedAt = now;
    }

    /** Notes a turn, and now and then reads the channel's event queue. Returns whether it did. */
    public boolean turn(long now, int work) {
        if (work > 0) {
            activeAt = now;
        }
        if (now < eventsAt) {
            return false;
        }
        eventsAt = now + EVENTS_NANOS;
        channel.checkEvents();
        return true;
    }

    /**
     * When to poll next.
     *
     * @param expecting whether something is under way
     * @param retrying whether a post was refused; nothing signals when it may succeed
     */
    public long restUntil(long now, boolean expecting, boolean retrying) {
        long quiet = now - activeAt;
        if (busyPoll || (expecting && quiet < (receiving ? RECEIVE_SPIN_NANOS : SPIN_NANOS))) {
            return now;
        }
        if (watched && !retrying) {
            if (channel.maySleep()) {
                return expecting ? now + 10 * BUSY_POLL_NANOS : Agent.aligned(now, LONGEST_SLEEP_NANOS);
            }
            if (quiet < BUSY_POLL_NANOS) {
                return now;
            }
        }
        if (!receiving && !expecting && !retrying) {
            return Agent.aligned(now, LONGEST_SLEEP_NANOS);
        }
        quiet = Math.min(quiet, now - announcedAt);
        // Between the frames of a running stream the wait stays short; it grows only after real silence.
        long longest = expecting || quiet < EVENTS_NANOS ? BUSY_POLL_NANOS : IDLE_POLL_NANOS;
        return quiet / 4 < longest ? now + Math.max(quiet / 4, SPIN_NANOS) : Agent.aligned(now, longest);
    }
}
