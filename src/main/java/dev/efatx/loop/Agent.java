package dev.efatx.loop;

/** A state machine that takes turns on a loop. Times are {@link Host#now} nanoseconds. */
public interface Agent {
    /** The time of something that is not planned. */
    long NEVER = Long.MAX_VALUE;

    /** Does a bounded amount of work, and returns how much. */
    int work(long now);

    /** Called after a turn without work: when it must run again, unless something wakes it first. */
    long restUntil(long now);

    /** Its turn threw, which is a bug. It should drop what it was doing, so that its neighbours go on. */
    void crashed(Throwable bug);

    /** The next multiple of an interval. Agents that rest until such times wake their loop once for all of them. */
    static long aligned(long after, long interval) {
        return (after / interval + 1) * interval;
    }
}
