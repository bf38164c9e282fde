package dev.efatx.loop;

import dev.efatx.wire.Timestamps;
import java.util.concurrent.TimeUnit;

/** The time of day at a host's monotonic time. The system's clock is read once a second. */
public final class WallClock {
    private static final long CHECK_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Host host;
    private long offset;
    private long checkAt;

    public WallClock(Host host) {
        this.host = host;
    }

    public long utcNanos(long now) {
        if (now >= checkAt) {
            long before = host.now();
            offset = host.epochNanos() - (before + host.now()) / 2;
            checkAt = now + CHECK_NANOS;
        }
        return now + offset;
    }

    public long taiNanos(long now) {
        return utcNanos(now) + Timestamps.TAI_AHEAD_NANOS;
    }
}
