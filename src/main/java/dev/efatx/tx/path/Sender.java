package dev.efatx.tx.path;

import dev.efatx.api.Outcome.Status;
import dev.efatx.config.EndpointSpec;
import dev.efatx.core.Problem;
import dev.efatx.fabric.Batch;
import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Completions;
import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.FabricException;
import dev.efatx.loop.Agent;
import dev.efatx.loop.Agreement;
import dev.efatx.loop.Host;
import dev.efatx.loop.Waiter;
import dev.efatx.loop.WallClock;
import dev.efatx.memory.Region;
import dev.efatx.memory.Registrations;
import dev.efatx.tx.queue.Cursor;
import dev.efatx.tx.queue.Failure;
import dev.efatx.tx.queue.Payload;
import dev.efatx.tx.queue.Stream;
import dev.efatx.wire.DataAddress;
import dev.efatx.wire.ExtraData;
import dev.efatx.wire.Message;
import dev.efatx.wire.PacketHeader;
import io.vertx.core.Future;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The data path of one connection: takes payloads from its cursor, posts their packets, and reports what completes. */
final class Sender {
    private static final Logger LOG = LoggerFactory.getLogger(Sender.class);

    /** Bounds a turn, and keeps what the checksum has read in the cache until it is sent. */
    private static final int TURN_BYTES = 1 << 20;

    private static final int CLOSING_TRIES = 64;

    /** Waiting this long for a completion or an acknowledgement is the peer's doing. */
    private static final long HELD_UP_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** After this long without a packet, a receiver that has no wait descriptor polls only now and then. */
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final Setup setup;
    private final Agreement agreement;
    private final Cursor cursor;
    private final Channel channel;
    private final Window window;
    private final Registrations regions;
    private final Packetizer packetizer;
    private final FlushControl flushControl;
    private final Credit credit;
    private final WallClock clock;
    private final Batch batch;
    private final Completions completions = new Completions();
    private @Nullable Waiter waiter;
    private Runnable wake = () -> {};

    /** Incomplete while a worker has the channel. */
    private Future<?> lent = Future.succeededFuture();

    private boolean up;
    private boolean closed;
    private boolean finishing;
    private boolean batchIsOpen;
    private int turnBytes;
    private long whole;
    private long acknowledged;
    private long peerProgress;
    private long completedAt;
    private long builtAt;
    private long waitingSince = Agent.NEVER;
    private long heldUpUntil;

    /** Opens a channel to the peer's data address, and registers memory in it. Blocks. */
    static Sender open(Setup setup, Agreement agreement, String localIp, DataAddress peer) {
        Window window = new Window(Window.slots(agreement), Packetizer.slotBytes(agreement));
        Channel channel = null;
        try {
            channel = setup.host()
                    .fabric()
                    .open(new Fabric.Request(
                            agreement.offer().provider(),
                            setup.spec().transport().device(),
                            localIp,
                            0,
                            window.size(),
                            0,
                            !setup.host().busyPoll()));
            channel.connect(peer.bytes());
            Sender sender = new Sender(setup, agreement, channel, window);
            channel.handOff();
            return sender;
        } catch (RuntimeException e) {
            if (channel != null) {
                channel.close();
            }
            window.close();
            throw e;
        }
    }

    Sender(Setup setup, Agreement agreement, Channel channel, Window window) {
        this.setup = setup;
        this.agreement = agreement;
        this.channel = channel;
        this.window = window;
        cursor = setup.cursor();
        window.register(channel);
        long queue = channel.register(cursor.memory().address(), cursor.memory().length(), false)
                .descriptor();
        regions = new Registrations(setup.label(), channel);
        packetizer = new Packetizer(agreement, window, regions, queue);
        flushControl = new FlushControl(cursor, packetizer);
        credit = new Credit(setup.host().now());
        clock = new WallClock(setup.host());
        batch = new Batch(window.size());
        // Some providers connect inside the first send, so that must not happen on the loop.
        packetizer.sendingAt(setup.host().epochNanos(), cursor.spec());
        packetizer.addProbe(batch);
        batch.remove(channel.send(batch));
    }

