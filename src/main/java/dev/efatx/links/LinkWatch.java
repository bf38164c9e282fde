package dev.efatx.links;

import dev.efatx.links.Health.Finding;
import dev.efatx.links.Health.Verdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Follows links from one sample to the next, and remembers recent trouble so that a short glitch is not missed. */
public final class LinkWatch {
    private record Incident(Finding finding, long nanos) {}

    /** The incidents are the latest of each counter, or of each meaning where there is no counter. */
    private record Watched(
            Snapshot last,
            Verdict verdict,
            Map<Object, Incident> incidents,
            @Nullable Diff diff) {}

    private final long windowNanos;
    private Map<String, Watched> watched = new LinkedHashMap<>();

    public LinkWatch(Duration healthWindow) {
        this.windowNanos = healthWindow.toNanos();
    }

    /** A diff against the previous sample, and whether it is worth telling: something moved, or the verdict did. */
    public record Step(Diff diff, boolean news) {}

    /** Takes a sample of all links. A new link gives no step yet, and one that has gone gives its last. */
    public synchronized List<Step> advance(List<Snapshot> sample) {
        Map<String, Watched> next = new LinkedHashMap<>();
        List<Step> steps = new ArrayList<>();
        for (Snapshot now : sample) {
            Watched before = watched.remove(now.link().name());
            if (before == null) {
                next.put(
                        now.link().name(),
                        new Watched(now, new Health(Health.conditions(now)).verdict(), Map.of(), null));
            } else {
                Diff diff = Diff.between(before.last(), now);
                Verdict verdict = Health.of(diff).verdict();
                steps.add(new Step(diff, !diff.isEmpty() || verdict != before.verdict()));
                next.put(now.link().name(), new Watched(now, verdict, recent(before, diff), diff));
            }
        }
        for (Watched gone : watched.values()) {
            steps.add(new Step(Diff.between(gone.last(), gone.last().gone()), true));
        }
        watched = next;
        return steps;
    }

    /** Judges a fresh snapshot by its state and by the incidents of the health window. */
    public synchronized LinkStatus status(Snapshot now) {
        Watched before = watched.get(now.link().name());
        List<Finding> findings = new ArrayList<>();
        if (before == null) {
            findings.add(new Finding(Verdict.UNKNOWN, null, null, "not sampled yet", now.takenAt()));
        } else {
            // A sample may have overtaken this snapshot, and a diff backwards would turn a reset into a rise.
            Snapshot newest = now.nanos() - before.last().nanos() < 0 ? before.last() : now;
            recent(before, Diff.between(before.last(), newest))
                    .values()
                    .forEach(incident -> findings.add(incident.finding()));
        }
        findings.addAll(Health.conditions(now));
        return new LinkStatus(now, new Health(List.copyOf(findings)), before == null ? null : before.diff());
    }

    /** Each link as it was last sampled, for while none can be read. */
    synchronized List<LinkStatus> unanswered() {
        return watched.values().stream()
                .map(link -> {
                    List<Finding> findings =
                            new ArrayList<>(status(link.last()).health().findings());
                    findings.add(new Finding(
                            Verdict.UNKNOWN,
                            null,
                            null,
                            "a device does not answer, so this is the last sample: check the kernel's log",
                            link.last().takenAt()));
                    return new LinkStatus(link.last(), new Health(List.copyOf(findings)), null);
                })
                .toList();
    }

    private Map<Object, Incident> recent(Watched before, Diff diff) {
        long now = diff.to().nanos();
        Map<Object, Incident> incidents = new LinkedHashMap<>(before.incidents());
        incidents.values().removeIf(incident -> now - incident.nanos() > windowNanos);
        for (Finding finding : Health.incidents(diff)) {
            incidents.put(Objects.requireNonNullElse(finding.counter(), finding.meaning()), new Incident(finding, now));
        }
        return incidents;
    }
}
