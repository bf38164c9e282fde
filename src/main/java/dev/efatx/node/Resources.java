package dev.efatx.node;

import dev.efatx.config.Declared;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.ReceiverSpec;
import dev.efatx.config.RegionSpec;
import dev.efatx.config.ServiceConfig;
import dev.efatx.core.Address;
import dev.efatx.core.FileRoots;
import dev.efatx.core.MemoryBudget;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.rx.ReceiverHandle;
import dev.efatx.rx.Receivers;
import dev.efatx.rx.output.FileOutput;
import dev.efatx.rx.output.Output;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.Endpoints;
import dev.efatx.tx.path.State;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Every change to a node's endpoints, receivers and regions. They run one at a time, and a refused one changes nothing. */
public final class Resources {
    private final ServiceConfig config;
    private final MemoryBudget budget;
    private final StateStore stateStore = new StateStore();
    private final Endpoints endpoints;
    private final Receivers receivers;
    private final Relays relays;
    private final SharedRegions regions = new SharedRegions();
    private final AtomicReference<Future<?>> lastChange = new AtomicReference<>(Future.succeededFuture());
    private volatile boolean draining;

    private volatile boolean starting;

    Resources(ServiceConfig config, MemoryBudget budget, Endpoints endpoints, Receivers receivers) {
        this.budget = budget;
        this.config = config;
        this.endpoints = endpoints;
        this.receivers = receivers;
        relays = new Relays(endpoints, receivers);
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
        return putEndpoint(name, spec, caller, false);
    }

    /** With {@code onlyNew}, a name that is taken is refused; so for the other two kinds. */
    public Future<Put<EndpointHandle>> putEndpoint(String name, EndpointSpec spec, Caller caller, boolean onlyNew) {
        return change(() -> {
            EndpointHandle old = endpoints.find(name, onlyNew);
            boolean same = old != null && old.spec().equals(spec);
            boolean started = !same || endpoints.get(name).state() != State.STOPPED;
            return keep(
                    caller,
                    saved -> saved.withEndpoint(name, new Saved.Endpoint(started, spec)),
                    () -> (same ? Future.succeededFuture(endpoints.get(name)) : openEndpoint(name, spec, caller, true))
                            .map(handle -> new Put<>(handle, old == null)));
        });
    }

    /** Changes an endpoint on air. */
    public Future<EndpointHandle> changeEndpoint(String name, UnaryOperator<EndpointSpec> edit, Caller caller) {
        return change(() -> {
            EndpointHandle handle = endpoints.get(name);
            EndpointSpec spec = edit.apply(handle.spec());
            FileRoots roots = Objects.equals(spec.source(), handle.spec().source()) ? handle.roots() : roots(caller);
            return keep(
                    caller,
                    saved -> saved.withEndpoint(name, new Saved.Endpoint(handle.state() != State.STOPPED, spec)),
                    () -> admit(name, spec, roots, () -> endpoints.change(name, spec, roots)));
        });
    }

    /** The same for a receiver. */
    public Future<ReceiverHandle> changeReceiver(String name, UnaryOperator<ReceiverSpec> edit, Caller caller) {
        return change(() -> {
            ReceiverSpec spec = edit.apply(receivers.get(name).spec());
            return keep(
                    caller,
                    saved -> saved.withReceiver(name, spec),
                    () -> admit(name, spec, () -> receivers.change(name, spec, opener(spec, caller))));
        });
    }

    public Future<JsonObject> startEndpoint(String name) {
        return steer(name, true, EndpointHandle::start);
    }

    public Future<JsonObject> stopEndpoint(String name) {
        return steer(name, false, EndpointHandle::stop);
    }

    /** Also forgets one that is in the state file and could not come back; so do the other two deletes. */
    public Future<Void> deleteEndpoint(String name) {
        return change(() -> stateStore.keep(
                saved -> saved.withEndpoint(name, null),
                () -> endpoints.find(name) == null
                                && stateStore.saved().endpoints().containsKey(name)
                        ? Future.succeededFuture()
                        : endpoints
                                .delete(name, "the endpoint was deleted")
                                .andThen(_ -> budget.remove("endpoints/" + name))));
    }

    /** A receiver that appends to its spec's file, or discards. */
    public Future<Put<ReceiverHandle>> putReceiver(String name, ReceiverSpec spec, Caller caller, boolean onlyNew) {
        return change(() -> {
            ReceiverHandle old = receivers.find(name, onlyNew);
            return keep(caller, saved -> saved.withReceiver(name, spec), () -> {
                if (old != null && old.spec().equals(spec)) {
                    return Future.succeededFuture(new Put<>(old, false));
                }
                return admit(name, spec, () -> receivers.put(name, spec, Receivers.Target.to(opener(spec, caller))))
                        .map(handle -> new Put<>(handle, old == null));
            });
        });
    }

