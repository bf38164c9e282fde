package dev.efatx.links;

import dev.efatx.events.Blame;
import dev.efatx.events.Fault;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Each link's snapshots of the last seconds, which tell whether it was at fault when a stream has trouble. */
final class LinkHistory {
    private static final long KEPT_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long SPACING_NANOS = TimeUnit.MILLISECONDS.toNanos(900);

    /** Many endpoints fail at once, and reading a device is not free. */
    private static final long FRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private final Map<String, Deque<Snapshot>> byLink = new HashMap<>();
    private final Map<String, Snapshot> latest = new ConcurrentHashMap<>();

    void add(List<Snapshot> sample) {
        // It may wait for a device that hangs, so it must not hold the lock that transmit loops take.
        latest.clear();
        keep(sample);
    }

    private synchronized void keep(List<Snapshot> sample) {
        byLink.keySet()
                .retainAll(
                        sample.stream().map(snapshot -> snapshot.link().name()).toList());
        for (Snapshot now : sample) {
            Deque<Snapshot> kept = byLink.computeIfAbsent(now.link().name(), _ -> new ArrayDeque<>());
            if (kept.isEmpty() || now.nanos() - kept.getLast().nanos() >= SPACING_NANOS) {
                kept.add(now);
            }
            while (kept.size() > 2 && now.nanos() - kept.getFirst().nanos() > KEPT_NANOS) {
                kept.removeFirst();
            }
        }
    }

    /** The oldest that is kept; null if the link is not sampled. */
    synchronized @Nullable Snapshot oldest(String link) {
        return byLink.containsKey(link) ? byLink.get(link).getFirst() : null;
    }

    /** Judges the time from a snapshot until now. The suspect is blamed unless the link shows otherwise. Blocks. */
    Fault.Diagnosis diagnose(Snapshot from, Sysfs sysfs, Blame suspect) {
        String link = from.link().name();
        Snapshot now = latest.compute(
                link,
                (_, last) -> last != null && System.nanoTime() - last.nanos() < FRESH_NANOS
                        ? last
                        : sysfs.tryRead(link).orElseGet(from::gone));
        Diff diff = Diff.between(from, now);
        Health health = Health.of(diff);
        Health.Finding worst = health.findings().stream()
                .filter(finding -> finding.verdict() == Health.Verdict.DEGRADED)
                .min(Comparator.comparing(Health.Finding::blame))
                .orElse(null);
        if (worst != null) {
            return new Fault.Diagnosis(
                    worst.blame(),
                    worst.blame().words() + " is at fault, as " + link + " shows: " + worst.describe(),
                    diff.toJson(""));
        }
        return new Fault.Diagnosis(
                suspect,
                (health.verdict() == Health.Verdict.OK
                                ? "the link " + link + " was clean"
                                : "the link " + link + " cannot be judged")
                        + likelier(suspect),
                diff.toJson(""));
    }

    static String likelier(Blame suspect) {
        return ", so the likelier cause is "
                + (suspect == Blame.HOST
                        ? "this host's CPU"
                        : suspect == Blame.LINK ? "the network beyond it, such as a firewall" : suspect.words());
    }
}
