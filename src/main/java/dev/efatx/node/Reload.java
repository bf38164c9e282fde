package dev.efatx.node;

import dev.efatx.config.Declared;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.ReceiverSpec;
import dev.efatx.config.RegionSpec;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies what differs between one configuration's resources and the next: on air where it can, and all or nothing. */
public final class Reload {
    private static final Logger LOG = LoggerFactory.getLogger(Reload.class);

    private final Resources resources;

    public Reload(Resources resources) {
        this.resources = resources;
    }

    /** What can be refused beforehand is. If a step fails all the same, the earlier ones are undone. */
    public Future<?> apply(List<Declared.Difference> differences) {
        Deque<Declared.Difference> done = new ArrayDeque<>();
        Future<?> all = Future.succeededFuture();
        for (Declared.Difference difference : differences) {
            all = all.compose(_ -> named(difference, check(difference)));
        }
        for (Declared.Difference difference : differences) {
            all = all.compose(_ -> named(difference, apply(difference))).map(_ -> done.offerFirst(difference));
        }
        return all.transform(result -> {
            Future<?> undone = Future.succeededFuture();
            for (Declared.Difference difference : result.failed() ? done : List.<Declared.Difference>of()) {
                undone = undone.compose(_ -> apply(difference.reversed())
                        .onFailure(failure -> LOG.error(
                                "cannot put {} back as it was: {}", difference.path(), Problem.detail(failure)))
                        .otherwiseEmpty());
            }
            return undone.compose(
                    _ -> result.failed() ? Future.failedFuture(result.cause()) : Future.succeededFuture());
        });
    }

    private static Future<?> named(Declared.Difference difference, Future<?> step) {
        return step.recover(failure -> Future.failedFuture(
                Problem.INVALID.because(difference.path().replace('/', '.') + ": " + Problem.detail(failure))));
    }

    private Future<?> check(Declared.Difference difference) {
        return switch (difference.to()) {
            case EndpointSpec spec -> resources.endpoints().check(spec, FileRoots.ANYWHERE);
            case ReceiverSpec spec -> resources.receivers().check(spec);
            case null, default -> Future.succeededFuture();
        };
    }

    private Future<?> apply(Declared.Difference difference) {
        String name = difference.name();
        return switch (difference.to()) {
            case EndpointSpec spec ->
                orElse(
                        resources.changeEndpoint(name, _ -> spec, Caller.OWNER),
                        () -> resources.putEndpoint(name, spec, Caller.OWNER));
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
