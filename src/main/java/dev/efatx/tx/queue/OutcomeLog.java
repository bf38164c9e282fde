package dev.efatx.tx.queue;

import dev.efatx.api.Outcome.Status;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The last outcomes, in the order given, in a ring that grows with use. Payloads that travel together mostly end alike,
 * and such a run takes one entry, so that a stream of small ones does not sweep the cache.
 */
final class OutcomeLog {
    static final int KEPT = 65_536;

    private static final Status[] STATUSES = Status.values();

    // The words of an entry, which covers the payload numbers from FIRST up to END.
    private static final int FIRST = 0;
    private static final int END = 1;
    private static final int SHAPE = 2;
    private static final int FLAGS = 3;
    private static final int WORDS = 4;

    private long[] entries = new long[16 * WORDS];
    private @Nullable Failure[] failures = new Failure[16];
    private @Nullable Verdicts[] verdicts = new Verdicts[16];
    private int newest;

    @SuppressWarnings("ReferenceEquality") // Payloads that end alike share these objects.
    void record(
            long number,
            int count,
            Status status,
            @Nullable Failure failure,
            int size,
            int packets,
            long latencyMicros,
            boolean late,
            Verdicts each) {
        long shape = (long) size << 32 | packets;
        long flags = latencyMicros << 3 | (late ? 4 : 0) | statusCode(status);
        int at = newest * WORDS;
        if (entries[at + END] != number
                || entries[at + SHAPE] != shape
                || entries[at + FLAGS] != flags
                || failures[newest] != failure
                || verdicts[newest] != each) {
            at = advance();
            entries[at + FIRST] = number;
            entries[at + SHAPE] = shape;
            entries[at + FLAGS] = flags;
            failures[newest] = failure;
            verdicts[newest] = each;
        }
        entries[at + END] = number + count;
    }

    long lastNumber() {
        return entries[newest * WORDS + END] - 1;
    }

    /** The outcome of a payload; null if it has none yet, or it is no longer kept. */
    @Nullable
    Result find(long number, String id) {
        long later = 0;
        for (int back = 0; back < failures.length && later < KEPT; back++) {
            int index = Math.floorMod(newest - back, failures.length);
            int at = index * WORDS;
            long end = entries[at + END];
            if (number >= entries[at + FIRST] && number < end && later + end - number <= KEPT) {
                long shape = entries[at + SHAPE];
                long flags = entries[at + FLAGS];
                return new Result(
                        id,
                        STATUSES[(int) (flags & 3)],
                        failures[index],
                        (int) (shape >> 32),
                        (int) shape,
                        flags >> 3,
                        (flags & 4) != 0,
                        Objects.requireNonNull(verdicts[index]));
            }
            later += end - entries[at + FIRST];
        }
        return null;
    }

    /** Moves on to the next entry, and gives its first word. */
    private int advance() {
        newest = (newest + 1) % KEPT;
        if (newest == failures.length) {
            entries = Arrays.copyOf(entries, 2 * entries.length);
            verdicts = Arrays.copyOf(verdicts, 2 * verdicts.length);
            failures = Arrays.copyOf(failures, 2 * failures.length);
        }
        return newest * WORDS;
    }

    @SuppressWarnings("EnumOrdinal") // The codes never leave this class.
    private static int statusCode(Status status) {
        return status.ordinal();
    }
}
