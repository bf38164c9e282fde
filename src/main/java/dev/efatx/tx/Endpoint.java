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
import dev.efatx.tx.input.Inputs;
import dev.efatx.tx.path.Destination;
import dev.efatx.tx.path.State;
import dev.efatx.tx.queue.Failure;
import dev.efatx.tx.queue.QueueMemory;
import dev.efatx.tx.queue.Result;
import dev.efatx.tx.queue.SendQueue;
import dev.efatx.tx.queue.SendStats;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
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
    record Setting(Host host, Events events, Witness witness, List<Cidr> allowedRemotes) {}

    /** A spec that has been checked, with the adapters chosen for its destinations, and the files that its source may read. */
    record Plan(EndpointSpec spec, Map<String, DestinationSpec> destinations, FileRoots roots) {}

    private final String name;
    private final Setting setting;
    private final Host host;
    private final Host.Turn turn;
    private final SendQueue queue;
    private final Inputs inputs;
    private final Destinations destinations;
    private final Waiters waiters = new Waiters();
    private volatile Plan plan;
    private volatile State state = State.STOPPED;
    private Instant stateSince = Instant.now();
    private final Troubles troubles;
    private boolean draining;
    private boolean closed;
    private boolean replaced;
    private long workedAt;

    /** One that replaces another takes over its stats and its control ports, and closes it. */
    Endpoint(String name, Plan plan, Setting setting, @Nullable Endpoint old) {
        this.name = name;
        this.setting = setting;
        host = setting.host();
        this.plan = plan;
        queue = new SendQueue(plan.spec(), old != null ? old.queue.stats() : new SendStats(host.random()));
        turn = host.add(this);
        inputs = new Inputs(name, queue, host, turn::wake, this::report);
        destinations = new Destinations(name, queue, setting, this);
        troubles = new Troubles(toString(), queue, setting, destinations);
        plan.destinations().forEach((label, to) -> destinations.add(label, to, old == null ? null : old.destinations));
        if (old != null) {
            old.replaced = true;
            old.close("the endpoint was replaced", destinations);
        }
    }

    /** Any thread may ask. */
    Plan plan() {
        return plan;
    }

    /** Takes new settings on air, or refuses and changes nothing. */
    void change(Plan next) {
        boolean running = state != State.STOPPED;
        inputs.change(next.spec(), running ? next.roots() : null);
        plan = next;
        destinations.change(next.destinations(), running);
        destinations.all().forEach(Destination::wake);
        if (follow()) {
            publish(null);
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
            destinations.all().forEach(Destination::start);
            inputs.startSource(plan.roots());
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
        destinations.all().forEach(destination -> destination.stop(new Failure(Failure.Cause.STOPPED, why)));
        inputs.abort(Problem.STOPPED.because(why));
    }

    /** Fails what is pending and reconnects. */
    void reset() {
        if (state == State.STOPPED) {
            throw inputs.admission().stopped();
        }
        destinations
                .all()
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

    /** Stops for good, but for the control ports that successors have. The queue is freed once the fabric has let go of it. */
    void close(String why, @Nullable Destinations successors) {
        closed = true;
        if (state == State.STOPPED) {
            publish(null);
        }
        stop(why);
        waiters.check(NEVER);
        turn.remove();
        destinations
                .close(successors)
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
        troubles.work(now);
        if (work > 0) {
            workedAt = now;
        } else if (now >= trimAt()) {
            queue.memory().trim();
        }
        return work;
    }

    @Override
    public long restUntil(long now) {
        return Math.min(Math.min(inputs.restUntil(now), troubles.restUntil()), Math.min(waiters.restUntil(), trimAt()));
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
    public void report(Destination destination, Fault fault) {
        troubles.report(destination, fault);
    }

    void report(Fault fault) {
        troubles.report(fault);
    }

    @Override
    public void stateChanged(Destination changed) {
        Agreement agreement = changed.agreement();
        if (agreement != null) {
            LOG.info(
                    "endpoint {} connected to {} ({} peer) over {}, in packets of {} bytes",
                    changed.setup().label(),
                    changed.setup().spec().remote(),
                    agreement.efatx() ? "efatx" : "cdi",
                    agreement.offer().provider(),
                    agreement.packetSize());
        }
        follow();
        publish(changed.setup().name());
    }

    JsonObject toJson() {
        QueueMemory memory = queue.memory();
        return new JsonObject()
                .put("name", name)
                .put("spec", queue.spec().toJson())
                .put("state", state.toString())
                .put("stateSince", stateSince.toString())
                .mergeIn(destinations.toJson())
                .put("streams", memory.streamsJson())
                .put(
                        "queueLevel",
                        memory.hasWaiters() || (!queue.isEmpty() && memory.free() < Heap.MIN_BLOCK)
                                ? "full"
                                : queue.isEmpty() ? "empty" : "intermediate")
                .put("queuedBytes", queue.bytes())
                .mergeIn(troubles.toJson(state, host.now()))
                .put("stats", queue.stats().toJson(host));
    }

    @Override
    public String toString() {
        return "endpoints/" + name;
    }

    /** Brings the state and the limits into line with the destinations. Returns whether the state has changed. */
    private boolean follow() {
        inputs.admission().peerLimits(destinations.peerLimits());
        turn.wake();
        State was = state;
        state = destinations.state();
        stateSince = state == was ? stateSince : Instant.now();
        return state != was;
    }

    private void publish(@Nullable String destination) {
        if (!replaced) {
            setting.events()
                    .publish(
                            EventType.ENDPOINTS_STATE,
                            toJson().put("destination", destination).put("deleted", closed));
        }
    }

    private long trimAt() {
        return queue.memory().canTrim() && destinations.pinNothing() ? workedAt + TRIM_AFTER_NANOS : NEVER;
    }
}