    /** A receiver whose output is the owner's own. */
    public Future<ReceiverHandle> putReceiver(
            String name, ReceiverSpec spec, Receivers.Target output, boolean onlyNew) {
        return change(() -> {
            receivers.find(name, onlyNew);
            return admit(name, spec, () -> receivers.put(name, spec, output));
        });
    }

    public Future<Void> deleteReceiver(String name) {
        return change(() -> stateStore.keep(
                saved -> saved.withReceiver(name, null),
                () -> receivers.find(name) == null
                                && stateStore.saved().receivers().containsKey(name)
                        ? Future.succeededFuture()
                        : receivers.delete(name).andThen(_ -> budget.remove("receivers/" + name))));
    }

    public Future<Put<SharedRegions.Entry>> putRegion(String name, RegionSpec spec, Caller caller, boolean onlyNew) {
        return change(() -> {
            boolean created = regions.find(name, onlyNew) == null;
            config.limits()
                    .check(endpointSpecs(), receiverSpecs(), regions.all().size() + (created ? 1 : 0));
            return keep(
                    caller,
                    saved -> saved.withRegion(name, spec),
                    () -> regions.put(name, spec, roots(caller)).map(entry -> new Put<>(entry, created)));
        });
    }

    public Future<Void> deleteRegion(String name) {
        return change(() -> stateStore.keep(saved -> saved.withRegion(name, null), () -> {
            if (regions.find(name) != null || !stateStore.saved().regions().containsKey(name)) {
                regions.delete(name);
            }
            return Future.succeededFuture();
        }));
    }

    /** While it starts, what connections pin is counted but refuses nothing: a stored file must open whole. */
    void starting(boolean now) {
        starting = now;
        if (!now) {
            receivers.admit();
        }
    }

    /** Locks stateDir, and gives what it holds. */
    Future<Saved> openState() {
        return inTurn(() -> stateStore.open(config.stateDir()));
    }

    Future<EndpointHandle> restoreEndpoint(String name, Saved.Endpoint saved) {
        return change(() -> openEndpoint(name, saved.spec(), Caller.HTTP, saved.started()));
    }

    /** Creates or replaces one of the configuration's. */
    Future<EndpointHandle> declareEndpoint(String name, EndpointSpec spec, boolean started) {
        return change(() -> openEndpoint(name, spec, Caller.OWNER, started));
    }

    /** What there is now. */
    Declared running() {
        Map<String, Record> specs = new HashMap<>();
        regions.all().forEach(entry -> specs.put("regions/" + entry.region().name(), entry.spec()));
        receiverSpecs().forEach((name, spec) -> specs.put("receivers/" + name, spec));
        endpointSpecs().forEach((name, spec) -> specs.put("endpoints/" + name, spec));
        return new Declared(specs);
    }

