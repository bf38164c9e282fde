package dev.efatx.node;

import dev.efatx.config.Declared;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.ReceiverSpec;
import dev.efatx.config.RegionSpec;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.path.State;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies what differs between one configuration's resources and the next: on air where it can, and all or nothing. */
public final class Reload {
    private static final Logger LOG = LoggerFactory.getLogger(Reload.class);

    private final Resources resources;

    public Reload(Resources resources) {
        this.resources = resources;
    }

    /** What can be refused beforehand is. If a step fails all the same, what was running is put back. */
    public Future<?> apply(Declared next, List<Declared.Difference> differences) {
        Declared before = resources.running();
        Set<String> stopped = resources.endpoints().all().stream()
                .filter(handle -> handle.state() == State.STOPPED)
                .map(EndpointHandle::name)
                .collect(Collectors.toSet());
        Deque<Declared.Difference> undo = new ArrayDeque<>();
        Future<?> all = check(before, next, differences);
        for (Declared.Difference step : differences) {
            all = all.compose(_ -> named(step, apply(step, stopped)))
                    .map(_ -> undo.offerFirst(new Declared.Difference(
                            step.path(), step.to(), before.specs().get(step.path()))));
        }
        return all.transform(result -> {
            Future<?> undone = Future.succeededFuture();
            for (Declared.Difference step : result.failed() ? undo : List.<Declared.Difference>of()) {
                undone = undone.compose(_ -> apply(step, stopped)
                        .onFailure(failure ->
                                LOG.error("cannot put {} back as it was: {}", step.path(), Problem.detail(failure)))
                        .otherwiseEmpty());
            }
            return undone.compose(
                    _ -> result.failed() ? Future.failedFuture(result.cause()) : Future.succeededFuture());
        });
    }

    private static <T> Future<T> named(Declared.Difference difference, Future<T> step) {
        return step.recover(failure -> Future.failedFuture(
                Problem.INVALID.because(difference.path().replace('/', '.') + ": " + Problem.detail(failure))));
    }

    private Future<?> check(Declared before, Declared next, List<Declared.Difference> differences) {
        Declared after = new Declared(new HashMap<>(before.specs()));
        Map<String, Long> bytes = new HashMap<>();
        Future<?> each = Future.succeededFuture();
        for (Declared.Difference step : differences) {
            after.specs().compute(step.path(), (_, _) -> step.to());
            each = each.compose(_ -> named(step, memory(step))).map(needed -> bytes.put(step.path(), needed));
        }
        return each.compose(_ -> {
            next.checkRelays(after.named(ReceiverSpec.class).keySet());
            return resources.checkTogether(after, bytes);
        });
    }

    /** What it will count for in the memory limit. It fails if it cannot work on this host. */
    private Future<Long> memory(Declared.Difference difference) {
        return switch (difference.to()) {
            case EndpointSpec spec ->
                resources.endpoints().check(spec, FileRoots.ANYWHERE).map(pinned -> spec.queueSize() + pinned);
            case ReceiverSpec spec -> resources.receivers().check(spec).map(pinned -> spec.bufferSize() + pinned);
            case null, default -> Future.succeededFuture(0L);
        };
    }

    private Future<?> apply(Declared.Difference difference, Set<String> stopped) {
        if (difference.from() == null && difference.to() == null) {
            return Future.succeededFuture();
        }
        String name = difference.name();
        return switch (difference.to()) {
            case EndpointSpec spec ->
                orElse(
                        resources.changeEndpoint(name, _ -> spec, Caller.OWNER),
                        () -> resources.declareEndpoint(name, spec, !stopped.contains(name)));
            case ReceiverSpec spec ->
                orElse(
                        resources.changeReceiver(name, _ -> spec, Caller.OWNER),
                        () -> resources.putReceiver(name, spec, Caller.OWNER, false));
            case RegionSpec spec -> resources.putRegion(name, spec, Caller.OWNER, false);
            case null, default ->
                orElse(
                        difference.from() instanceof EndpointSpec
                                ? resources.deleteEndpoint(name)
                                : difference.from() instanceof ReceiverSpec
                                        ? resources.deleteReceiver(name)
                                        : resources.deleteRegion(name),
                        Future::succeededFuture);
        };
    }

    /** For a resource that is not there, or cannot change in place. */
    private static Future<?> orElse(Future<?> first, Supplier<Future<?>> second) {
        return first.transform(result -> result.succeeded()
                ? Future.succeededFuture()
                : Set.of(Problem.NOT_FOUND, Problem.NEEDS_REPLACE).contains(Problem.of(result.cause()))
                        ? second.get().mapEmpty()
                        : Future.failedFuture(result.cause()));
    }
}
