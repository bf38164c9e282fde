package dev.efatx.tx.path;

import dev.efatx.config.DestinationSpec;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.events.Fault;
import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.Offer;
import dev.efatx.fabric.Provider;
import dev.efatx.loop.Agent;
import dev.efatx.loop.Agreement;
import dev.efatx.loop.Host;
import dev.efatx.tx.queue.Cursor;
import dev.efatx.tx.queue.Failure;
import dev.efatx.tx.queue.Stream;
import dev.efatx.wire.Message.Reason;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps one destination connected: its state, one connection after another, and the back-off between them. */
public final class Destination implements Agent {
    private static final long FIRST_BACKOFF_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long LAST_BACKOFF_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** An SDK receiver rebuilds its endpoint for each Reset, so it is called so many times more slowly. */
    private static final int SDK_BACKOFF = 4;

    /** Each close that hangs holds a thread and a domain. */
    private static final int MAX_CLOSING = 8;

    /** How long payloads wait for a destination that has been added or changed on air, before it counts as away. */
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** Hears of a destination, on its thread. */
    public interface Observer {
        void stateChanged(Destination destination);

        void report(Destination destination, Fault fault);

        /** Its cursor may have moved, or let go of memory. */
        void moved(long now);
    }

    private final Cursor cursor;
    private final Host.Turn turn;
    private final Observer observer;
    private final Supplier<String> stall = this::stall;
    private Setup setup;
    private @Nullable DestinationSpec changed;
    private long graceEnd = NEVER;
    private State state = State.STOPPED;
    private Instant stateSince = Instant.now();
    private @Nullable Fault lastError;
    private @Nullable String link;
    private @Nullable Connection connection;
    private @Nullable Fault lastLoss;

    private Fault.@Nullable Diagnosis outage;
    private long backoffNanos = FIRST_BACKOFF_NANOS;
    private long connectAt = NEVER;
    private long connectedAt;
    private long reported;
    private boolean lingering;
    private int closing;
    private @Nullable Promise<Void> released;

    public Destination(Setup setup, Observer observer) {
        this.setup = setup;
        this.observer = observer;
        cursor = setup.cursor();
        reported = cursor.next();
        turn = setup.host().add(this);
    }

    /** What this host offers a destination, best first. Blocks, and refuses if there is nothing. */
    public static Map<Provider, Offer> offers(DestinationSpec spec, int queueSize, Fabric fabric) {
        return spec.transport().offers(fabric, offer -> queueSize + pinnedBytes(offer, spec.packetSize()));
    }

    /** The most that a connection pins beside its queue. */
    public static long pinnedBytes(Offer offer, @Nullable Integer packetSize) {
        return Window.pinnedBytes(offer, packetSize);
    }

    public Setup setup() {
        return setup;
    }

    public State state() {
        return state;
    }

    /** What was agreed, while connected. */
    public @Nullable Agreement agreement() {
        return connection != null && state == State.CONNECTED ? connection.agreement() : null;
    }

    /** The largest payload that the peer takes on a stream; no limit is known until it is connected. */
    public long largestPayload(Stream stream) {
        Sender sender = sender();
        return sender == null ? Long.MAX_VALUE : sender.largestPayload(stream);
    }

    /** Whether no device can be reading the queue through a registration that pins it. */
    public boolean pinsNothing() {
        Agreement agreement = agreement();
        return closing == 0
                && (connection == null
                        || (agreement == null
                                ? !connection.wasAnswered()
                                : !agreement.offer().pinsMemory()));
    }

    /** The link that it uses, or last used. */
    public @Nullable String link() {
        Sender sender = connection == null ? null : connection.sender();
        link = sender == null ? link : sender.link();
        return link;
    }

    /** Whether it is the peer that keeps payloads from moving, by being away or slow. */
    public boolean isHeldUp(long now) {
        Sender sender = sender();
        return sender == null || sender.isHeldUp(now);
    }

    public @Nullable Fault lastError() {
        return lastError;
    }

    /** Why it lost its connection, until it has another. The link's counters will soon have forgotten. */
    public Fault.@Nullable Diagnosis outage() {
        return outage;
    }

