package dev.efatx.rx;

import dev.efatx.config.ReceiverSpec;
import dev.efatx.core.Address;
import dev.efatx.core.Cidr;
import dev.efatx.core.MemoryBudget;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.events.Fault;
import dev.efatx.loop.Agent;
import dev.efatx.loop.Control;
import dev.efatx.loop.Host;
import dev.efatx.memory.Heap;
import dev.efatx.rx.output.Output;
import dev.efatx.rx.output.Outputs;
import dev.efatx.rx.session.Credits;
import dev.efatx.rx.session.Offers;
import dev.efatx.rx.session.PacketStats;
import dev.efatx.rx.session.Session;
import dev.efatx.wire.Command;
import dev.efatx.wire.Datagram;
import dev.efatx.wire.Extension;
import dev.efatx.wire.Message;
import dev.efatx.wire.Message.Reason;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A control port and the transmitters that use it: a plain state machine that its host gives turns. */
final class Receiver implements Agent, Session.Owner, Outputs.Owner {
    static final int MAX_TRANSMITTERS = 512;

    /** How long a closing receiver lets its sink write what has arrived. */
    private static final long CLOSE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long TRIM_AFTER_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** A close that takes this long hangs. Each holds a thread and a transmitter's buffers, so only so many may. */
    private static final long HANG_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final int MAX_HANGING = 8;

    /** What a receiver is made of, besides its host. {@code count} is the number of payloads after which it is done. Until it is {@code ready}, it answers no transmitter. */
    record Parts(
            String name,
            Offers offers,
            String listenIp,
            Host.ControlPort port,
            @Nullable Output output,
            long count,
            List<Cidr> allowedSenders,
            MemoryBudget budget,
            Consumer<Fault> onFault,
            Future<?> ready) {}

    private final Host host;
    private final Parts parts;
    private final Outputs outputs;
    private final Credits credits;
    private final PacketStats packetStats = new PacketStats();
    private final Map<Session, Long> closingSince = new HashMap<>();
    private final Map<Address, Session> sessions = new LinkedHashMap<>();
    private final Map<Session, Long> pinned = new HashMap<>();
    private final Host.Turn turn;
    private final Promise<Void> done = Promise.promise();
    private final Promise<Void> closed = Promise.promise();
    private final Promise<Boolean> firstLeft = Promise.promise();
    private volatile Offers offers;
    private @Nullable Fault lastError;
    private @Nullable Fault sinkError;
    private long closeAt = NEVER;
    private long retryAt = NEVER;
    private long usedAt;

    /** Until then the last error counts against its health. */
    private long recentUntil;

    private long borrowed;
    private boolean shut;

    Receiver(Host host, Parts parts) {
        this.host = host;
        this.parts = parts;
        offers = parts.offers();
        outputs = new Outputs(host, spec(), parts.output(), parts.count(), this);
        credits = new Credits(Heap.cost(spec().bufferSize()));
        turn = host.add(this);
    }

    /** Binds the port, and only then opens the output, so that a busy port leaves a file untouched. */
    static Future<Receiver> open(
            Host host,
            String name,
            ReceiverSpec spec,
            int listenPort,
            Output.@Nullable Opener opener,
            long count,
            List<Cidr> allowedSenders,
            MemoryBudget budget,
            Consumer<Fault> onFault,
            Future<?> admitting) {
        Promise<Receiver> opened = Promise.promise();
        Future<Receiver> ready = opened.future();
        host.offload(() -> Map.entry(
                        host.route(spec.listen().host()).remote().getHostAddress(), Offers.find(spec, host.fabric())))
                .compose(found -> host.bind(new Address(found.getKey(), listenPort), (from, bytes) -> {
                            if (ready.succeeded()) {
                                ready.result().receive(from, bytes);
                            }
                        })
                        .compose(port -> host.offload(() -> new Parts(
                                        name,
                                        found.getValue(),
                                        found.getKey(),
                                        port,
                                        opener == null ? null : opener.open(),
                                        count,
                                        allowedSenders,
                                        budget,
                                        onFault,
                                        admitting))
                                .map(parts -> new Receiver(host, parts))
                                .recover(failure -> port.close().transform(_ -> Future.failedFuture(failure)))))
                .onComplete(opened);
        return ready;
    }

    @Override
    public Host host() {
        return host;
    }

    ReceiverSpec spec() {
        return offers.spec();
    }

    /** Transmitters that are connected keep what they have agreed. */
    void change(Offers next) {
        offers = next;
        outputs.filter(next.spec().stream());
    }

    /** Completes when the first transmitter has left: with true after a goodbye. */
    Future<Boolean> firstLeft() {
        return firstLeft.future();
    }

