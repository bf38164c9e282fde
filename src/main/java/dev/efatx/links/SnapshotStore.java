package dev.efatx.links;

import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import java.util.UUID;
import java.util.function.LongSupplier;

/** The snapshots that callers asked to keep. The oldest makes way, so a script that never frees locks nobody out. */
final class SnapshotStore {
    private final int max;
    private final Duration maxAge;
    private final LongSupplier clock;
    private final SequencedMap<String, Snapshot> kept = new LinkedHashMap<>();

    SnapshotStore(int max, Duration maxAge, LongSupplier clock) {
        this.max = max;
        this.maxAge = maxAge;
        this.clock = clock;
    }

    /** Gives the snapshot's id. */
    String keep(Snapshot snapshot) {
        String id = UUID.randomUUID().toString();
        synchronized (this) {
            kept.put(id, snapshot);
            if (kept.size() > max) {
                kept.pollFirstEntry();
            }
        }
        return id;
    }

    synchronized Snapshot get(String link, String id) {
        expire();
        Snapshot snapshot = kept.get(id);
        if (snapshot == null || !snapshot.link().name().equals(link)) {
            throw Problem.NOT_FOUND.because("link " + Values.quote(link) + " has no snapshot " + Values.quote(id)
                    + ": one lasts until it is freed, is older than " + Values.format(maxAge)
                    + " (links.snapshots.maxAge), or is not among the last " + max + " (links.snapshots.max)");
        }
        return snapshot;
    }

    synchronized void free(String link, String id) {
        kept.remove(id, get(link, id));
    }

    synchronized void expire() {
        long now = clock.getAsLong();
        kept.values().removeIf(snapshot -> now - snapshot.nanos() > maxAge.toNanos());
    }
}
