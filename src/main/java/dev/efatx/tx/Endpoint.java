package dev.efatx.tx;

import dev.efatx.api.EfatxException;
import dev.efatx.api.Outcome.Status;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.SourceSpec;
import dev.efatx.core.Cidr;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.events.Fault;
import dev.efatx.loop.Agent;
import dev.efatx.loop.Host;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A transmit endpoint: a plain state machine that its host gives turns. It starts out stopped. */
final class Endpoint implements Agent {
    /** How long a queue stays empty before its memory goes back to the system. */
    private static final long TRIM_AFTER_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** Hears of an endpoint, on its thread. */
    interface Observer {
        void stateChanged(Endpoint endpoint);

        void fault(Fault fault);
    }

    private final Station station;
    private final Backlog backlog;
    private final Observer observer;
    private final Host.Turn turn;
    private final Connector connector;
    private final List<Producer> producers = new ArrayList<>();
    private final Watches watches = new Watches();
    private @Nullable Fault lastError;
    private boolean draining;
    private boolean closed;
    private boolean lingering;
    private long workedAt;

    Endpoint(
            String name,
            EndpointSpec spec,
            Host host,
            Ledger ledger,
            ControlSocket socket,
            List<Cidr> allowedRemotes,
            Observer observer) {
        this.observer = observer;
        station = new Station(name, spec, host, ledger, this::wake);
        backlog = station.backlog();
        turn = host.add(this);
        connector =
                new Connector(station, turn, socket, allowedRemotes, () -> observer.stateChanged(this), this::report);
    }

    Station station() {
        return station;
    }

    State state() {
        return connector.state();
    }

    Connector connector() {
        return connector;
    }

    void start() {
        if (state() != State.STOPPED || closed || draining) {
            return;
        }
        connector.start();
        SourceSpec source = station.spec().source();
        if (source != null && source.pattern() != null) {
            source.streamsFed(station.spec().streams()).forEach(stream -> add(new Source(station, source, stream)));
        }
    }

    /** Fails what is pending, and refuses payloads until it is started again. */
    void stop(String why) {
        connector.stop(new Failure(Cause.STOPPED, why), now());
        producers.forEach(producer -> producer.abort(Problem.STOPPED.because(why)));
        producers.removeIf(Producer::isFinished);
        wake();
    }

    /** Fails what is pending and reconnects. */
    void reset() {
        if (state() == State.STOPPED) {
            throw stopped();
        }
        connector.reset(new Failure(Cause.STOPPED, "the endpoint was reset"), now());
    }

    void flush() {
        backlog.flush();
        wake();
    }

    /** Takes no new payloads, and completes when the rest have their outcomes or the time is up. */
    Future<?> drain(Duration limit) {
        draining = true;
        producers.forEach(Producer::drain);
        producers.removeIf(Producer::isFinished);
        return await(() -> producers.isEmpty() && backlog.isEmpty(), limit);
    }

    /** Stops for good. The queue is freed once the fabric has let go of it, and that is when the future completes. */
    Future<Void> close(String why) {
        stop(why);
        closed = true;
        watches.endAll();
        turn.remove();
        return connector
                .released()
                .compose(_ -> station.host().offload(() -> {
                    station.memory().close();
                    return true;
                }))
                .mapEmpty();
    }

    /** Adds a producer; one that comes at the wrong time is told why. */
    void add(Producer producer) {
        if (draining || state() == State.STOPPED) {
            producer.abort(draining ? Inlet.draining() : stopped());
        }
        if (!producer.isFinished()) {
            producers.add(producer);
            wake();
        }
    }

    /** Completes with true once the condition holds, or with false when the time is up. */
    Future<Boolean> await(BooleanSupplier condition, Duration limit) {
        wake();
        return closed
                ? Future.succeededFuture(condition.getAsBoolean())
                : watches.add(condition, now() + limit.toNanos());
    }

    void report(Fault fault) {
        lastError = fault;
        observer.fault(fault);
    }

    void wake() {
        turn.wake();
    }