    @Override
    public void wake() {
        turn.wake();
    }

    @Override
    public void report(String code, String detail) {
        report(code, "receive", detail);
    }

    @Override
    public Offers offers() {
        return offers;
    }

    @Override
    public Credits credits() {
        return credits;
    }

    @Override
    public PacketStats packetStats() {
        return packetStats;
    }

    @Override
    public Session.Outlet outlet(Session session) {
        return new Delivery(this, session, outputs);
    }

    Outputs outputs() {
        return outputs;
    }

    boolean isShut() {
        return shut;
    }

    Address address() {
        return new Address(parts.listenIp(), parts.port().port());
    }

    /** Completes when it has written its count of payloads. */
    Future<Void> done() {
        return done.future();
    }

    @Override
    public String dataIp(Address transmitter) {
        return parts.listenIp().equals("0.0.0.0")
                ? host.route(transmitter.host()).local().getHostAddress()
                : parts.listenIp();
    }

    /** Says goodbye to every transmitter once the sink has caught up, or has had its time. */
    Future<Void> close() {
        closeAt = Math.min(closeAt, host.now() + CLOSE_NANOS);
        sessions.values().forEach(session -> session.finish(Reason.CLOSED, "it has closed"));
        turn.wake();
        return closed.future();
    }

    void report(String code, String operation, String detail) {
        report(new Fault(toString(), code, operation, detail));
    }

    @Override
    public void report(Fault fault) {
        lastError = fault;
        sinkError = fault.code().equals("sink") ? fault : sinkError;
        recentUntil = host.now() + TimeUnit.SECONDS.toNanos(30);
        parts.onFault().accept(fault);
    }

    /** There may be credit to give, and stalled sessions may go on. */
    @Override
    public void roomFreed() {
        credits.share();
        if (outputs.isDone()) {
            done.tryComplete();
        }
        if (outputs.heap().canTrim() || closeAt != NEVER) {
            usedAt = host.now();
            turn.wake();
        }
        for (Session session : sessions.values()) {
            if (session.isStalled()) {
                session.wake();
            }
        }
    }

    void retrySoon() {
        retryAt = Math.min(retryAt, host.now() + RETRY_NANOS);
        turn.wake();
    }

    /** One transmitter's share is the receiver's own. */
    @Override
    public void pin(Session session, long bytes) {
        if (closingSince.values().stream()
                        .filter(since -> host.now() - since > HANG_NANOS)
                        .count()
                >= MAX_HANGING) {
            throw Problem.LIMIT.because(
                    MAX_HANGING + " earlier connections have not closed, so it opens no more until one does");
        }
        pinned.put(session, bytes);
        if (!settleBudget()) {
            pinned.remove(session);
            throw Problem.LIMIT.because("no room for another transmitter's " + Values.roundSize(bytes)
                    + ": raise the receiver's limits.queueMemory");
        }
    }

    @Override
    public void ended(Session session, Future<?> channelClosed) {
        sessions.remove(session.address(), session);
        if (session.wasUp()) {
            firstLeft.tryComplete(session.leftInPeace());
        }
        closingSince.put(session, host.now());
        channelClosed
                .onFailure(stuck -> report(
                        "fabric", "close", "the fabric did not close, so its memory is kept: " + Problem.detail(stuck)))
                .onSuccess(_ -> {
                    closingSince.remove(session);
                    pinned.remove(session);
                    settleBudget();
                });
        turn.wake();
    }

    void receive(Address from, byte[] bytes) {
        Datagram datagram = Datagram.decode(bytes);
        if (datagram == null || shut) {
            packetStats.datagrams++;
            return;
        }
        Extension extension = datagram.extension();
        Message message = extension == null ? null : extension.message();
        Session session = sessions.get(from);
        boolean known = session != null
                && (extension == null ? !session.isEfatx() : extension.sameConnection(session.identity()));
        // An SDK transmitter starts again by a Reset from the same port; an efatx one only ever repeats itself there.
        if (datagram.is(Command.RESET) && !(message instanceof Message.Goodbye) && !(known && extension != null)) {
            greet(from, datagram);
        } else if (session != null && known) {
            session.receive(datagram, message);
        } else if ((datagram.is(Command.PING) || datagram.is(Command.PROTOCOL_VERSION)) && isAllowed(from)) {
            turnAway(from, extension, Reason.LOST, "it does not know this connection, and has probably restarted");
        } else if (!(message instanceof Message.Goodbye)) {
            packetStats.datagrams++;
        }
    }

