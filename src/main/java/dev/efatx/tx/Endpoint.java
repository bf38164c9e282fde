package dev.efatx.tx;

import dev.efatx.config.DestinationSpec;
import dev.efatx.config.EndpointSpec;
import dev.efatx.core.Cidr;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.events.EventType;
import dev.efatx.events.Events;
import dev.efatx.events.Fault;
import dev.efatx.loop.Agent;
import dev.efatx.loop.Agreement;
import dev.efatx.loop.Host;
import dev.efatx.memory.Heap;
import dev.efatx.tx.input.Admission;
import dev.efatx.tx.input.Inputs;
import dev.efatx.tx.path.ControlSocket;
import dev.efatx.tx.path.Destination;
import dev.efatx.tx.path.Setup;
import dev.efatx.tx.path.State;
import dev.efatx.tx.queue.Cursor;
import dev.efatx.tx.queue.Failure;
import dev.efatx.tx.queue.QueueMemory;
import dev.efatx.tx.queue.Result;
import dev.efatx.tx.queue.SendQueue;
import dev.efatx.tx.queue.SendStats;
import dev.efatx.tx.queue.Stats;
import dev.efatx.tx.queue.Stream;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BinaryOperator;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Wires the ways in, the queue and a path for each destination, and holds the state. It starts out stopped. */
final class Endpoint implements Agent, Destination.Observer {
    private static final Logger LOG = LoggerFactory.getLogger(Endpoint.class);

    /** How long a queue stays empty before its memory goes back to the system. */
    private static final long TRIM_AFTER_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** Where an endpoint runs, and what it may use. */
    record Setting(Host host, Events events, List<Cidr> allowedRemotes, FileRoots roots) {}

    private final String name;
    private final Setting setting;
    private final Host host;
    private final Host.Turn turn;
    private final SendQueue queue;
    private final Inputs inputs;
    private final Map<String, Destination> destinations = new LinkedHashMap<>();
    private final Waiters waiters = new Waiters();
    private volatile State state = State.STOPPED;
    private Instant stateSince = Instant.now();
    private @Nullable Fault lastError;
    private boolean draining;
    private boolean closed;
    private boolean replaced;
    private long workedAt;

    /** One that replaces another takes over its stats and its control ports, and closes it. */
    Endpoint(String name, EndpointSpec spec, Setting setting, @Nullable Endpoint old) {
        this.name = name;
        this.setting = setting;
        host = setting.host();
        queue = new SendQueue(spec, old != null ? old.queue.stats() : new SendStats(host.random()));
        turn = host.add(this);
        inputs = new Inputs(name, queue, host, turn::wake, this::report);
        spec.resolvedDestinations()
                .forEach((label, to) -> add(label, to, old == null ? null : old.destinations.get(label)));
        if (old != null) {
            old.replaced = true;
            old.close("the endpoint was replaced", destinations.keySet());
        }
    }

    Host host() {
        return host;
    }

    Inputs inputs() {
        return inputs;
    }

    /** Any thread may ask. */
    State state() {
        return state;
    }

    void start() {
        if (state == State.STOPPED && !closed && !draining) {
            inputs.admission().refuseAll(null);
            destinations.values().forEach(Destination::start);
            inputs.startSource(setting.roots());
        }
    }

    /** Fails what is pending, and refuses payloads until it is started again. */
    void stop(String why) {
        if (!draining) {
            inputs.admission()
                    .refuseAll(
                            closed
                                    ? Problem.STOPPED.because(why)
                                    : inputs.admission().stopped());
        }
        destinations.values().forEach(destination -> destination.stop(new Failure(Failure.Cause.STOPPED, why)));
        inputs.abort(Problem.STOPPED.because(why));
    }

    /** Fails what is pending and reconnects. */
    void reset() {
        if (state == State.STOPPED) {
            throw inputs.admission().stopped();
        }
        destinations
                .values()
                .forEach(
                        destination -> destination.reset(new Failure(Failure.Cause.STOPPED, "the endpoint was reset")));
    }

    void flush() {
        queue.flush();
        turn.wake();
    }

    /** Takes no new payloads, and completes when the rest have their outcomes or the time is up. */
    Future<?> drain(Duration limit) {
        draining = true;
        inputs.drain();
        return await(
                () -> inputs.isIdle() && queue.isEmpty(),
                limit,
                Promise.promise().future());
    }

    /** Stops for good, but for the control ports of these destinations. The queue is freed once the fabric has let go of it. */
    void close(String why, Set<String> succeeded) {
        closed = true;
        stop(why);
        waiters.check(NEVER);
        turn.remove();
        destinations.forEach((label, destination) -> {
            if (!succeeded.contains(label)) {
                destination.setup().socket().close();
            }
        });
        Future.all(destinations.values().stream().map(Destination::close).toList())
                .onSuccess(_ -> host.offload(() -> {
                    queue.memory().close();
                    return true;
                }));
    }

