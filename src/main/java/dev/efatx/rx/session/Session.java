package dev.efatx.rx.session;

import dev.efatx.api.EfatxException;
import dev.efatx.core.Address;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.events.Fault;
import dev.efatx.fabric.FabricException;
import dev.efatx.loop.Agent;
import dev.efatx.loop.Agreement;
import dev.efatx.loop.Control;
import dev.efatx.loop.Host;
import dev.efatx.loop.Waiter;
import dev.efatx.memory.Heap;
import dev.efatx.wire.Command;
import dev.efatx.wire.Datagram;
import dev.efatx.wire.Extension;
import dev.efatx.wire.Message;
import dev.efatx.wire.Message.Reason;
import dev.efatx.wire.Version;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One transmitter's connection to a receiver: its handshake, its signs of life, and the reports that it is sent. */
public final class Session implements Agent {
    /** The receiver that a session belongs to. */
    public interface Owner {
        Host host();

        Offers offers();

        Credits credits();

        PacketStats packetStats();

        Outlet outlet(Session session);

        /** The local address for a transmitter's data endpoint. Blocks. */
        String dataIp(Address transmitter);

        /** Counts what a session's channel will pin, or refuses. */
        void pin(Session session, long bytes);

        /** It is over. The future completes when its channel has closed, which may be never. */
        void ended(Session session, Future<?> closed);

        void report(Fault fault);
    }

    /** Where a session's payloads go. It tells the session of each that is {@link #delivered}. */
    public interface Outlet extends Assembler.Outlet {
        /** A turn has brought payloads. */
        void flush();

        /** Whether every whole payload has its verdict. */
        boolean isIdle();

        /** Rises while payloads are being written. */
        long progress();

        /** The session has ended inside a payload. */
        void cutShort();

        /** What is unwritten must stay so. */
        void cancel();
    }

    private static final Logger LOG = LoggerFactory.getLogger(Session.class);
    private static final long HANDSHAKE_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** The least time between unasked reports. They are cumulative, so waiting loses nothing. */
    private static final long REPORT_NANOS = TimeUnit.MICROSECONDS.toNanos(250);

    private record DataPath(
            Agreement agreement, Inbox inbox, Sequencer sequencer, Assembler assembler, Waiter waiter) {}

    private final Owner receiver;
    private final Host host;
    private final Control control;
    private final @Nullable Extension identity;
    private final Host.Turn turn;
    private final Outlet outlet;
    private final int token;
    private final long timeoutNanos;
    private @Nullable Future<Offers.Opened> opening;
    private @Nullable DataPath data;
    private Credits.@Nullable Account account;
    private Message.@Nullable Goodbye ending;
    private int versionCommand;
    private int demandNumber = -1;
    private boolean up;
    private boolean ended;
    private boolean suspected;
    private boolean leftInPeace;
    private long heardAt;
    private long reportedAt;
    private long reported;
    private boolean creditChanged;
    private long delivered;

    public Session(Owner receiver, Control control, @Nullable Extension identity) {
        this.receiver = receiver;
        this.control = control;
        this.identity = identity;
        host = receiver.host();
        outlet = receiver.outlet(this);
        token = (int) host.random() | 1;
        timeoutNanos = receiver.offers().spec().transport().peerTimeoutNanos(identity != null);
        heardAt = host.now();
        turn = host.add(this);
        control.speak(Version.CURRENT);
    }

    public @Nullable Extension identity() {
        return identity;
    }

    public Address address() {
        return control.peer();
    }

    public boolean isEfatx() {
        return identity != null;
    }

    /** Whether it has ever been connected. */
    public boolean wasUp() {
        return up;
    }

    /** Whether its transmitter closed it, and was not lost or reconnecting. */
    public boolean leftInPeace() {
        return leftInPeace;
    }

    public void wake() {
        turn.wake();
    }

    public boolean isStalled() {
        return data != null && data.sequencer().isStalled();
    }

    /** Its next payload has been written. */
    public void delivered(int size) {
        if (delivered++ == reported || ending != null) {
            turn.wake();
        }
        if (account != null && !ended) {
            account.free(Heap.cost(size));
        }
    }

