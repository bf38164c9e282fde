package dev.efatx.node;

import dev.efatx.api.EfatxException;
import dev.efatx.config.ServiceConfig;
import dev.efatx.core.Problem;
import dev.efatx.events.Events;
import dev.efatx.events.Fault;
import io.vertx.core.Future;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates what the configuration names, and then what the state file does, so the configuration wins when both want a name, a port or room. Receivers come before the endpoints that may send to them.
 */
final class Startup {
    private static final Logger LOG = LoggerFactory.getLogger(Startup.class);

    private final Resources resources;
    private final ServiceConfig config;
    private final Events events;

    Startup(Resources resources, ServiceConfig config, Events events) {
        this.resources = resources;
        this.config = config;
        this.events = events;
    }

    Future<?> run() {
        resources.starting(true);
        return resources
                .openState()
                .compose(saved -> createAll().compose(_ -> restoreAll(saved)))
                .andThen(_ -> resources.starting(false));
    }

    private Future<?> createAll() {
        return create("regions", config.regions(), (name, spec) -> resources.putRegion(name, spec, Caller.OWNER, false))
                .compose(_ -> create(
                        "receivers",
                        config.receivers(),
                        (name, spec) -> resources.putReceiver(name, spec, Caller.OWNER, false)))
                .compose(_ -> create(
                        "endpoints",
                        config.endpoints(),
                        (name, spec) -> resources.putEndpoint(name, spec, Caller.OWNER)));
    }

    /** All are asked for at once, and made in that order. */
    private Future<?> restoreAll(Saved saved) {
        return Future.join(
                restore(
                        "regions",
                        saved.regions(),
                        config.regions(),
                        (name, region) -> resources.putRegion(name, region.spec(), Caller.HTTP, false)),
                restore(
                        "receivers",
                        saved.receivers(),
                        config.receivers(),
                        (name, receiver) -> resources.putReceiver(name, receiver.spec(), Caller.HTTP, false)),
                restore("endpoints", saved.endpoints(), config.endpoints(), resources::restoreEndpoint));
    }

    /** The first that fails stops the start. */
    private static <S> Future<?> create(String kind, Map<String, S> specs, BiFunction<String, S, Future<?>> put) {
        Future<?> done = Future.succeededFuture();
        for (Map.Entry<String, S> entry : specs.entrySet()) {
            done = done.compose(_ -> put.apply(entry.getKey(), entry.getValue())
                    .recover(failure -> Future.failedFuture(
                            failure instanceof EfatxException refusal
                                    ? new EfatxException(
                                            refusal.code(), kind + "." + entry.getKey() + ": " + refusal.getMessage())
                                    : failure)));
        }
        return done;
    }

    /** What cannot come back stops nothing else. It is reported, and stays in the state file for the next start. */
    private <S> Future<?> restore(
            String kind, Map<String, S> saved, Map<String, ?> configured, BiFunction<String, S, Future<?>> put) {
        List<Future<?>> attempts = new ArrayList<>();
        saved.forEach((name, spec) -> {
            if (configured.containsKey(name)) {
                LOG.warn("{}/{} is in both the configuration and the state file: the configuration wins", kind, name);
            } else {
                attempts.add(put.apply(name, spec)
                        .onFailure(failure -> report(kind + "/" + name, failure))
                        .otherwiseEmpty());
            }
        });
        return Future.join(attempts);
    }

    private void report(String resource, Throwable failure) {
        events.report(new Fault(
                resource,
                "not-restored",
                "restore",
                Problem.detail(failure),
                null,
                "it stays in the state file until it is PUT again or deleted",
                Instant.now()));
    }
}