    Future<Boolean> await(BooleanSupplier condition, Duration limit, Future<?> gone) {
        turn.wake();
        return closed
                ? Future.succeededFuture(condition.getAsBoolean())
                : waiters.add(condition, host.now() + limit.toNanos(), gone, host);
    }

    /** A payload's outcome; empty if it is still pending when the time is up. */
    Future<Optional<Result>> outcome(String id, Duration limit, Future<?> gone) {
        long number = queue.stats().number(id);
        return await(() -> !queue.isPending(number), limit, gone)
                .map(settled -> settled ? Optional.of(queue.stats().outcome(number)) : Optional.empty());
    }

    @Override
    public int work(long now) {
        int work = inputs.work(now);
        // Nothing can join a held batch while there is no room, so there is no reason to hold it.
        if (draining || queue.memory().hasWaiters()) {
            queue.flush();
        }
        queue.announce();
        work += queue.settle(now);
        waiters.check(now);
        if (work > 0) {
            workedAt = now;
        } else if (now >= trimAt()) {
            queue.memory().trim();
        }
        return work;
    }

    @Override
    public long restUntil(long now) {
        return Math.min(inputs.restUntil(now), Math.min(waiters.restUntil(), trimAt()));
    }

    @Override
    public void crashed(Throwable bug) {
        report(new Fault(toString(), Problem.INTERNAL.code(), "send", "a bug in efatx: " + bug));
        stop("a bug in efatx: " + bug);
    }

    @Override
    public void moved(long now) {
        queue.settle(now);
        turn.wake();
    }

    @Override
    public void report(Fault fault) {
        lastError = fault;
        setting.events().report(fault);
    }

    @Override
    public void stateChanged(Destination changed) {
        Agreement agreement = changed.agreement();
        if (agreement != null) {
            LOG.info(
                    "endpoint {} connected to {} ({} peer) over {}, in packets of {} bytes",
                    name,
                    changed.setup().spec().remote(),
                    agreement.efatx() ? "efatx" : "cdi",
                    agreement.offer().provider(),
                    agreement.packetSize());
        }
        inputs.admission().peerLimits(peerLimits());
        if (state != changed.state()) {
            state = changed.state();
            stateSince = Instant.now();
        }
        turn.wake();
        if (!replaced) {
            setting.events().publish(EventType.ENDPOINTS_STATE, toJson());
        }
    }

    JsonObject toJson() {
        QueueMemory memory = queue.memory();
        return new JsonObject()
                .put("name", name)
                .put("spec", queue.spec().toJson())
                .put("state", state.toString())
                .put("stateSince", stateSince.toString())
                .mergeIn(destinations.values().iterator().next().toJson())
                .put(
                        "queueLevel",
                        memory.hasWaiters() || (!queue.isEmpty() && memory.free() < Heap.MIN_BLOCK)
                                ? "full"
                                : queue.isEmpty() ? "empty" : "intermediate")
                .put("queuedBytes", queue.bytes())
                .put("lastError", lastError == null ? null : lastError.toJson())
                .put("stats", queue.stats().toJson(host));
    }

    @Override
    public String toString() {
        return "endpoints/" + name;
    }

    private void add(String label, DestinationSpec spec, @Nullable Destination old) {
        Cursor cursor = queue.addCursor(
                old != null ? old.setup().cursor().stats() : new Stats(),
                () -> Objects.requireNonNull(destinations.get(label)).wake());
        ControlSocket socket = old != null ? old.setup().socket() : new ControlSocket(host);
        destinations.put(
                label, new Destination(new Setup(name, spec, cursor, socket, host, setting.allowedRemotes()), this));
    }

    /** A payload is refused if it is too large for a peer that must have it. */
    private Map<Integer, Admission.PeerLimit> peerLimits() {
        Map<Integer, Admission.PeerLimit> limits = new HashMap<>();
        Comparator<Admission.PeerLimit> bySize = Comparator.comparingLong(Admission.PeerLimit::bytes);
        for (Destination destination : destinations.values()) {
            Agreement agreement = destination.agreement();
            for (Stream stream : queue.memory().streams()) {
                limits.merge(
                        stream.id,
                        new Admission.PeerLimit(
                                destination.largestPayload(stream), agreement != null && agreement.efatx()),
                        BinaryOperator.minBy(queue.spec().requiresAny() ? bySize.reversed() : bySize));
            }
        }
        return limits;
    }

    private long trimAt() {
        return queue.memory().canTrim() && destinations.values().stream().allMatch(Destination::pinsNothing)
                ? workedAt + TRIM_AFTER_NANOS
                : NEVER;
    }
}
