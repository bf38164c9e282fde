package dev.efatx.links;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * What a link's counters did between two snapshots.
 *
 * @param changes only the counters that changed
 * @param added readable in {@code to} alone
 * @param removed readable in {@code from} alone
 */
public record Diff(Snapshot from, Snapshot to, List<Change> changes, List<Counter> added, List<Counter> removed) {
    /** A counter's new reading, and new less old. */
    public record Change(Counter counter, BigInteger delta) {
        /** A reset, a wrap and a level that sank look alike, so none is guessed at. */
        public boolean fell() {
            return delta.signum() < 0;
        }
    }

    /** Walks along both lists of counters, which are in the order of their keys. */
    public static Diff between(Snapshot from, Snapshot to) {
        List<Counter> old = from.counters();
        List<Change> changes = new ArrayList<>();
        List<Counter> added = new ArrayList<>();
        List<Counter> removed = new ArrayList<>();
        int next = 0;
        for (Counter counter : to.counters()) {
            int order = 1;
            while (next < old.size() && (order = old.get(next).key().compareTo(counter.key())) < 0) {
                removed.add(old.get(next++));
            }
            if (order != 0) {
                added.add(counter);
                continue;
            }
            BigInteger before = old.get(next++).value();
            if (!before.equals(counter.value())) {
                changes.add(new Change(counter, counter.value().subtract(before)));
            }
        }
        removed.addAll(old.subList(next, old.size()));
        return new Diff(from, to, List.copyOf(changes), List.copyOf(added), List.copyOf(removed));
    }

    public double seconds() {
        return (to.nanos() - from.nanos()) / 1e9;
    }

    /** Whether the link was deleted and made again in between, which zeroes its counters. */
    public boolean recreated() {
        Object before = from.link().identity();
        Object after = to.link().identity();
        return before != null && after != null && !before.equals(after);
    }

    /** Whether nothing at all happened: no counter moved, came or went, and no state changed. */
    public boolean isEmpty() {
        return changes.isEmpty()
                && added.isEmpty()
                && removed.isEmpty()
                && !recreated()
                && Objects.equals(from.link().state(), to.link().state())
                && from.link().ports().equals(to.link().ports());
    }

    public List<Change> changes(String pattern) {
        return changes.stream()
                .filter(change -> change.counter().key().name().contains(pattern))
                .toList();
    }

    /** The counters whose names hold the pattern. The health takes no notice of the pattern. */
    public JsonObject toJson(String pattern) {
        JsonObject json = new JsonObject()
                .put("link", to.link().name())
                .put("kind", to.link().kind().toString())
                .put("state", to.link().state())
                .put("seconds", seconds())
                .put(
                        "counters",
                        new JsonArray(
                                changes(pattern).stream().map(this::toJson).toList()))
                .put("added", Snapshot.matching(added, pattern))
                .put("removed", Snapshot.matching(removed, pattern))
                .put("unavailable", to.unavailableJson(pattern))
                .mergeIn(Health.of(this).toJson());
        return recreated() ? json.put("recreated", true) : json;
    }

    private JsonObject toJson(Change change) {
        JsonObject json = change.counter().key().toJson().put("delta", Counter.number(change.delta()));
        if (change.fell()) {
            json.put("fell", true);
        } else if (seconds() > 0) {
            json.put("perSecond", change.delta().doubleValue() / seconds());
        }
        return change.counter().saturated() ? json.put("saturated", true) : json;
    }
}
