package dev.efatx.rx.output;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** One transmitter's payloads on their way through the outputs. It hears of each in the order in which they came. */
public abstract class Feed {
    final ArrayDeque<Arrival> arrivals = new ArrayDeque<>();

    /** One has not been written, so none after it counts. */
    boolean broken;

    /** A lossless reader that was taking its payloads has left, so the next fails with this, if it comes by then. */
    @Nullable
    String orphaned;

    long orphanedUntil;

    private volatile boolean cancelled;

    /** Its unwritten payloads must stay unwritten. */
    public final void cancel() {
        cancelled = true;
    }

    public final boolean isIdle() {
        return arrivals.isEmpty();
    }

    /** The transmitter's address. */
    protected abstract String transmitter();

    /** Every lossless output has the next payload. */
    protected abstract void written(int size);

    /** The next payload was not written, because of this error or, if there is none, because of an earlier one. */
    protected abstract void lost(@Nullable String error);

    final boolean isCancelled() {
        return cancelled;
    }
}