    /** Puts an error that has been diagnosed in the place of the bare one, unless there is a later. */
    public void amend(Fault fault) {
        if (state != State.CONNECTED && !fault.operation().equals("close")) {
            outage = fault.diagnosis();
        }
        lastError = lastError == null || !fault.time().isBefore(lastError.time()) ? fault : lastError;
    }

    public void wake() {
        turn.wake();
    }

    public void start() {
        connectAt = 0;
        backoffNanos = FIRST_BACKOFF_NANOS;
        enter(State.CONNECTING);
        wake();
    }

    /** Starts beside others that are running. It misses nothing if it connects at once. */
    public void join() {
        start();
        cursor.join();
        graceEnd = setup.host().now() + GRACE_NANOS;
    }

    /** Reconnects with new settings, once the payloads that it has begun have their verdicts. The rest wait. */
    public void change(DestinationSpec next) {
        changed = next.equals(setup.spec()) ? changed == null ? null : next : next;
        wake();
    }

    /** Its settings, or those that it is about to have. */
    public DestinationSpec spec() {
        return changed != null ? changed : setup.spec();
    }

    /** Fails what is pending, and makes no new connection. */
    public void stop(Failure failure) {
        disconnect(Reason.CLOSED, failure.detail(), failure);
        connectAt = NEVER;
        enter(State.STOPPED);
    }

    /** Fails what is pending, and connects afresh. */
    public void reset(Failure failure) {
        disconnect(Reason.CLOSED, failure.detail(), failure);
        countReset();
        start();
    }

    /** Leaves the loop, once stopped. Completes when its channels have all closed, which may be never. */
    public Future<Void> close() {
        turn.remove();
        released = Promise.promise();
        if (closing == 0) {
            released.complete();
        }
        return released.future();
    }

    @Override
    public int work(long now) {
        int work = 0;
        if (now >= graceEnd) {
            graceEnd = NEVER;
            cursor.giveUpJoining(now);
            work++;
        }
        Sender sender = sender();
        if (changed != null && (sender == null || sender.finish())) {
            disconnect(Reason.CLOSED, "the destination was changed", null);
            setup = setup.with(changed);
            changed = null;
            outage = null;
            if (state != State.STOPPED) {
                join();
            }
        }
        if (connection == null) {
            if (now >= connectAt && closing < MAX_CLOSING) {
                connection = new Connection(setup, turn);
            }
        } else if (connection.isUp() && state != State.CONNECTED) {
            cursor.progress(now);
            lastLoss = null;
            outage = null;
            connectedAt = now;
            enter(State.CONNECTED);
            work++;
        } else {
            work = connection.work(now);
            Fault loss = connection.loss(now);
            if (loss != null) {
                // A connection that fails as soon as it is used, on a full disk say, does not earn a quick retry.
                if (connection.isUp() && now - connectedAt > LAST_BACKOFF_NANOS) {
                    backoffNanos = FIRST_BACKOFF_NANOS;
                }
                lose(loss, now);
                work++;
            }
        }
        return work + expire(now, work);
    }

    @Override
    public long restUntil(long now) {
        return Math.min(
                Math.min(graceEnd, cursor.expiresAt()),
                connection != null ? connection.restUntil(now) : closing < MAX_CLOSING ? connectAt : NEVER);
    }

    @Override
    public void crashed(Throwable bug) {
        lose(
                setup.fault(Problem.INTERNAL.code(), "send", "a bug in efatx: " + bug, null, null),
                setup.host().now());
    }

    public JsonObject toJson() {
        return JsonObject.of(
                        "remote",
                        setup.spec().remote().toString(),
                        "device",
                        spec().transport().device(),
                        "state",
                        state.toString(),
                        "stateSince",
                        stateSince.toString())
                .mergeIn(connectionJson())
                .put("lastError", lastError == null ? null : lastError.toJson())
                .put("stats", cursor.stats().toJson(setup.host()));
    }