    public void receive(Datagram datagram, @Nullable Message message) {
        heardAt = host.now();
        suspected = false;
        if (!up) {
            LOG.debug(
                    "{}: {} says {} {}",
                    receiver,
                    this,
                    datagram.body(),
                    message == null ? datagram.version() : message);
        }
        if (message instanceof Message.Goodbye goodbye) {
            leftInPeace = goodbye.reason() == Reason.CLOSED;
            LOG.info("{}: {} said goodbye", receiver, this);
            end(null);
        } else if (datagram.is(Command.RESET)) {
            say(
                    new Datagram.Ack(Command.RESET, datagram.number()),
                    receiver.offers().welcome());
        } else if (datagram.is(Command.PROTOCOL_VERSION)) {
            agree(datagram);
        } else if (datagram.is(Command.PING)) {
            answerPing(datagram.number(), message);
        }
    }

    /** Ends it with an error, once the payloads that came whole before that are written and can be acknowledged. */
    public void fail(Reason reason, String code, String detail) {
        if (ending == null && !ended) {
            receiver.report(new Fault(receiver.toString(), code, "receive", "from " + this + ": " + detail));
            finish(reason, detail);
        }
    }

    /** Takes no more packets, and says goodbye when the sink has handed everything back. */
    public void finish(Reason reason, String text) {
        if (ending == null) {
            ending = new Message.Goodbye(reason, token, 0, text);
            turn.wake();
        }
    }

    /** Ends it now, saying why unless the transmitter is the one that left. */
    public void end(Message.@Nullable Goodbye why) {
        if (ended) {
            return;
        }
        ended = true;
        // An SDK transmitter has been told that its payloads were sent; an efatx one will fail them.
        if (isEfatx()) {
            outlet.cancel();
        }
        if (why != null) {
            control.goodbye(
                    identity == null
                            ? null
                            : identity.with(new Message.Goodbye(why.reason(), token, delivered, why.text())));
        }
        turn.remove();

        if (account != null) {
            account.close();
        }
        if (data != null) {
            if (data.assembler().isAssembling()) {
                outlet.cutShort();
            }
            data.assembler().abandon();
        }
        receiver.ended(
                this,
                opening == null
                        ? Future.succeededFuture()
                        : opening.transform(opened -> opened.failed()
                                ? Future.succeededFuture()
                                : opened.result().close(host)));
    }

    @Override
    public int work(long now) {
        if (ending != null) {
            if (outlet.isIdle() || now >= silentAt()) {
                end(ending);
            }
            return 0;
        }
        int work = 0;
        if (data != null) {
            try {
                work = read(data, now);
            } catch (FabricException e) {
                receiver.report(new Fault(
                        receiver.toString(),
                        "fabric",
                        "receive",
                        "a receive from " + this + " failed in " + e.operation(),
                        e.providerText(),
                        e.hint(),
                        Instant.now()));
                finish(Reason.LOST, Problem.detail(e));
            }
        }
        if (now >= reportAt()) {
            report(new Datagram.Ack(Command.PING, demandNumber & 0xffff), now);
        }
        if (now >= silentAt()) {
            giveUp(now);
        }
        return work;
    }

    @Override
    public long restUntil(long now) {
        if (ended || ending != null) {
            return ended ? NEVER : silentAt();
        }
        long poll = data == null || isStalled()
                ? NEVER
                : data.waiter()
                        .restUntil(
                                now,
                                data.sequencer().isExpecting(),
                                data.inbox().isRetrying());
        return Math.min(poll, Math.min(reportAt(), silentAt()));
    }

    @Override
    public void crashed(Throwable bug) {
        fail(Reason.LOST, Problem.INTERNAL.code(), "a bug in efatx: " + bug);
    }

    public JsonObject toJson() {
        return new JsonObject()
                .put("address", toString())
                .put("peer", isEfatx() ? "efatx" : "cdi")
                .put(
                        "provider",
                        data == null
                                ? null
                                : data.agreement().offer().provider().toString())
                .put("packetSize", data == null ? null : data.agreement().packetSize())
                .put("state", up ? "connected" : "connecting")
                .put("payloads", delivered);
    }

    @Override
    public String toString() {
        return control.peer().toString();
    }

