package dev.efatx.links;

import dev.efatx.config.LinksConfig;
import dev.efatx.events.Blame;
import dev.efatx.events.Fault;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The service's links: get, keep, diff and free. Any thread may call it, and none is blocked. */
public final class Links {
    /** Workers of their own, so that a device that is slow to answer cannot hold up the opening of an endpoint. */
    private static final int WORKERS = 2;

    /** An adapter counts a silent peer only after its own timeout, so a dead data path has it read so many times. */
    private static final int LOOKS = 12;

    private static final int LOOK_MILLIS = 250;

    private static final int PATIENCE_SECONDS = 3;

    /** A snapshot that stays until it is freed or falls out of bounds. */
    public record Kept(String id, Snapshot snapshot) {}

    private final Vertx vertx;
    private final WorkerExecutor workers;
    private final Sysfs sysfs;
    private final LinkWatch watch;
    private final SnapshotStore store;
    private final LinkHistory history = new LinkHistory();
    private volatile @Nullable Future<?> overdue;

    public Links(Vertx vertx, LinksConfig config) {
        this.vertx = vertx;
        workers = vertx.createSharedWorkerExecutor("efatx-links", WORKERS);
        sysfs = new Sysfs(config);
        watch = new LinkWatch(config.healthWindow());
        store = new SnapshotStore(config.snapshots().max(), config.snapshots().maxAge(), System::nanoTime);
    }

    /** Every link, read now; or as last sampled while a device hangs, since that must not hide all else from an operator. */
    public Future<List<LinkStatus>> list() {
        Future<?> hanging = overdue;
        if (hanging != null && !hanging.isComplete()) {
            return Future.succeededFuture(watch.unanswered());
        }
        Future<List<LinkStatus>> read =
                blocking(() -> sysfs.readAll().stream().map(watch::status).toList());
        return read.timeout(PATIENCE_SECONDS, TimeUnit.SECONDS).recover(_ -> {
            List<LinkStatus> sampled = watch.unanswered();
            if (read.isComplete() || sampled.isEmpty()) {
                return read;
            }
            overdue = read;
            return Future.succeededFuture(sampled);
        });
    }

    public Future<Snapshot> read(String link) {
        return blocking(() -> sysfs.read(link));
    }

    public Future<Kept> keep(String link) {
        return blocking(() -> {
            Snapshot snapshot = sysfs.read(link);
            return new Kept(store.keep(snapshot), snapshot);
        });
    }

    /** From one kept snapshot to another, or to now if {@code to} is null. */
    public Future<Diff> diff(String link, String from, @Nullable String to) {
        return blocking(() -> Diff.between(store.get(link, from), to == null ? sysfs.read(link) : store.get(link, to)));
    }

    /** Whether a link was at fault in the last seconds. It never fails, and does not wait long for a device that hangs. */
    public Future<Fault.Diagnosis> diagnose(@Nullable String link, Blame suspect) {
        Snapshot from = link == null ? null : history.oldest(link);
        Fault.Diagnosis blind =
                new Fault.Diagnosis(suspect, "no link's counters are at hand" + LinkHistory.likelier(suspect), null);
        return from == null
                ? Future.succeededFuture(blind)
                : diagnose(from, suspect, suspect == Blame.LINK && from.link().kind() == Link.Kind.RDMA ? LOOKS : 1)
                        .otherwise(blind);
    }

    private Future<Fault.Diagnosis> diagnose(Snapshot from, Blame suspect, int looks) {
        return blocking(() -> history.diagnose(from, sysfs, suspect))
                .timeout(1, TimeUnit.SECONDS)
                .compose(found -> looks == 1
                                || "degraded"
                                        .equals(Objects.requireNonNull(found.linkDiff())
                                                .getString("health"))
                        ? Future.succeededFuture(found)
                        : vertx.timer(LOOK_MILLIS).compose(_ -> diagnose(from, suspect, looks - 1)));
    }

    /** Throws if there is no such snapshot. */
    public void free(String link, String id) {
        store.free(link, id);
    }

    /** One round of the sampler, which must not start another before this one ends. */
    Future<List<LinkWatch.Step>> sample() {
        return blocking(() -> {
            store.expire();
            List<Snapshot> sample = sysfs.readAll();
            history.add(sample);
            return watch.advance(sample);
        });
    }

    Future<List<String>> warnings() {
        return blocking(sysfs::warnings);
    }

    private <T> Future<T> blocking(Callable<T> work) {
        return workers.executeBlocking(work, false);
    }
}
