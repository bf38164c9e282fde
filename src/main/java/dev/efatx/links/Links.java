package dev.efatx.links;

import dev.efatx.config.LinksConfig;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** The service's links: get, keep, diff and free. Any thread may call it, and none is blocked. */
public final class Links {
    /** Workers of their own, so that a device that is slow to answer cannot hold up the opening of an endpoint. */
    private static final int WORKERS = 2;

    /** A snapshot that stays until it is freed or falls out of bounds. */
    public record Kept(String id, Snapshot snapshot) {}

    private final WorkerExecutor workers;
    private final Sysfs sysfs;
    private final LinkWatch watch;
    private final SnapshotStore store;

    public Links(Vertx vertx, LinksConfig config) {
        workers = vertx.createSharedWorkerExecutor("efatx-links", WORKERS);
        sysfs = new Sysfs(config);
        watch = new LinkWatch(config.healthWindow());
        store = new SnapshotStore(config.snapshots().max(), config.snapshots().maxAge(), System::nanoTime);
    }

    /** Every link, read now. */
    public Future<List<LinkStatus>> list() {
        return blocking(() -> sysfs.readAll().stream().map(watch::status).toList());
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

    /** Throws if there is no such snapshot. */
    public void free(String link, String id) {
        store.free(link, id);
    }

    /** One round of the sampler, which must not start another before this one ends. */
    Future<List<LinkWatch.Step>> sample() {
        return blocking(() -> {
            store.expire();
            return watch.advance(sysfs.readAll());
        });
    }

    Future<List<String>> warnings() {
        return blocking(sysfs::warnings);
    }

    private <T> Future<T> blocking(Callable<T> work) {
        return workers.executeBlocking(work, false);
    }
}
