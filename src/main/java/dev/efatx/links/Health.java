package dev.efatx.links;

import dev.efatx.events.Blame;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.math.BigInteger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A verdict on a link, with what is behind it. Only a rise counts: an old total says nothing of today. */
public record Health(List<Finding> findings) {
    private static final Set<String> DOWN =
            Set.of("down", "lowerlayerdown", "init", "armed", "dormant", "notpresent", "active_defer");

    /** From best to worst. */
    public enum Verdict {
        OK,
        UNKNOWN,
        DEGRADED;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * One reason why a link is not ok.
     *
     * @param counter null if the reason is no single counter
     * @param delta null unless the counter rose
     */
    public record Finding(
            Verdict verdict,
            @Nullable CounterKey counter,
            @Nullable BigInteger delta,
            String meaning,
            Instant time,
            Blame blame) {
        Finding(
                Verdict verdict,
                @Nullable CounterKey counter,
                @Nullable BigInteger delta,
                String meaning,
                Instant time) {
            this(verdict, counter, delta, meaning, time, Blame.LINK);
        }

        /** For a sentence. */
        String describe() {
            return (counter == null ? "" : counter.name() + (delta == null ? "" : " rose by " + delta) + ": ")
                    + meaning;
        }

        JsonObject toJson() {
            JsonObject json = counter == null
                    ? new JsonObject().putNull("port").putNull("group").putNull("name")
                    : counter.toJson();
            return json.put("delta", delta == null ? null : Counter.number(delta))
                    .put("meaning", meaning)
                    .put("blame", verdict == Verdict.DEGRADED ? blame.toString() : null)
                    .put("time", time.toString());
        }
    }

    /** Judges the time between a diff's snapshots, and the link's state at its end. */
    public static Health of(Diff diff) {
        List<Finding> findings = new ArrayList<>(incidents(diff));
        findings.addAll(conditions(diff.to()));
        return new Health(List.copyOf(findings));
    }

    public Verdict verdict() {
        return findings.stream()
                .map(Finding::verdict)
                .max(Comparator.naturalOrder())
                .orElse(Verdict.OK);
    }

    JsonObject toJson() {
        return new JsonObject()
                .put("health", verdict().toString())
                .put(
                        "findings",
                        new JsonArray(findings.stream().map(Finding::toJson).toList()));
    }

    /** What went wrong between the snapshots. */
    static List<Finding> incidents(Diff diff) {
        Instant time = diff.to().takenAt();
        List<Finding> findings = new ArrayList<>();
        for (Diff.Change change : diff.changes()) {
            CounterKey key = change.counter().key();
            Symptoms.Symptom symptom = Symptoms.of(key);
            if (symptom != null && !change.fell() && !tolerated(change, symptom, diff)) {
                findings.add(
                        new Finding(Verdict.DEGRADED, key, change.delta(), symptom.meaning(), time, symptom.blame()));
            }
        }
        for (Link.Port port : diff.to().link().ports()) {
            Link.Port before = diff.from().link().ports().stream()
                    .filter(old -> old.number() == port.number() && old.active())
                    .findFirst()
                    .orElse(null);
            if (before != null && port.state() != null && !port.active()) {
                findings.add(new Finding(
                        Verdict.DEGRADED,
                        null,
                        null,
                        "port " + port.number()
                                + " went down, which ends its connections: check the cable and the switch",
                        time));
            } else if (before != null && port.gigabits() > 0 && port.gigabits() < before.gigabits()) {
                findings.add(new Finding(
                        Verdict.DEGRADED,
                        null,
                        null,
                        "port " + port.number() + " fell from " + before.rate() + " to " + port.rate()
                                + ", which may not carry its streams: check the cable",
                        time));
            }
        }
        return findings;
    }

    /** What is wrong, or cannot be seen, at one moment. A state can only count against a link: EFA's never changes. */
    static List<Finding> conditions(Snapshot snapshot) {
        Instant time = snapshot.takenAt();
        String state = snapshot.link().state();
        if (Link.GONE.equals(state)) {
            // Interfaces come and go with every container; an RDMA device should stay.
            Verdict verdict = snapshot.link().kind() == Link.Kind.RDMA ? Verdict.DEGRADED : Verdict.UNKNOWN;
            return List.of(new Finding(verdict, null, null, "the link has gone", time));
        }
        List<Finding> findings = new ArrayList<>();
        if (Link.DISABLED.equals(state)) {
            findings.add(new Finding(Verdict.UNKNOWN, null, null, "the interface is switched off", time));
        } else if (state != null && DOWN.contains(state)) {
            findings.add(new Finding(
                    Verdict.DEGRADED,
                    null,
                    null,
                    "the link is not up: its state is " + state
                            + snapshot.link().ports().stream()
                                    .map(Link.Port::physicalState)
                                    .filter(Objects::nonNull)
                                    .findFirst()
                                    .map(physical -> " (" + physical + ")")
                                    .orElse("")
                            + ", so it carries nothing: check the cable, the switch and any subnet manager",
                    time));
        }
        for (Link.Port port : snapshot.link().ports()) {
            if (port.active()
                    && port.physicalState() != null
                    && !port.physicalState().equals("linkup")) {
                findings.add(new Finding(
                        Verdict.DEGRADED,
                        null,
                        null,
                        "port " + port.number() + " is active, but physically " + port.physicalState()
                                + ", which stalls its streams: check the cable",
                        time));
            }
        }
        boolean anyTelling = false;
        for (Counter counter : snapshot.counters()) {
            anyTelling = anyTelling || Symptoms.of(counter.key()) != null;
            if (counter.saturated() && Symptoms.of(counter.key()) != null) {
                String meaning = "stuck at its ceiling, so new errors cannot be seen until it is reset";
                findings.add(new Finding(Verdict.UNKNOWN, counter.key(), null, meaning, time));
            }
        }
        if (!anyTelling) {
            String meaning = snapshot.unavailable().isEmpty()
                    ? "the link has no error counters"
                    : "no error counter can be read: "
                            + snapshot.unavailable().getFirst().reason();
            findings.add(new Finding(Verdict.UNKNOWN, null, null, meaning, time));
        }
        return findings;
    }

    private static boolean tolerated(Diff.Change change, Symptoms.Symptom symptom, Diff diff) {
        CounterKey key = change.counter().key();
        // mlx5's failed work includes what a close flushes.
        String flushed = key.name().replaceFirst("_cqe_error$", "_cqe_flush_error");
        return diff.changes().stream()
                .filter(other -> !other.equals(change)
                        && Objects.equals(other.counter().key().port(), key.port()))
                .anyMatch(other -> change.delta().doubleValue()
                        <= other.delta().doubleValue()
                                * (symptom.scale().counts(other.counter().key())
                                        ? Symptoms.TOLERATED
                                        : other.counter().key().name().equals(flushed) ? 1 : 0));
    }
}