    @Override
    public int work(long now) {
        int work = 0;
        for (int i = 0; i < producers.size(); i++) {
            work += producers.get(i).work(now);
            if (producers.get(i).isFinished()) {
                producers.remove(i--);
            }
        }
        // Nothing can join a held batch while there is no room, so there is no reason to hold it.
        if (draining || station.memory().hasWaiters()) {
            backlog.flush();
        }
        work += connector.work(now) + expire(now);
        watches.check(now);
        if (work > 0) {
            workedAt = now;
        } else if (now >= trimAt()) {
            station.memory().trim();
        }
        return work;
    }

    @Override
    public long restUntil(long now) {
        long until = Math.min(connector.restUntil(now), Math.min(watches.nextDeadline(), trimAt()));
        for (int i = 0; i < producers.size(); i++) {
            until = Math.min(until, producers.get(i).restUntil(now));
        }
        if (!backlog.isEmpty()) {
            until = Math.min(until, backlog.timeoutAt(backlog.get(backlog.head()).acceptedAt));
        }
        return station.spec().dropLate() ? Math.min(until, backlog.nextDeadline()) : until;
    }

    @Override
    public void crashed(Throwable bug) {
        EfatxException why = Problem.INTERNAL.because("a bug in efatx: " + bug);
        report(new Fault(station.resource(), why.code(), "send", Problem.detail(why)));
        stop(Problem.detail(why));
    }

    JsonObject toJson() {
        Agreement agreement = connector.agreement();
        Sender sender = connector.sender();
        return new JsonObject()
                .put("name", station.name())
                .put("spec", station.spec().toJson())
                .put("state", state().toString())
                .put("stateSince", connector.stateSince().toString())
                .put(
                        "provider",
                        agreement == null ? null : agreement.offer().provider().toString())
                .put("link", sender == null ? null : sender.link())
                .put("peer", agreement == null ? null : agreement.efatx() ? "efatx" : "cdi")
                .put("packetSize", agreement == null ? null : agreement.packetSize())
                .put(
                        "queueLevel",
                        station.memory().isFull()
                                        && (!backlog.isEmpty()
                                                || station.memory().hasWaiters())
                                ? "full"
                                : backlog.isEmpty() ? "empty" : "intermediate")
                .put("queuedBytes", backlog.bytes())
                .put("lastError", lastError == null ? null : lastError.toJson())
                .put("stats", station.ledger().toJson());
    }

    @Override
    public String toString() {
        return station.resource();
    }

    private EfatxException stopped() {
        return Problem.STOPPED.because(
                closed
                        ? "the endpoint was replaced or deleted"
                        : "endpoint " + Values.quote(station.name()) + " is stopped: start it first");
    }

    /** Fails payloads that have waited too long. One that has begun cannot fail alone: it would leave a hole. */
    private int expire(long now) {
        int work = 0;
        while (station.spec().dropLate() && now >= backlog.nextDeadline()) {
            Payload payload = backlog.get(backlog.cursor());
            payload.failure = payload.failure == null ? Failure.LATE : payload.failure;
            payload.origin.doomed(payload);
            backlog.advance();
            work++;
        }
        Sender sender = connector.sender();
        // Linger does not count, up to and including the turn that ends it.
        boolean wasLingering = lingering;
        lingering = sender != null && sender.isLingering();
        if (lingering || wasLingering) {
            backlog.progress(now);
        }
        while (!backlog.isEmpty()) {
            Payload first = backlog.get(backlog.head());
            if (first.failure == null && !first.hasBegun()) {
                first.failure = first.origin.abandoned();
            }
            if (first.failure == null) {
                if (now < backlog.timeoutAt(first.acceptedAt)) {
                    break;
                }
                if (first.hasBegun()) {
                    connector.lose(Loss.of(Cause.TIMEOUT, "send", connector.stall()), now);
                    return work + 1;
                }
                first.failure = new Failure(Cause.TIMEOUT, connector.stall());
            }
            backlog.settleFirst(Status.FAILED, now);
            work++;
        }
        return work;
    }

    private long trimAt() {
        return station.memory().canTrim() && connector.pinsNothing() ? workedAt + TRIM_AFTER_NANOS : NEVER;
    }

    private long now() {
        return station.host().now();
    }
}
