package dev.efatx.tx;

import dev.efatx.api.Outcome.Status;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The last outcomes, by payload number, in arrays that grow with use. */
final class OutcomeLog {
    static final int KEPT = 65_536;

    private static final Status[] STATUSES = Status.values();

    // One entry is three words.
    private static final int WORDS = 3;

    private long[] entries = new long[16 * WORDS];
    private @Nullable Failure[] failures = new Failure[16];

    void record(Payload payload) {
        int index = (int) (payload.id % KEPT);
        if (index >= failures.length) {
            int length = Integer.highestOneBit(index) * 2;
            entries = Arrays.copyOf(entries, length * WORDS);
            failures = Arrays.copyOf(failures, length);
        }
        int at = index * WORDS;
        // A dropped payload is settled at once, and may have taken the place of one that was still pending.
        if (entries[at] <= payload.id) {
            entries[at] = payload.id + 1;
            entries[at + 1] = (long) payload.size << 32 | payload.packets;
            entries[at + 2] = payload.latencyMicros << 3 | (payload.late ? 4 : 0) | statusCode(payload.status);
            failures[index] = payload.failure;
        }
    }

    /** The outcome of a payload; null if it has none yet, or it is no longer kept. */
    @Nullable
    Result find(long number, String id) {
        int index = (int) (number % KEPT);
        int at = index * WORDS;
        if (index >= failures.length || entries[at] != number + 1) {
            return null;
        }
        long flags = entries[at + 2];
        return new Result(
                id,
                STATUSES[(int) (flags & 3)],
                failures[index],
                (int) (entries[at + 1] >> 32),
                (int) entries[at + 1],
                flags >> 3,
                (flags & 4) != 0);
    }

    @SuppressWarnings("EnumOrdinal") // The codes never leave this class.
    private static int statusCode(Status status) {
        return status.ordinal();
    }
}
