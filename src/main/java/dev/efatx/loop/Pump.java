package dev.efatx.loop;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.ScheduledFuture;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves an event loop's agents in turn, in short slices, and lets the loop sleep while none has work. */
final class Pump {
    private static final Logger LOG = LoggerFactory.getLogger(Pump.class);

    /** How long the loop's sockets and timers may have to wait, beside one agent's turn. */
    private static final long SLICE_NANOS = TimeUnit.MICROSECONDS.toNanos(200);

    private static final long AFTER_CRASH_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** A timer that is this late, or a run without rest that is five times as long, shows strain. */
    private static final long STRAIN_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private long restedAt;
    private long strainedUntil;
    private final EventLoop loop;
    private final LongSupplier clock;
    private final List<Seat> seats = new ArrayList<>();
    private final Runnable onTimer = this::onTimer;
    private final Runnable onWake = this::onWake;
    private int next;
    private boolean running;
    private boolean waking;
    private @Nullable ScheduledFuture<?> timer;
    private long scheduledAt;
    private long timerAt = Agent.NEVER;

    Pump(EventLoop loop, LongSupplier clock) {
        this.loop = loop;
        this.clock = clock;
    }

    Host.Turn add(Agent agent) {
        Seat seat = new Seat(agent);
        seats.add(seat);
        seat.wake();
        return seat;
    }

    boolean isStrained() {
        return clock.getAsLong() < strainedUntil;
    }

    private void onTimer() {
        long now = clock.getAsLong();
        if (now - Math.max(timerAt, scheduledAt) > STRAIN_NANOS
                || now - Math.max(restedAt, timerAt > scheduledAt ? timerAt : 0) > 5 * STRAIN_NANOS) {
            strainedUntil = now + TimeUnit.SECONDS.toNanos(1);
        }
        restedAt = timerAt > scheduledAt ? now : restedAt;
        timer = null;
        timerAt = Agent.NEVER;
        run();
    }

    private void onWake() {
        waking = false;
        restedAt = clock.getAsLong();
        run();
    }

    private void run() {
        running = true;
        long now = clock.getAsLong();
        long end = now + SLICE_NANOS;
        int resting = 0;
        while (resting < seats.size() && now < end) {
            next = next + 1 < seats.size() ? next + 1 : 0;
            Seat seat = seats.get(next);
            if (seat.runAt <= now) {
                seat.serve(now);
                now = clock.getAsLong();
                resting = 0;
            } else {
                resting++;
            }
        }
        running = false;
        long earliest = Agent.NEVER;
        for (int i = 0; i < seats.size(); i++) {
            earliest = Math.min(earliest, seats.get(i).runAt);
        }
        if (earliest < timerAt && !loop.isShuttingDown()) {
            if (timer != null) {
                timer.cancel(false);
            }
            // Even with no delay this is a timer: a task that queued itself again would starve the loop's sockets.
            timerAt = earliest;
            scheduledAt = now;
            timer = loop.schedule(onTimer, Math.max(0, earliest - now), TimeUnit.NANOSECONDS);
        }
    }

    private final class Seat implements Host.Turn {
        private final Agent agent;
        private long runAt = Agent.NEVER;
        private @Nullable Runnable stopWatching;

        Seat(Agent agent) {
            this.agent = agent;
        }

        void serve(long now) {
            runAt = Agent.NEVER;
            try {
                long wanted = agent.work(now) > 0 ? now : agent.restUntil(now);
                runAt = Math.min(runAt, wanted);
            } catch (RuntimeException | LinkageError | VirtualMachineError e) {
                LOG.error("a bug in efatx interrupted {}", agent, e);
                agent.crashed(e);
                runAt = now + AFTER_CRASH_NANOS;
            }
        }

        @Override
        public void wake() {
            runAt = 0;
            // Running after the commands that are already queued lets their payloads share a batch.
            if (!running && !waking && timerAt > clock.getAsLong() && !loop.isShuttingDown()) {
                waking = true;
                loop.execute(onWake);
            }
        }

        @Override
        public boolean watch(int descriptor) {
            stopWatching = Descriptors.watch(loop, descriptor, this::wake);
            return stopWatching != null;
        }

        @Override
        public void unwatch() {
            if (stopWatching != null) {
                stopWatching.run();
                stopWatching = null;
            }
        }

        @Override
        public void remove() {
            unwatch();
            seats.remove(this);
        }
    }
}