    /** What is in use, while it is connected. */
    public JsonObject connectionJson() {
        Agreement agreement = agreement();
        Sender sender = sender();
        return new JsonObject()
                .put(
                        "provider",
                        agreement == null ? null : agreement.offer().provider().toString())
                .put("link", sender == null ? null : sender.link())
                .put("peer", agreement == null ? null : agreement.efatx() ? "efatx" : "cdi")
                .put("packetSize", agreement == null ? null : agreement.packetSize());
    }

    @Override
    public String toString() {
        return "endpoints/" + setup.endpoint() + " to " + setup.spec().remote();
    }

    private @Nullable Sender sender() {
        return connection != null && state == State.CONNECTED ? connection.sender() : null;
    }

    private int expire(long now, int work) {
        // Linger does not count, up to and including the turn that ends it.
        Sender sender = sender();
        boolean wasLingering = lingering;
        lingering = sender != null && sender.isLingering();
        if (lingering || wasLingering) {
            cursor.progress(now);
        }

        if (cursor.expire(now, stall)) {
            lose(setup.fault(Failure.Cause.TIMEOUT, "send", stall()), now);
        }
        int moved = (int) (cursor.next() - reported);
        reported = cursor.next();
        if (work + moved > 0) {
            observer.moved(now);
        }
        return moved;
    }

    /** Why payloads are not moving, for one that has timed out. */
    private String stall() {
        String within = " in " + Values.format(cursor.spec().timeout());
        if (state == State.CONNECTED) {
            return "the receiver at " + setup.spec().remote() + " took nothing" + within + ": is its sink stuck?";
        }
        if (lastLoss != null && !lastLoss.code().equals(Connection.NO_ANSWER)) {
            return "no connection" + within + ": " + lastLoss.describe();
        }
        return "no answer from " + setup.spec().remote() + within + ": is a receiver listening on that UDP port?";
    }

    /** Ends the connection. If it was up, all that is pending fails; otherwise payloads go on waiting. */
    private void lose(Fault loss, long now) {
        boolean wasUp = connection != null && connection.isUp();
        int slower = connection != null && connection.peerIsSdk() ? SDK_BACKOFF : 1;
        Failure failure = Failure.of(loss);
        cursor.giveUpJoining(now);
        disconnect(Reason.LOST, failure.cause().toString(), wasUp ? failure : null);
        if (wasUp) {
            countReset();
        }
        connectAt = now + slower * backoffNanos;
        backoffNanos = Math.min(2 * backoffNanos, LAST_BACKOFF_NANOS);
        report(outage != null && loss.code().equals(Connection.NO_ANSWER) ? loss.with(outage) : loss);
        if (closing >= MAX_CLOSING) {
            report(setup.fault(
                    Failure.Cause.FABRIC,
                    "close",
                    closing + " connections to " + setup.spec().remote()
                            + " have not closed, so no new one is made until one does: is the fabric cut?"));
        }
        if (!loss.code().equals(Connection.NO_ANSWER)) {
            enter(State.ERROR);
        }
    }

    private void disconnect(Reason reason, String text, @Nullable Failure failure) {
        link();
        Connection old = connection;
        connection = null;
        graceEnd = NEVER;
        cursor.open(false);
        Runnable release = cursor.disconnect(
                old == null ? 0 : old.delivered(), failure, setup.host().now());
        if (old != null) {
            closing++;
            old.close(reason, text)
                    .onFailure(stuck -> report(setup.fault(
                            Failure.Cause.FABRIC,
                            "close",
                            "the fabric did not close, so its memory is kept: " + Problem.detail(stuck))))
                    .onSuccess(_ -> {
                        release.run();
                        if (--closing == 0 && released != null) {
                            released.tryComplete();
                        }
                        observer.moved(setup.host().now());
                        wake();
                    });
        }
        observer.moved(setup.host().now());
    }

    private void countReset() {
        cursor.stats().resets++;
        cursor.totals().resets++;
    }

    private void report(Fault fault) {
        lastLoss = fault;
        lastError = fault;
        observer.report(this, fault);
    }

    private void enter(State next) {
        if (state != next) {
            state = next;
            stateSince = Instant.now();
            cursor.open(next == State.CONNECTED);
            observer.stateChanged(this);
        }
    }
}
