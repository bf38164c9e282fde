package dev.efatx.tx.path;

import dev.efatx.api.EfatxException;
import dev.efatx.core.Address;
import dev.efatx.core.Cidr;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.events.Fault;
import dev.efatx.fabric.FabricException;
import dev.efatx.fabric.Offer;
import dev.efatx.fabric.Provider;
import dev.efatx.loop.Agent;
import dev.efatx.loop.Agreement;
import dev.efatx.loop.Control;
import dev.efatx.loop.Host;
import dev.efatx.tx.queue.Failure;
import dev.efatx.wire.Command;
import dev.efatx.wire.Datagram;
import dev.efatx.wire.Extension;
import dev.efatx.wire.Message;
import io.vertx.core.Future;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt to reach the receiver, and the connection that comes of it. It never
 * recovers: when it has a {@link #loss}, its destination closes it and makes another. */
final class Connection {
    /** Nothing answers on the control port. That is the usual state before a receiver starts. */
    static final String NO_ANSWER = "no-answer";

    /** The control port answers, but packets do not get through. */
    private static final String DATA_PATH = "data-path";

    /** The two ends cannot work together as they are set up. */
    private static final String REFUSED = "refused";

    private static final Logger LOG = LoggerFactory.getLogger(Connection.class);
    private static final long LONGEST_HANDSHAKE_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long PROBE_NANOS = TimeUnit.SECONDS.toNanos(3);

    /** A receiver that ends a connection closes its data path too, and its reason may be a moment behind that. */
    private static final long GOODBYE_GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(30);

    /** How long the right address may still answer, after another has. */
    private static final long STRANGER_GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private record Plan(Host.Route route, Map<Provider, Offer> offers) {}

    private record Dialogue(Plan plan, Control control, Handshake handshake) {}

    private record DataPath(Agreement agreement, Sender sender, Heartbeat heartbeat) {}

    private final Setup setup;
    private final Host host;
    private final Host.Turn turn;
    private final ControlSocket socket;
    private final Extension identity;
    private final String remote;

    private @Nullable Dialogue dialogue;
    private @Nullable DataPath data;
    private @Nullable Future<Sender> opening;
    private @Nullable Address stranger;
    private @Nullable Fault loss;
    private long lossAt = Agent.NEVER;
    private long giveUpAt = Agent.NEVER;
    private long deliveredAtGoodbye;
    private boolean up;
    private boolean closed;

    Connection(Setup setup, Host.Turn turn) {
        this.setup = setup;
        this.turn = turn;
        socket = setup.socket();
        host = setup.host();
        identity = socket.nextIdentity();
        remote = setup.spec().remote().toString();
        call(host.offload(this::plan));
    }

    /** How many payloads an efatx receiver has said that it took. */
    long delivered() {
        return data == null ? 0 : data.sender().delivered(deliveredAtGoodbye);
    }

    boolean peerIsSdk() {
        return dialogue != null && dialogue.handshake().peerIsSdk();
    }

    boolean isUp() {
        return up;
    }

    /** Whether anything has answered on the control port. */
    boolean wasAnswered() {
        return dialogue != null && dialogue.handshake().wasAnswered();
    }

    @Nullable
    Agreement agreement() {
        return data == null ? null : data.agreement();
    }

    @Nullable
    Sender sender() {
        return data == null ? null : data.sender();
    }

    /** Why it is over; null while it is not. */
    @Nullable
    Fault loss(long now) {
        return now >= lossAt ? loss : null;
    }

    int work(long now) {
        if (loss != null || dialogue == null) {
            return 0;
        }
        if (now >= giveUpAt) {
            lose(unanswered());
            return 1;
        }
        if (data == null) {
            if (opening == null) {
                dialogue.handshake().work(now);
            }
            return 0;
        }
        try {
            int work = data.sender().work(now);
            watchOver(dialogue.control(), data, now);
            return work;
        } catch (FabricException e) {
            // A completion that fails is how most providers say that the peer has gone.
            Failure.Cause cause =
                    e.operation().equals("completion") ? Failure.Cause.CONNECTION_LOST : Failure.Cause.FABRIC;
            lose(
                    up
                            ? setup.fault(
                                    cause.toString(),
                                    "send",
                                    "a send on the data path to " + remote + " failed in " + e.operation(),
                                    e.providerText(),
                                    e.hint())
                            : setup.fault(DATA_PATH, "connect", dataPathFails(), e.providerText(), e.hint()));
            lossAt = data.agreement().efatx() ? now + GOODBYE_GRACE_NANOS : now;
            return 1;
        }
    }

    long restUntil(long now) {
        if (loss != null || dialogue == null) {
            return lossAt;
        }
        if (data == null) {
            return Math.min(giveUpAt, opening == null ? dialogue.handshake().retryAt() : Agent.NEVER);
        }
        long control = up || data.agreement().efatx()
                ? data.heartbeat().pingAt(!up || data.sender().awaitsStatus())
                : Agent.NEVER;
        return Math.min(
                Math.min(
                        control,
                        up
                                ? Math.min(
                                        data.heartbeat().lostAt(),
                                        data.heartbeat().stuckAt())
                                : giveUpAt),
                data.sender().restUntil(now));
    }

    /** Tells the peer, and closes. The future completes when the fabric has let go of all memory, which may be never. */
    Future<?> close(Message.Reason reason, String text) {
        closed = true;
        turn.unwatch();
        if (dialogue != null) {
            if (dialogue.handshake().peerIsEfatx()) {
                dialogue.control().goodbye(identity.with(new Message.Goodbye(reason, 0, 0, text)));
            }
        }
        socket.hangUp();
        if (data != null && up && peerIsSdk()) {
            // After a loss, the receiver may or may not have started to count afresh.
            OptionalInt next = data.sender().nextPayloadNumber();
            socket.sdkExpects(loss == null || next.equals(OptionalInt.of(0)) ? next : OptionalInt.empty(), host.now());
        }
        return opening == null
                ? Future.succeededFuture()
                : opening.transform(
                        opened -> opened.succeeded() ? opened.result().close() : Future.succeededFuture());
    }

    private Plan plan() {
        Host.Route route = host.route(setup.spec().remote().host());
        Cidr.checkRemote(setup.allowedRemotes(), route.remote());
        return new Plan(
                route, Destination.offers(setup.spec(), setup.cursor().spec().queueSize(), host.fabric()));
    }

    private void call(Future<Plan> plan) {
        plan.compose(this::bind)
                .onFailure(failure -> lose(connecting(Problem.of(failure).code(), Problem.detail(failure), null)));
    }

    private Future<?> bind(Plan plan) {
        // Planning takes a while, and by now the whole node may have closed.
        if (closed) {
            return Future.succeededFuture();
        }
        Address peer = new Address(
                plan.route().remote().getHostAddress(), setup.spec().remote().port());
        return socket.call(plan.route().local().getHostAddress(), peer, this::receive)
                .onSuccess(control -> {
                    if (closed) {
                        return;
                    }
                    dialogue = new Dialogue(plan, control, new Handshake(setup, plan.offers(), control, identity));
                    giveUpAt = host.now() + handshakeNanos();
                    LOG.debug("{}: epoch {} calls {}", setup.endpoint(), identity.epoch(), peer);
                    turn.wake();
                });
    }

    private void receive(Address from, byte[] bytes) {
        Datagram datagram = Datagram.decode(bytes);
        if (closed || dialogue == null || datagram == null) {
            return;
        }
        // An efatx receiver proves itself, so it may answer from any of its addresses.
        Extension extension = datagram.extension();
        if (extension == null
                ? !from.equals(dialogue.control().peer())
                        || dialogue.handshake().peerIsEfatx()
                : !identity.sameConnection(extension)) {
            // Nothing proves that it is the receiver, and it would choose where the payloads go.
            if (extension == null && stranger == null && dialogue.handshake().isFirstAnswer(datagram)) {
                stranger = from;
                giveUpAt = Math.min(giveUpAt, host.now() + STRANGER_GRACE_NANOS);
                turn.wake();
            }
            return;
        }
        Message message = extension == null ? null : extension.message();
        if (!up) {
            LOG.debug(
                    "{}: {} says {} {}",
                    setup.endpoint(),
                    from,
                    datagram.body(),
                    message == null ? datagram.version() : message);
        }
        turn.wake();
        if (message instanceof Message.Goodbye goodbye) {
            boolean ours = data != null && goodbye.token() == data.agreement().token();
            deliveredAtGoodbye = ours ? goodbye.delivered() : deliveredAtGoodbye;
            // The receiver's own reason says more than a failed send, or than "I do not know you".
            loss = ours ? null : loss;
            String detail = "the receiver at " + remote + " says: " + goodbye.text();
            lose(
                    switch (goodbye.reason()) {
                        case CLOSED, LOST -> lost("send", detail);
                        case REFUSED -> connecting(REFUSED, detail, null);
                        case CHECKSUM -> setup.fault(Failure.Cause.CHECKSUM, "send", detail);
                        case SINK -> setup.fault(Failure.Cause.SINK, "send", detail);
                    });
        } else if (data != null) {
            converse(data, datagram, message, host.now());
        } else if (opening == null && loss == null) {
            shakeHands(dialogue, datagram, message);
        }
    }

    private void shakeHands(Dialogue with, Datagram datagram, @Nullable Message message) {
        Agreement agreement;
        boolean answered = with.handshake().wasAnswered();
        try {
            agreement = with.handshake().answer(datagram, message, host.now());
        } catch (EfatxException e) {
            lose(connecting(REFUSED, "cannot send to " + remote + ": " + e.getMessage(), null));
            return;
        }
        if (with.handshake().needsNewPort()) {
            dialogue = null;
            socket.leave();
            call(Future.succeededFuture(with.plan()));
        }
        if (!answered && with.handshake().wasAnswered()) {
            giveUpAt = host.now() + LONGEST_HANDSHAKE_NANOS;
        }
        if (agreement == null) {
            return;
        }
        // The receiver chooses where packets go. An EFA address is no IP address, and cannot be judged.
        InetAddress dataHost = datagram.address().host();
        if (!agreement.offer().provider().isEfa() && !Cidr.allow(setup.allowedRemotes(), dataHost)) {
            lose(connecting(
                    Problem.FORBIDDEN.code(),
                    "the receiver at " + remote + " has its data path at " + dataHost.getHostAddress(),
                    "that is not in allowedRemotes"));
            return;
        }
        giveUpAt = Agent.NEVER;
        opening = host.offload(
                () -> Sender.open(setup, agreement, with.plan().route().local().getHostAddress(), datagram.address()));
        opening.onFailure(failure -> lose(connecting(
                        DATA_PATH, "cannot open the data path to " + remote + ": " + Problem.detail(failure), null)))
                .onSuccess(sender -> {
                    if (!closed) {
                        long timeout = setup.spec().transport().peerTimeoutNanos(agreement.efatx());
                        sender.attach(turn);
                        data = new DataPath(
                                agreement,
                                sender,
                                new Heartbeat(timeout, with.handshake().peerTimeoutNanos(), host.now()));
                        giveUpAt = host.now() + (agreement.efatx() ? Math.max(PROBE_NANOS, timeout) : PROBE_NANOS);
                        turn.wake();
                    }
                });
    }

    private void converse(DataPath link, Datagram datagram, @Nullable Message message, long now) {
        if (message instanceof Message.Status status
                && status.token() == link.agreement().token()) {
            link.heartbeat().peerReads(status.reading());
            if (!link.sender().hasSent(status.delivered())) {
                lose(lost("send", "the receiver at " + remote + " acknowledged payloads that were never sent"));
            } else if (link.sender().status(status, now)) {
                link.heartbeat().moved(now);
            }
            connected(link);
        } else if (message != null) {
            return;
        } else if (datagram.is(Command.CONNECTED)) {
            connected(link);
        } else if (datagram.is(Command.RESET)) {
            lose(up ? lost("send", "the receiver at " + remote + " reset the connection") : unanswered());
        } else if (datagram.acknowledges(Command.PING) && datagram.version().isV1()) {
            // A restarted SDK answers pings though it has no data path; only the layout gives it away.
            lose(lost("ping", "the receiver at " + remote + " has restarted"));
        }
        link.heartbeat().heard(now);
    }

    private void connected(DataPath link) {
        if (!up && loss == null && link.sender().start()) {
            up = true;
            giveUpAt = Agent.NEVER;
        }
    }

    private void watchOver(Control control, DataPath link, long now) {
        Heartbeat heartbeat = link.heartbeat();
        Sender sender = link.sender();
        boolean efatx = link.agreement().efatx();
        // An EFA device confirms packets for a process that is frozen, and an efatx peer reports often enough.
        if (!efatx || !link.agreement().offer().provider().isEfa()) {
            heartbeat.heard(sender.completedAt());
        }
        heartbeat.completed(sender.completedAt());
        if (up && now >= heartbeat.lostAt()) {
            lose(lost("ping", "the receiver at " + remote + " has been silent for " + heartbeat.timeout()));
        } else if (up && now >= heartbeat.stuckAt()) {
            lose(setup.fault(
                    DATA_PATH,
                    "send",
                    "the control port " + remote + " answers, but the data path has carried nothing for "
                            + heartbeat.timeout(),
                    null,
                    dataPathHint(link)));
        } else if ((up || efatx)
                && (sender.credit().hasNews() || now >= heartbeat.pingAt(!up || sender.awaitsStatus()))) {
            control.send(
                    new Datagram.Request(Command.PING, true),
                    efatx ? identity.with(sender.credit().demand()) : null);
            if (heartbeat.isBeat(now)) {
                sender.probe();
            }
            heartbeat.pinged(now, sender.hasSendsPending());
        }
    }

    private Fault lost(String operation, String detail) {
        return setup.fault(Failure.Cause.CONNECTION_LOST, operation, detail);
    }

    private Fault connecting(String code, String detail, @Nullable String hint) {
        return setup.fault(code, "connect", detail, null, hint);
    }

    private static String dataPathHint(DataPath link) {
        return link.agreement().offer().provider().isEfa()
                ? "check that the security group allows all traffic to and from itself"
                : "check that no firewall blocks the receiver's TCP data port; its dataPorts and advertise settings fix port and address";
    }

    private Fault unanswered() {
        if (data != null) {
            return connecting(DATA_PATH, dataPathFails(), dataPathHint(data));
        }
        if (stranger != null && !wasAnswered()) {
            return connecting(
                    REFUSED,
                    "a call to " + remote + " was answered from " + stranger
                            + ", which cannot be told from another host",
                    "make that the remote, or give the CDI SDK --bind_ip "
                            + setup.spec().remote().host());
        }
        return wasAnswered()
                ? connecting(NO_ANSWER, remote + " answered, but did not finish the handshake", null)
                : connecting(
                        NO_ANSWER,
                        "no answer from " + remote + " in " + Values.format(Duration.ofNanos(handshakeNanos())),
                        "is a receiver listening on that UDP port?");
    }

    private String dataPathFails() {
        return "the control port " + remote + " answers, but its data path does not";
    }

    private long handshakeNanos() {
        return Math.clamp(
                setup.cursor().spec().timeout().toNanos(), TimeUnit.SECONDS.toNanos(1), LONGEST_HANDSHAKE_NANOS);
    }

    private void lose(Fault why) {
        if (loss == null) {
            loss = why;
        }
        lossAt = 0;
        if (!closed) {
            turn.wake();
        }
    }
}