    @Override
    public int work(long now) {
        if (closeAt != NEVER && !shut && (now >= closeAt || (sessions.isEmpty() && outputs.isEmpty()))) {
            shut();
        } else if (!shut && now >= usedAt + TRIM_AFTER_NANOS) {
            outputs.heap().trim();
        }
        if (!shut) {
            outputs.work(now);
        }
        if (now >= retryAt) {
            retryAt = NEVER;
            roomFreed();
        }
        return 0;
    }

    @Override
    public long restUntil(long now) {
        return shut
                ? NEVER
                : Math.min(
                        Math.min(Math.min(closeAt, retryAt), outputs.restUntil()),
                        outputs.heap().canTrim() ? usedAt + TRIM_AFTER_NANOS : NEVER);
    }

    @Override
    public void crashed(Throwable bug) {
        report(Problem.INTERNAL.code(), "receive", "a bug in efatx: " + bug);
    }

    JsonObject toJson() {
        boolean failing = sinkError != null && outputs.stats().lastFailed();
        Fault recent = host.now() >= recentUntil ? null : failing ? sinkError : lastError;
        return new JsonObject()
                .put("name", parts.name())
                .put("health", recent == null ? "ok" : failing ? "failing" : "degraded")
                .put("healthReason", recent == null ? null : recent.describe())
                .put("spec", spec().toJson())
                .put("listen", address().toString())
                .put(
                        "transmitters",
                        new JsonArray(
                                sessions.values().stream().map(Session::toJson).toList()))
                .put("streams", outputs.stats().streamsJson())
                .put("lastError", lastError == null ? null : lastError.toJson())
                .put("stats", outputs.toJson().mergeIn(packetStats.toJson()));
    }

    @Override
    public String toString() {
        return "receivers/" + parts.name();
    }

    private boolean settleBudget() {
        long needed =
                Math.max(0, pinned.values().stream().mapToLong(Long::longValue).sum() - offers().transmitterBytes());
        boolean fits = parts.budget().borrow(needed - borrowed);
        borrowed = fits ? needed : borrowed;
        return fits;
    }

    private void greet(Address from, Datagram reset) {
        Extension extension = reset.extension();
        if (!isAllowed(from)) {
            packetStats.datagrams++;
            report(Problem.FORBIDDEN.code(), "connect", "ignored " + from + ", which is not in allowedSenders");
            return;
        }
        if (extension == null && !reset.version().negotiates()) {
            report("refused", "connect", "from " + from + ": " + reset.version().tooOld(false));
            return;
        }
        for (Session other : List.copyOf(sessions.values())) {
            Extension its = other.identity();
            if (extension != null && its != null && its.transmitter() == extension.transmitter()) {
                if (extension.epoch() - its.epoch() <= 0) {
                    packetStats.datagrams++;
                    return;
                }
                other.end(null);
            } else if (other.address().equals(from)) {
                other.end(null);
            }
        }
        if (closeAt != NEVER || !parts.ready().isComplete()) {
            return;
        }
        if (sessions.size() >= MAX_TRANSMITTERS) {
            report(
                    Problem.LIMIT.code(),
                    "connect",
                    "turned " + from + " away: a receiver takes " + MAX_TRANSMITTERS + " transmitters");
            turnAway(
                    from,
                    extension,
                    Reason.REFUSED,
                    "it has " + MAX_TRANSMITTERS + " transmitters, which is its limit");
            return;
        }
        Session session = new Session(this, new Control(parts.port(), parts.listenIp(), from), extension);
        sessions.put(from, session);
        session.receive(reset, extension == null ? null : extension.message());
    }

    private boolean isAllowed(Address from) {
        return Cidr.allow(parts.allowedSenders(), InetAddress.ofLiteral(from.host()));
    }

    /** One answer to one datagram, so that a forged source address gains nothing. */
    private void turnAway(Address to, @Nullable Extension extension, Reason reason, String text) {
        new Control(parts.port(), parts.listenIp(), to)
                .send(
                        new Datagram.Request(Command.RESET, false),
                        extension == null ? null : extension.with(new Message.Goodbye(reason, 0, 0, text)));
    }

    private void shut() {
        if (!outputs.isIdle()) {
            report("sink", "close", "closed with payloads unwritten, since the sink did not take them in time");
        }
        List.copyOf(sessions.values())
                .forEach(session -> session.end(new Message.Goodbye(Reason.CLOSED, 0, 0, "it has closed")));
        shut = true;
        turn.remove();
        Future.join(
                        outputs.close()
                                .timeout(CLOSE_NANOS, TimeUnit.NANOSECONDS)
                                .otherwiseEmpty(),
                        parts.port().close())
                .<Void>mapEmpty()
                .onComplete(closed);
    }
}