    private void agree(Datagram command) {
        versionCommand = command.number();
        if (data != null) {
            acknowledgeVersion(data.agreement());
        }
        if (opening != null) {
            return;
        }
        Agreement agreement;
        try {
            agreement = receiver.offers().agree(command, token);
            receiver.pin(this, Inbox.pinnedBytes(agreement.offer(), agreement.packetSize()));
        } catch (EfatxException e) {
            fail(Reason.REFUSED, "refused", Problem.detail(e));
            return;
        }
        control.speak(command.version().agreed());
        opening = host.offload(() -> receiver.offers().open(host, agreement, receiver.dataIp(control.peer())));
        opening.onFailure(failure -> fail(Reason.REFUSED, "fabric", Problem.detail(failure)))
                .onSuccess(opened -> {
                    if (!ended) {
                        Inbox inbox = opened.inbox();
                        Assembler assembler = new Assembler(outlet, isEfatx(), agreement.checksum());
                        data = new DataPath(
                                agreement,
                                inbox,
                                new Sequencer(inbox, assembler, receiver.packetStats(), isEfatx(), token),
                                assembler,
                                new Waiter(host, turn, inbox.channel(), true));
                        control.announce(opened.address());
                        acknowledgeVersion(agreement);
                        turn.wake();
                    }
                });
    }

    private void acknowledgeVersion(Agreement agreement) {
        int timeoutMillis = (int) Math.min(Integer.MAX_VALUE, TimeUnit.NANOSECONDS.toMillis(timeoutNanos));
        say(
                new Datagram.Ack(Command.PROTOCOL_VERSION, versionCommand),
                new Message.Accept(agreement.packetSize(), token, timeoutMillis));
    }

    private void answerPing(int number, @Nullable Message message) {
        // A ping that has been overtaken says what is no longer so.
        if (account != null
                && message instanceof Message.Demand demand
                && (demandNumber < 0 || (short) (number - demandNumber) > 0)) {
            demandNumber = number;
            account.demand(demand);
            if (demand.busy() && data != null) {
                data.waiter().expect(host.now());
                turn.wake();
            }
        }
        if (up) {
            report(new Datagram.Ack(Command.PING, number), host.now());
        }
    }

    private int read(DataPath path, long now) {
        Sequencer sequencer = path.sequencer();
        long taken = sequencer.taken();

        int work = sequencer.isStalled() ? sequencer.resume() : 0;
        // Not polling is how a full buffer slows a transmitter that has no credits.
        if (!sequencer.isStalled()) {
            work += path.inbox().poll(sequencer);
        }
        path.waiter().turn(now, work);
        if (sequencer.taken() > taken || (sequencer.isStalled() && !isEfatx())) {
            heardAt = now;
            suspected = false;
        }
        if (work > 0) {
            outlet.flush();
        }
        if (!up && sequencer.hasAllProbes()) {
            connect(path.agreement(), now);
        } else if (!sequencer.isStalled() && path.inbox().isExhausted()) {
            fail(
                    Reason.LOST,
                    "connection-lost",
                    "a packet is missing, and there is no room to hold more that follow it");
        }
        return work;
    }

    private void connect(Agreement agreement, long now) {
        up = true;
        if (isEfatx()) {
            account = receiver.credits().open(() -> {
                creditChanged = true;
                turn.wake();
            });
        }
        report(new Datagram.Request(Command.CONNECTED, false), now);
        LOG.info(
                "{}: {} connected ({} peer) over {}",
                receiver,
                this,
                isEfatx() ? "efatx" : "cdi",
                agreement.offer().provider());
    }

    private long reportAt() {
        return account != null && (creditChanged || delivered > reported) ? reportedAt + REPORT_NANOS : NEVER;
    }

    private void report(Datagram.Body body, long now) {
        reportedAt = now;
        reported = delivered;
        creditChanged = false;
        say(
                body,
                account == null || data == null
                        ? null
                        : new Message.Status(
                                token,
                                reported,
                                account.granted(),
                                data.sequencer().taken() + outlet.progress(),
                                account.mustGiveBack(),
                                ending == null && !isStalled()));
    }

    private void say(Datagram.Body body, @Nullable Message message) {
        control.send(body, identity == null || message == null ? null : identity.with(message));
    }

    private long silentAt() {
        return heardAt + (up ? timeoutNanos : Math.max(timeoutNanos, HANDSHAKE_NANOS));
    }

    private void giveUp(long now) {
        // If this process was the one that stood still, the transmitter's pings are waiting in the socket.
        if (!suspected) {
            suspected = true;
            heardAt += now - silentAt() + timeoutNanos / 8;
        } else if (up) {
            fail(
                    Reason.LOST,
                    "connection-lost",
                    "the transmitter has been silent for " + Values.format(Duration.ofNanos(timeoutNanos)));
        } else {
            finish(Reason.LOST, "the handshake was not finished");
        }
    }
}
