package dev.efatx.service;

import dev.efatx.api.EfatxException;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.FileRoots;
import dev.efatx.config.Problem;
import dev.efatx.config.ReceiverSpec;
import dev.efatx.config.RegionSpec;
import dev.efatx.config.ServiceConfig;
import dev.efatx.config.Values;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.rx.FileSink;
import dev.efatx.rx.ReceiverHandle;
import dev.efatx.rx.Receivers;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.Endpoints;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/** Every change to a node's endpoints, receivers and regions. They run one at a time, and a refused one changes nothing. */
public final class Resources {
    private final ServiceConfig config;
    private final Endpoints endpoints;
    private final Receivers receivers;
    private final SharedRegions regions = new SharedRegions();
    private final AtomicReference<Future<?>> lastChange = new AtomicReference<>(Future.succeededFuture());
    private volatile boolean draining;

    Resources(ServiceConfig config, Endpoints endpoints, Receivers receivers) {
        this.config = config;
        this.endpoints = endpoints;
        this.receivers = receivers;
    }

    public Endpoints endpoints() {
        return endpoints;
    }

    public Receivers receivers() {
        return receivers;
    }

    public SharedRegions regions() {
        return regions;
    }

    public boolean isDraining() {
        return draining;
    }

    public Future<JsonArray> endpointViews() {
        return gather(endpoints.all().stream().map(EndpointHandle::view).toList());
    }

    public Future<JsonArray> receiverViews() {
        return gather(receivers.all().stream().map(ReceiverHandle::view).toList());
    }

    public Future<Put<EndpointHandle>> putEndpoint(String name, EndpointSpec spec, Caller caller) {
        return change(() -> {
            EndpointHandle old = endpoints.find(Values.name(name));
            if (old != null && old.spec().equals(spec)) {
                return Future.succeededFuture(new Put<>(old, false));
            }
            return endpoints
                    .check(spec, roots(caller))
                    .compose(_ -> endpoints.put(name, spec, roots(caller), true))
                    .map(handle -> new Put<>(handle, old == null));
        });
    }

    public Future<JsonObject> startEndpoint(String name) {
        return change(() -> endpoints.get(name).start());
    }

    public Future<JsonObject> stopEndpoint(String name) {
        return change(() -> endpoints.get(name).stop());
    }

    public Future<Void> deleteEndpoint(String name) {
        return change(() -> endpoints.delete(name, "the endpoint was deleted"));
    }

    /** A receiver that appends to its spec's file, or discards. */
    public Future<Put<ReceiverHandle>> putReceiver(String name, ReceiverSpec spec, Caller caller) {
        return change(() -> {
            ReceiverHandle old = receivers.find(Values.name(name));
            if (old != null && old.spec().equals(spec)) {
                return Future.succeededFuture(new Put<>(old, false));
            }
            Receivers.Output output =
                    Receivers.Output.to(spec.file() == null ? null : FileSink.opener(spec.file(), roots(caller), true));
            return receivers.put(name, spec, output).map(handle -> new Put<>(handle, old == null));
        });
    }

    /** A receiver whose output is the owner's own. */
    public Future<ReceiverHandle> putReceiver(String name, ReceiverSpec spec, Receivers.Output output) {
        return change(() -> receivers.put(Values.name(name), spec, output));
    }

    public Future<Void> deleteReceiver(String name) {
        return change(() -> receivers.delete(name));
    }

    public Future<Put<SharedRegions.Entry>> putRegion(String name, RegionSpec spec, Caller caller) {
        return change(() -> {
            boolean created = regions.find(Values.name(name)) == null;
            return regions.put(name, spec, roots(caller)).map(entry -> new Put<>(entry, created));
        });
    }

    public Future<Void> deleteRegion(String name) {
        return change(() -> {
            regions.delete(name);
            return Future.succeededFuture();
        });
    }

    /** Creates what the configuration names: receivers before the endpoints that may send to them. */
    Future<?> open() {
        return each("regions", config.regions(), (name, spec) -> putRegion(name, spec, Caller.OWNER))
                .compose(_ ->
                        each("receivers", config.receivers(), (name, spec) -> putReceiver(name, spec, Caller.OWNER)))
                .compose(_ ->
                        each("endpoints", config.endpoints(), (name, spec) -> putEndpoint(name, spec, Caller.OWNER)));
    }

    /** Refuses changes and new payloads, lets pending payloads finish for a while, and then closes everything. */
    Future<Void> close() {
        draining = true;
        return inTurn(() -> endpoints
                .drain(config.drainTimeout())
                .transform(_ -> Future.join(endpoints.all().stream()
                        .map(handle -> endpoints.delete(handle.name(), "the service has shut down"))
                        .toList()))
                .transform(_ -> Future.join(receivers.all().stream()
                        .map(handle -> receivers.delete(handle.name()))
                        .toList()))
                .onComplete(_ -> regions.all()
                        .forEach(entry -> regions.delete(entry.region().name())))
                .mapEmpty());
    }

    private FileRoots roots(Caller caller) {
        return caller == Caller.HTTP ? FileRoots.of(config.fileRoots()) : FileRoots.ANYWHERE;
    }

    private static Future<JsonArray> gather(List<Future<JsonObject>> views) {
        return Future.all(views).map(all -> new JsonArray(all.list()));
    }

    private static <S> Future<?> each(String kind, Map<String, S> specs, BiFunction<String, S, Future<?>> put) {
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

    private <T> Future<T> change(Supplier<Future<T>> change) {
        return draining
                ? Future.failedFuture(Problem.DRAINING.because("the service is shutting down"))
                : inTurn(change);
    }

    private <T> Future<T> inTurn(Supplier<Future<T>> change) {
        Promise<T> result = LoopVerticle.promise();
        Promise<Void> finished = Promise.promise();
        lastChange.getAndSet(finished.future()).transform(_ -> change.get()).onComplete(outcome -> {
            result.handle(outcome);
            finished.complete();
        });
        return result.future();
    }
}
