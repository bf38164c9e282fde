package dev.efatx.tx;

import dev.efatx.core.Cidr;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.events.Fault;
import dev.efatx.loop.Agent;
import dev.efatx.loop.Host;
import dev.efatx.wire.Message.Reason;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps an endpoint connected: its state, one connection after another, and the back-off between them. */
final class Connector {
    private static final long FIRST_BACKOFF_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long LAST_BACKOFF_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** An SDK receiver rebuilds its endpoint for each Reset, so it is called so many times more slowly. */
    private static final int SDK_BACKOFF = 4;

    /** Each close that hangs holds a thread and a domain. */
    private static final int MAX_CLOSING = 8;

    private final Station station;
    private final Host.Turn turn;
    private final ControlSocket socket;
    private final List<Cidr> allowedRemotes;
    private final Runnable onState;
    private final Consumer<Fault> onFault;
    private State state = State.STOPPED;
    private Instant stateSince = Instant.now();
    private @Nullable Connection connection;
    private @Nullable Fault lastLoss;
    private long backoffNanos = FIRST_BACKOFF_NANOS;
    private long connectAt = Agent.NEVER;
    private long connectedAt;
    private int closing;
    private @Nullable Promise<Void> released;

    Connector(
            Station station,
            Host.Turn turn,
            ControlSocket socket,
            List<Cidr> allowedRemotes,
            Runnable onState,
            Consumer<Fault> onFault) {
        this.socket = socket;
        this.station = station;
        this.turn = turn;
        this.allowedRemotes = allowedRemotes;
        this.onState = onState;
        this.onFault = onFault;
    }

    ControlSocket socket() {
        return socket;
    }

    State state() {
        return state;
    }

    Instant stateSince() {
        return stateSince;
    }

    /** The data path, while connected. */
    @Nullable
    Sender sender() {
        return connection != null && state == State.CONNECTED ? connection.sender() : null;
    }

    /** What was agreed, while connected. */
    @Nullable
    Agreement agreement() {
        return connection != null && state == State.CONNECTED ? connection.agreement() : null;
    }

    /** Whether no device can be reading the queue through a registration that pins it. */
    boolean pinsNothing() {
        Agreement agreement = agreement();
        return closing == 0
                && (connection == null
                        || (agreement == null
                                ? !connection.wasAnswered()
                                : !agreement.offer().pinsMemory()));
    }

    /** Why payloads are not moving, for one that has timed out. */
    String stall() {
        String remote = station.spec().remote().toString();
        String within = " in " + Values.format(station.spec().timeout());
        if (state == State.CONNECTED) {
            return "the receiver at " + remote + " took nothing" + within + ": is its sink stuck?";
        }
        if (lastLoss != null && !lastLoss.code().equals(Loss.NO_ANSWER)) {
            return "no connection" + within + ": " + lastLoss.describe();
        }
        return "no answer from " + remote + within + ": is a receiver listening on that UDP port?";
    }

    void start() {
        connectAt = 0;
        backoffNanos = FIRST_BACKOFF_NANOS;
        enter(State.CONNECTING);
        turn.wake();
    }

    /** Fails what is pending, and makes no new connection. */
    void stop(Failure failure, long now) {
        disconnect(Reason.CLOSED, failure.detail(), failure, now);
        connectAt = Agent.NEVER;
        enter(State.STOPPED);
    }

    /** Fails what is pending, and connects afresh. */
    void reset(Failure failure, long now) {
        disconnect(Reason.CLOSED, failure.detail(), failure, now);
        station.ledger().resets++;
        start();
    }

    /** Ends the connection. If it was up, all that is pending fails; otherwise payloads go on waiting. */
    void lose(Loss loss, long now) {
        boolean wasUp = connection != null && connection.isUp();
        int slower = connection != null && connection.peerIsSdk() ? SDK_BACKOFF : 1;
        Fault fault = new Fault(
                station.resource(),
                loss.code(),
                loss.operation(),
                loss.detail(),
                loss.providerText(),
                loss.hint(),
                Instant.now());
        lastLoss = fault;
        disconnect(
                Reason.LOST, loss.cause().toString(), wasUp ? new Failure(loss.cause(), fault.describe()) : null, now);
        if (wasUp) {
            station.ledger().resets++;
        }
        connectAt = now + slower * backoffNanos;
        backoffNanos = Math.min(2 * backoffNanos, LAST_BACKOFF_NANOS);
        onFault.accept(fault);
        if (!loss.code().equals(Loss.NO_ANSWER)) {
            enter(State.ERROR);
        }
    }

    /** Completes once a stopped endpoint's channels have all closed. */
    Future<Void> released() {
        released = Promise.promise();
        if (closing == 0) {
            released.complete();
        }
        return released.future();
    }

    int work(long now) {
        if (connection == null) {
            if (now >= connectAt && closing < MAX_CLOSING) {
                connection = new Connection(station, turn, socket, allowedRemotes);
            }
            return 0;
        }
        if (connection.isUp() && state != State.CONNECTED) {
            station.backlog().progress(now);
            lastLoss = null;
            connectedAt = now;
            enter(State.CONNECTED);
            return 1;
        }
        int work = connection.work(now);
        Loss loss = connection.loss(now);
        if (loss != null) {
            // A connection that fails as soon as it is used, on a full disk say, does not earn a quick retry.
            if (connection.isUp() && now - connectedAt > LAST_BACKOFF_NANOS) {
                backoffNanos = FIRST_BACKOFF_NANOS;
            }
            lose(loss, now);
            work++;
        }
        return work;
    }

    long restUntil(long now) {
        return connection != null ? connection.restUntil(now) : closing < MAX_CLOSING ? connectAt : Agent.NEVER;
    }

    private void disconnect(Reason reason, String text, @Nullable Failure failure, long now) {
        Connection old = connection;
        connection = null;
        station.connected(false);
        if (old == null) {
            if (failure != null) {
                station.backlog().failAll(failure, now);
            }
            return;
        }
        closing++;
        old.close(reason, text, failure, now)
                .onFailure(stuck -> onFault.accept(new Fault(
                        station.resource(),
                        Cause.FABRIC.toString(),
                        "close",
                        "the fabric did not close, so its memory is kept: " + Problem.detail(stuck))))
                .onSuccess(_ -> {
                    if (--closing == 0 && released != null) {
                        released.tryComplete();
                    }
                    turn.wake();
                });
    }

    private void enter(State next) {
        if (state != next) {
            state = next;
            stateSince = Instant.now();
            station.connected(next == State.CONNECTED);
            onState.run();
        }
    }
}