    /** The loop has the channel now. */
    void attach(Host.Turn turn) {
        waiter = new Waiter(setup.host(), turn, channel, false);
        wake = turn::wake;
    }

    /** The receiver says that it has counted the probes. If they have all been built, payloads may go. */
    boolean start() {
        up = !packetizer.hasProbesLeft();
        return up;
    }

    /** Begins no further payload. Returns whether all that it has begun have their verdicts. */
    boolean finish() {
        finishing = true;
        return !cursor.hasUnconfirmed() && !cursor.isInPayload();
    }

    Credit credit() {
        return credit;
    }

    String link() {
        return channel.offer().link();
    }

    /** When the peer's fabric last confirmed a packet. */
    long completedAt() {
        return completedAt;
    }

    boolean hasSendsPending() {
        return !window.isEmpty();
    }

    /** Whether a receiver can have taken so many payloads. */
    boolean hasSent(long payloads) {
        return payloads <= whole;
    }

    /** How many payloads the receiver took, if its goodbye gave this count. */
    long delivered(long atGoodbye) {
        return hasSent(atGoodbye) ? Math.max(acknowledged, atGoodbye) : acknowledged;
    }

    /** The payload number that an SDK peer expects next; empty if it may lack part of a payload. */
    OptionalInt nextPayloadNumber() {
        return builtAt == 0 || window.isEmpty() ? packetizer.nextPayloadNumber() : OptionalInt.empty();
    }

    /**
     * Tries an idle data path. EFA has no connection that could break, so only a send shows that the fabric is cut. An SDK peer would take the probe for part of a payload.
     */
    void probe() {
        if (up && isEfatxOnEfa() && cursor.isEmpty() && window.isEmpty() && lent.isComplete()) {
            packetizer.addProbe(batch);
            batch.remove(channel.send(batch));
        }
    }

    /** Whether only a datagram from the receiver can move things on. */
    boolean awaitsStatus() {
        return agreement.efatx() && (credit.isWaiting() || (cursor.hasUnconfirmed() && window.isEmpty()));
    }

    /** Whether the peer has kept it waiting within the last second. */
    boolean isHeldUp(long now) {
        return now < heldUpUntil || credit.isWaiting() || now - waitingSince > HELD_UP_NANOS;
    }

    /** The largest payload that the peer takes on a stream. */
    long largestPayload(Stream stream) {
        return agreement.efatx()
                ? agreement.maxPayloadSize()
                : packetizer.capacity(stream, PacketHeader.CDI_MAX_PACKETS);
    }

    /** Takes an efatx receiver's report, and returns whether anything has moved. */
    boolean status(Message.Status status, long now) {
        boolean moved = status.delivered() > acknowledged || status.progress() > peerProgress;
        acknowledged = Math.max(acknowledged, status.delivered());
        peerProgress = Math.max(peerProgress, status.progress());
        credit.update(status.granted(), status.reclaim(), cursor.hasNext());
        if (moved) {
            cursor.progress(now);
        }
        return moved;
    }

    int work(long now) {
        if (!lent.isComplete()) {
            return 0;
        }
        if (now - waitingSince > HELD_UP_NANOS || credit.isWaiting()) {
            heldUpUntil = now + TimeUnit.SECONDS.toNanos(1);
        }
        int work = complete(now);
        // A poll costs system calls on tcp, so a turn posts as many packets as one poll can complete.
        turnBytes = 0;
        int posted = 0;
        do {
            work += batch.isEmpty() ? fill(now) : 0;
            if (batch.isEmpty()) {
                break;
            }
            posted += post();
        } while (batch.isEmpty() && posted < Completions.CAPACITY);
        work += posted;
        waitingSince = !cursor.hasUnconfirmed() && window.isEmpty()
                ? Agent.NEVER
                : work > 0 ? now : Math.min(waitingSince, now);
        if (lent.isComplete()
                && Objects.requireNonNull(waiter).turn(now, work)
                && batch.isEmpty()
                && regions.hasFinished()) {
            lend(regions::removeFinished)
                    .onFailure(failure ->
                            LOG.warn("{}: cannot release a region: {}", setup.endpoint(), Problem.detail(failure)));
        }
        return work;
    }