    /**
     * Refuses resources that cannot all be there together.
     *
     * @param bytes what each that differs from now would count for in the memory limit
     */
    Future<?> checkTogether(Declared all, Map<String, Long> bytes) {
        Map<String, EndpointSpec> specs = all.named(EndpointSpec.class);
        Map<String, ReceiverSpec> receiving = all.named(ReceiverSpec.class);
        config.limits().check(specs, receiving, all.named(RegionSpec.class).size());
        budget.check(bytes);
        Map<String, Address> listens = listens();
        listens.keySet().retainAll(receiving.keySet());
        receiving.forEach((name, spec) -> {
            if (spec.listen().port() != 0) {
                listens.put(name, spec.listen());
            }
        });
        return relays.checkLoops(specs, listens);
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
                .eventually(stateStore::close)
                .mapEmpty());
    }

    private Future<EndpointHandle> openEndpoint(String name, EndpointSpec spec, Caller caller, boolean started) {
        return admit(name, spec, roots(caller), () -> endpoints.put(name, spec, roots(caller), started));
    }

    /** Makes a change to an endpoint, if its new spec is within the limits and can work here. */
    private Future<EndpointHandle> admit(
            String name, EndpointSpec spec, FileRoots roots, Supplier<Future<EndpointHandle>> apply) {
        Map<String, EndpointSpec> specs = endpointSpecs();
        EndpointSpec old = specs.put(name, spec);
        config.limits().check(specs, receiverSpecs(), regions.all().size());
        String relayed = spec.relayed();
        if (relayed != null
                && receivers.find(relayed) == null
                && !stateStore.saved().receivers().containsKey(relayed)
                && (old == null || !relayed.equals(old.relayed()))
                && !(starting && stateStore.saved().endpoints().containsKey(name))) {
            throw Problem.INVALID.because(
                    "source.receiver is " + Values.quote(relayed) + ", and there is no such receiver: create it first");
        }
        return relays.checkLoops(specs, listens())
                .compose(_ -> endpoints.check(spec, roots))
                .compose(pinned -> withinBudget("endpoints/" + name, spec.queueSize() + pinned, apply));
    }

    private Future<ReceiverHandle> admit(String name, ReceiverSpec spec, Supplier<Future<ReceiverHandle>> apply) {
        Map<String, ReceiverSpec> specs = receiverSpecs();
        specs.put(name, spec);
        config.limits().check(endpointSpecs(), specs, regions.all().size());
        Map<String, Address> listens = listens();
        listens.put(name, spec.listen());
        return relays.checkLoops(endpointSpecs(), listens)
                .compose(_ -> receivers.check(spec))
                .compose(pinned -> withinBudget("receivers/" + name, spec.bufferSize() + pinned, apply));
    }

    private Map<String, Address> listens() {
        return receivers.all().stream().collect(Collectors.toMap(ReceiverHandle::name, ReceiverHandle::address));
    }

    private Output.@Nullable Opener opener(ReceiverSpec spec, Caller caller) {
        return spec.file() == null ? null : FileOutput.opener(spec.file(), spec.format(), roots(caller), true);
    }

    private <T> Future<T> withinBudget(String resource, long bytes, Supplier<Future<T>> open) {
        if (!starting) {
            budget.check(Map.of(resource, bytes));
        }
        return open.get().andThen((_, failure) -> {
            if (failure == null) {
                budget.put(resource, bytes);
            }
        });
    }

    private Map<String, EndpointSpec> endpointSpecs() {
        Map<String, EndpointSpec> specs = new HashMap<>();
        endpoints.all().forEach(handle -> specs.put(handle.name(), handle.spec()));
        return specs;
    }

    private Map<String, ReceiverSpec> receiverSpecs() {
        Map<String, ReceiverSpec> specs = new HashMap<>();
        receivers.all().forEach(handle -> specs.put(handle.name(), handle.spec()));
        return specs;
    }

    /** The state file follows only if the endpoint is the one that it holds, and not the configuration's of that name. */
    private Future<JsonObject> steer(
            String name, boolean started, Function<EndpointHandle, Future<JsonObject>> command) {
        return change(() -> {
            EndpointHandle handle = endpoints.get(name);
            return stateStore.keep(
                    saved -> {
                        Saved.Endpoint was = saved.endpoints().get(name);
                        return was != null && was.spec().equals(handle.spec())
                                ? saved.withEndpoint(name, new Saved.Endpoint(started, was.spec()))
                                : saved;
                    },
                    () -> command.apply(handle));
        });
    }

    private <T> Future<T> keep(Caller caller, UnaryOperator<Saved> edit, Supplier<Future<T>> change) {
        return caller == Caller.HTTP ? stateStore.keep(edit, change) : change.get();
    }

    private FileRoots roots(Caller caller) {
        return caller == Caller.HTTP ? FileRoots.of(config.fileRoots()) : FileRoots.ANYWHERE;
    }

    private static Future<JsonArray> gather(List<Future<JsonObject>> views) {
        return Future.all(views).map(all -> new JsonArray(all.list()));
    }

    private <T> Future<T> change(Supplier<Future<T>> change) {
        return draining
                ? Future.failedFuture(Problem.DRAINING.because("the service is shutting down"))
                : inTurn(() -> {
                    receivers.hold();
                    return Future.succeededFuture()
                            .compose(_ -> change.get())
                            .eventually(relays::follow)
                            .andThen(_ -> {
                                if (!starting) {
                                    receivers.admit();
                                }
                            });
                });
    }

    private <T> Future<T> inTurn(Supplier<Future<T>> change) {
        Promise<T> result = LoopVerticle.promise();
        Promise<Void> finished = Promise.promise();
        // Each starts on a stack of its own: a long queue of changes that are refused at once would overflow a shared
        // one.
        lastChange
                .getAndSet(finished.future())
                .onComplete(_ -> LoopVerticle.blocking(() -> Future.succeededFuture()
                        .compose(_ -> change.get())
                        .onComplete(outcome -> {
                            result.handle(outcome);
                            finished.complete();
                        })));
        return result.future();
    }
}
