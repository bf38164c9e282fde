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
final class Receiver implements Agent {
    static final int MAX_TRANSMITTERS = 512;

    /** How long a closing receiver lets its sink write what has arrived. */
    private static final long CLOSE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long TRIM_AFTER_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** What a receiver is made of, besides its host. {@code count} is the number of payloads after which it is done. */
    record Parts(
            String name,
            Offers offers,
            String listenIp,
            Host.ControlPort port,
            @Nullable Sink sink,
            long count,
            List<Cidr> allowedSenders,
            MemoryBudget budget,
            Consumer<Fault> onFault) {}

    private final Host host;
    private final Parts parts;
    private final Store store;
    private final Credits credits;
    private final Figures figures = new Figures();
    private final Map<Address, Session> sessions = new LinkedHashMap<>();
    private final Map<Session, Long> pinned = new HashMap<>();
    private final Host.Turn turn;
    private final Promise<Void> done = Promise.promise();
    private final Promise<Void> closed = Promise.promise();
    private @Nullable Fault lastError;
    private long closeAt = NEVER;
    private long usedAt;
    private long borrowed;
    private boolean shut;

    Receiver(Host host, Parts parts) {
        this.host = host;
        this.parts = parts;
        store = new Store(spec(), parts.sink(), parts.count());
        credits = new Credits(store.heap().capacity());
        turn = host.add(this);
        if (parts.sink() != null) {
            parts.sink().start(arrivals -> host.execute(() -> handedBack(arrivals)));
        }
    }

    /** Binds the port, and only then opens the sink, so that a busy port leaves a file untouched. */
    static Future<Receiver> open(
            Host host,
            String name,
            ReceiverSpec spec,
            int listenPort,
            Sink.@Nullable Opener opener,
            long count,
            List<Cidr> allowedSenders,
            MemoryBudget budget,
            Consumer<Fault> onFault) {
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
                                        onFault))
                                .map(parts -> new Receiver(host, parts))
                                .recover(failure -> port.close().transform(_ -> Future.failedFuture(failure)))))
                .onComplete(opened);
        return ready;
    }

    Host host() {
        return host;
    }

    ReceiverSpec spec() {
        return parts.offers().spec();
    }

    Offers offers() {
        return parts.offers();
    }

    Store store() {
        return store;
    }

    Credits credits() {
        return credits;
    }

    Figures figures() {
        return figures;
    }

    Address address() {
        return new Address(parts.listenIp(), parts.port().port());
    }

    /** Completes when it has written its count of payloads. */
    Future<Void> done() {
        return done.future();
    }

    /** The local address for a transmitter's data endpoint. Blocks. */
    String dataIp(Address transmitter) {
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

    void report(Fault fault) {
        lastError = fault;
        parts.onFault().accept(fault);
    }

    /** Payloads have left the buffer: there may be credit to give, and stalled sessions may go on. */
    void roomFreed() {
        credits.share();
        if (store.isDone()) {
            done.tryComplete();
        }
        if (store.heap().canTrim()) {
            usedAt = host.now();
            turn.wake();
        }
        for (Session session : sessions.values()) {
            if (session.isStalled()) {
                session.wake();
            }
        }
    }

    /** Counts what a session's channel will pin, or refuses. One transmitter's share is the receiver's own. */
    void pin(Session session, long bytes) {
        pinned.put(session, bytes);
        if (!settleBudget()) {
            pinned.remove(session);
            throw Problem.LIMIT.because("no room for another transmitter's " + Values.roundSize(bytes)
                    + ": raise the receiver's limits.queueMemory");
        }
    }

    void ended(Session session) {
        pinned.remove(session);
        settleBudget();
        sessions.remove(session.control().peer(), session);
        turn.wake();
    }

    void receive(Address from, byte[] bytes) {
        Datagram datagram = Datagram.decode(bytes);
        if (datagram == null || shut) {
            figures.datagrams++;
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
            figures.datagrams++;
        }
    }

    @Override
    public int work(long now) {
        if (closeAt != NEVER && !shut && (now >= closeAt || (sessions.isEmpty() && store.sinkIsIdle()))) {
            shut();
        } else if (!shut && now >= usedAt + TRIM_AFTER_NANOS) {
            store.heap().trim();
        }
        return 0;
    }

    @Override
    public long restUntil(long now) {
        return shut ? NEVER : Math.min(closeAt, store.heap().canTrim() ? usedAt + TRIM_AFTER_NANOS : NEVER);
    }

    @Override
    public void crashed(Throwable bug) {
        report(Problem.INTERNAL.code(), "receive", "a bug in efatx: " + bug);
    }

    JsonObject toJson() {
        return new JsonObject()
                .put("name", parts.name())
                .put("spec", spec().toJson())
                .put("listen", address().toString())
                .put(
                        "transmitters",
                        new JsonArray(
                                sessions.values().stream().map(Session::toJson).toList()))
                .put("streams", figures.streamsJson())
                .put("lastError", lastError == null ? null : lastError.toJson())
                .put(
                        "stats",
                        figures.toJson()
                                .put("bufferedBytes", store.heap().used())
                                .put("readers", store.taps().size())
                                .put("missedByReaders", store.taps().missed()));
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
            figures.datagrams++;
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
                    figures.datagrams++;
                    return;
                }
                other.end(null);
            } else if (other.control().peer().equals(from)) {
                other.end(null);
            }
        }
        if (closeAt != NEVER) {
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

    private void handedBack(List<Arrival> arrivals) {
        if (shut) {
            return;
        }
        for (Arrival arrival : arrivals) {
            store.handedBack(arrival);
            arrival.session.delivery().handedBack(arrival);
            arrival.session.wake();
        }
        roomFreed();
        turn.wake();
    }

    private void shut() {
        if (!store.sinkIsIdle()) {
            report("sink", "close", "closed with payloads unwritten, since the sink did not take them in time");
        }
        List.copyOf(sessions.values())
                .forEach(session -> session.end(new Message.Goodbye(Reason.CLOSED, 0, 0, "it has closed")));
        shut = true;
        turn.remove();
        store.taps().end();
        // A write that hangs keeps the buffer, but holds up nobody.
        (parts.sink() == null ? Future.succeededFuture() : parts.sink().close())
                .onComplete(_ -> host.offload(() -> {
                    store.heap().close();
                    return true;
                }));
        parts.port().close().onComplete(closed);
    }
}