    long restUntil(long now) {
        if (!lent.isComplete()) {
            return Agent.NEVER;
        }
        long poll = Objects.requireNonNull(waiter).restUntil(now, !window.isEmpty(), !batch.isEmpty());
        long linger = up && batch.isEmpty() && window.hasRoom() ? flushControl.lingerEnd() : Agent.NEVER;
        long idle = up && agreement.efatx() && cursor.isEmpty() ? credit.idleAt() : Agent.NEVER;
        return Math.min(poll, Math.min(linger, idle));
    }

    /** Whether the oldest payload is waiting only for a flush. */
    boolean isLingering() {
        return window.isEmpty() && !cursor.hasUnconfirmed() && flushControl.lingerEnd() != Agent.NEVER;
    }

    /** Closes the channel on a worker. If the future fails or never completes, the fabric still has the memory. */
    Future<?> close() {
        closed = true;
        return lent.transform(_ -> {
            channel.handOff();
            return setup.host().offload(() -> {
                channel.close();
                regions.closed();
                window.close();
                return true;
            });
        });
    }

    private boolean isEfatxOnEfa() {
        return agreement.efatx() && agreement.offer().provider().isEfa();
    }

    private int complete(long now) {
        int count = channel.poll(completions);
        for (int i = 0; i < count; i++) {
            window.complete(completions.slot(i));
        }
        if (count > 0) {
            completedAt = now;
            if (up) {
                cursor.progress(now);
            }
            cursor.completed(window.oldest());
        }
        return count
                + (agreement.efatx()
                        ? cursor.confirm(acknowledged, Status.DELIVERED, now)
                        : cursor.confirm(whole, Status.SENT, now));
    }

    /** Builds the next batch, and returns how many payloads failed instead. */
    private int fill(long now) {
        int limit = cursor.spec().batch().packets();
        if (!up) {
            while (packetizer.hasProbesLeft() && batch.size() < limit && window.hasRoom()) {
                packetizer.addProbe(batch);
            }
            return 0;
        }
        if (!cursor.hasNext()) {
            if (agreement.efatx()) {
                credit.rest(now);
            }
            return 0;
        }
        packetizer.sendingAt(clock.utcNanos(now), cursor.spec());
        int failed = 0;
        while (cursor.hasNext()
                && batch.size() < limit
                && window.hasRoom()
                && turnBytes < TURN_BYTES
                && flushControl.releases(now)) {
            long position = cursor.next();
            Payload payload = cursor.payload();
            boolean begins = !cursor.isInPayload();
            Failure obstacle = begins ? obstacle(payload, now) : null;
            if (obstacle != null) {
                cursor.skip(obstacle, now);
                failed++;
                continue;
            }
            if (begins && (finishing || !isRegistered(payload) || !isPaidFor(now))) {
                break;
            }
            if (begins && position + 1 < cursor.tail() && packetizer.suitsBundle(payload, size())) {
                bundle(now);
            } else {
                packetize(payload);
            }
            flushControl.built(position);
            Batch.Entry packet = batch.get(batch.size() - 1);
            turnBytes += packet.headLength + packet.bodyLength;
        }
        if (!batch.isEmpty()) {
            if (now - builtAt > PAUSE_NANOS && isEfatxOnEfa()) {
                credit.announce();
            }
            builtAt = now;
        }
        return failed;
    }

    private void packetize(Payload payload) {
        long number = window.next();
        boolean last = packetizer.addPacket(batch, payload, cursor.start(), size());
        cursor.built(number, last);
        whole += last ? 1 : 0;
        Failure damage = payload.damage();
        if (damage != null) {
            // Part of it reads as zeros, and only a reset keeps that from the receiver.
            throw new FabricException("reading a region", damage.detail(), null, FabricException.NO_SLOT);
        }
    }

    private void bundle(long now) {
        long end = cursor.next() < flushControl.flushed() ? flushControl.flushed() : cursor.tail();
        packetizer.beginBundle();
        Payload payload = cursor.payload();
        do {
            packetizer.addToBundle(payload, cursor.start(), size());
            cursor.built(window.next(), true);
            whole++;
            if (cursor.next() >= end) {
                break;
            }
            payload = cursor.payload();
        } while (packetizer.fitsBundle(payload, size()) && obstacle(payload, now) == null && isPaidFor(now));
        packetizer.endBundle(batch);
    }

    /** Of the next payload. */
    private int size() {
        return cursor.size(cursor.next());
    }

    private boolean isPaidFor(long now) {
        return !agreement.efatx() || credit.spend(size(), now);
    }

    /** Why a payload can never be sent to its end; null if it can. */
    private @Nullable Failure obstacle(Payload payload, long now) {
        if (payload.stream.config != null
                && agreement.packetSize() < EndpointSpec.SMALLEST_PACKET + ExtraData.WITH_CONFIG) {
            return new Failure(
                    Failure.Cause.TOO_LARGE,
                    "a stream's configuration does not fit a packet of " + agreement.packetSize()
                            + " bytes: raise packetSize to " + (EndpointSpec.SMALLEST_PACKET + ExtraData.WITH_CONFIG));
        }
        long largest = largestPayload(payload.stream);
        if (payload.slice != null && !agreement.efatx() && regions.covers(payload.slice.region())) {
            // A packet ends where a registration does.
            largest = packetizer.capacity(
                    payload.stream, PacketHeader.CDI_MAX_PACKETS + 1 - regions.pieces(payload.address, payload.size));
        }
        return size() > largest ? Failure.tooLarge(size(), largest, agreement.efatx()) : cursor.obstacle(now);
    }

    private boolean isRegistered(Payload payload) {
        Region region = payload.slice == null ? null : payload.slice.region();
        if (region == null || regions.covers(region)) {
            return true;
        }
        if (batch.isEmpty()) {
            long position = cursor.next();
            lend(() -> regions.add(region)).onFailure(failure -> {
                if (!closed && cursor.next() == position) {
                    cursor.skip(
                            new Failure(
                                    Failure.Cause.FABRIC,
                                    "cannot register region " + region.name() + ": " + Problem.detail(failure)),
                            setup.host().now());
                }
            });
        }
        return false;
    }

    /** Hands the channel to a worker for a call that may block, and takes it back. */
    private Future<?> lend(Runnable blocking) {
        channel.handOff();
        lent = setup.host().offload(() -> {
            try {
                blocking.run();
                return true;
            } finally {
                channel.handOff();
            }
        });
        return lent.onComplete(_ -> wake.run());
    }

    private int post() {
        int size = batch.size();
        boolean more = Objects.requireNonNullElse(
                cursor.spec().batch().more(), channel.offer().moreIsSafe());
        for (int i = 0; i < size; i++) {
            batch.get(i).more = more && !batchIsOpen && i < size - 1;
        }
        int posted = send();
        // A provider may hold flagged packets until one without the flag comes, so a refusal must not end the batch.
        for (int tries = 0; batchIsOpen && tries < CLOSING_TRIES; tries++) {
            for (int i = 0; i < batch.size(); i++) {
                batch.get(i).more = false;
            }
            posted += send();
        }
        if (up && posted > 0) {
            cursor.stats().flushed(posted);
            cursor.totals().flushed(posted);
            if (LOG.isDebugEnabled()) {
                LOG.debug("{}: posted {} of a batch of {}", setup.endpoint(), posted, size);
            }
        }
        return posted;
    }

    private int send() {
        int posted = channel.send(batch);
        if (posted > 0) {
            batchIsOpen = batch.get(posted - 1).more;
        }
        batch.remove(posted);
        if (up && !batch.isEmpty()) {
            cursor.stats().retries++;
            cursor.totals().retries++;
        }
        return posted;
    }
}
