package dev.efatx.tx;

import dev.efatx.api.Outcome.Status;
import dev.efatx.core.Problem;
import dev.efatx.fabric.Batch;
import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Completions;
import dev.efatx.loop.Agent;
import dev.efatx.loop.Host;
import dev.efatx.loop.Waiter;
import dev.efatx.memory.Region;
import dev.efatx.memory.Registrations;
import dev.efatx.wire.Message;
import dev.efatx.wire.PacketHeader;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The data path of one connection: takes payloads from the backlog, posts their packets, and settles them. */
final class Sender {
    private static final Logger LOG = LoggerFactory.getLogger(Sender.class);

    /** Bounds a turn, and keeps what the checksum has read in the cache until it is sent. */
    private static final int TURN_BYTES = 1 << 20;

    private static final int CLOSING_TRIES = 64;

    /** After this long without a packet, a receiver that has no wait descriptor polls only now and then. */
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final Station station;
    private final Agreement agreement;
    private final Backlog backlog;
    private final Channel channel;
    private final Window window;
    private final Registrations regions;
    private final Packetizer packetizer;
    private final FlushControl flushControl;
    private final Credit credit;
    private final Batch batch;
    private final Completions completions = new Completions();
    private final boolean more;
    private final Status good;
    private @Nullable Waiter waiter;

    /** Incomplete while a worker has the channel. */
    private Future<?> lent = Future.succeededFuture();

    private boolean up;
    private boolean batchIsOpen;
    private int turnBytes;
    private long acknowledged;
    private long succeeded;
    private long peerProgress;
    private long completedAt;
    private long builtAt;

    /** Registers memory in a channel that has its peer. Blocks. */
    Sender(Station station, Agreement agreement, Channel channel, Window window) {
        this.station = station;
        this.agreement = agreement;
        this.channel = channel;
        this.window = window;
        backlog = station.backlog();
        window.register(channel);
        long queue = channel.register(
                        station.memory().mapping().address(), station.memory().capacity(), false)
                .descriptor();
        regions = new Registrations(station.name(), channel);
        packetizer = new Packetizer(station.spec(), agreement, window, regions, queue);
        flushControl = new FlushControl(station.spec().batch(), backlog, packetizer);
        credit = new Credit(station.host().now());
        batch = new Batch(Math.min(station.spec().batch().packets(), window.size()));
        more = Objects.requireNonNullElse(
                station.spec().batch().more(), channel.offer().moreIsSafe());
        good = agreement.efatx() ? Status.DELIVERED : Status.SENT;
        // Some providers connect inside the first send, so that must not happen on the loop.
        packetizer.sendingAt(station.host().epochNanos());
        packetizer.addProbe(batch);
        batch.remove(channel.send(batch));
    }

    /** The loop has the channel now. */
    void attach(Host.Turn turn) {
        waiter = new Waiter(station.host(), turn, channel, false);
    }

    /** The receiver says that it has counted the probes. If they have all been built, payloads may go. */
    boolean start() {
        station.streams().values().forEach(Stream::connected);
        up = !packetizer.hasProbesLeft();
        return up;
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

    /** The payload number that an SDK peer expects next; empty if it may lack part of a payload. */
    OptionalInt nextPayloadNumber() {
        return builtAt == 0 || window.isEmpty() ? packetizer.nextPayloadNumber() : OptionalInt.empty();
    }

    /**
     * Tries an idle data path. EFA has no connection that could break, so only a send shows that the fabric is cut. An SDK
     * peer would take the probe for part of a payload.
     */
    void probe() {
        if (up
                && agreement.efatx()
                && agreement.offer().provider().isEfa()
                && backlog.isEmpty()
                && window.isEmpty()
                && lent.isComplete()) {
            packetizer.addProbe(batch);
            batch.remove(channel.send(batch));
        }
    }

    /** Whether only a datagram from the receiver can move things on. */
    boolean awaitsStatus() {
        return agreement.efatx() && (credit.isWaiting() || (backlog.head() < backlog.cursor() && window.isEmpty()));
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
        credit.update(status.granted(), status.reclaim(), backlog.cursor() < backlog.tail());
        if (moved) {
            backlog.progress(now);
        }
        return moved;
    }

    int work(long now) {
        if (!lent.isComplete()) {
            return 0;
        }
        int work = readCompletions(now) + settle(now);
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
        if (lent.isComplete()
                && Objects.requireNonNull(waiter).turn(now, work)
                && batch.isEmpty()
                && regions.hasFinished()) {
            lend(regions::removeFinished)
                    .onFailure(failure ->
                            LOG.warn("{}: cannot release a region: {}", station.name(), Problem.detail(failure)));
        }
        return work;
    }

    long restUntil(long now) {
        if (!lent.isComplete()) {
            return Agent.NEVER;
        }
        long poll = Objects.requireNonNull(waiter).restUntil(now, !window.isEmpty(), !batch.isEmpty());
        long linger = up && batch.isEmpty() && window.hasRoom() ? flushControl.lingerEnd() : Agent.NEVER;
        long idle = up && agreement.efatx() && backlog.isEmpty() ? credit.idleAt() : Agent.NEVER;
        return Math.min(poll, Math.min(linger, idle));
    }

    /** Whether the oldest payload is waiting only for a flush. */
    boolean isLingering() {
        return window.isEmpty() && backlog.head() == backlog.cursor() && flushControl.lingerEnd() != Agent.NEVER;
    }

    /**
     * The connection is over. Settles the payloads that the receiver took before that, and returns them, to be released
     * once the channel has closed.
     */
    List<Payload> settleLast(long delivered, long now) {
        acknowledged = Math.max(acknowledged, delivered);
        List<Payload> taken = new ArrayList<>();
        while (backlog.head() < backlog.cursor() && succeeded < acknowledged) {
            succeeded += backlog.get(backlog.head()).failure == null ? 1 : 0;
            taken.add(backlog.takeFirst(good, now));
        }
        return taken;
    }

    /** Closes the channel on a worker. If the future fails or never completes, the fabric still has the memory. */
    Future<?> close() {
        return lent.transform(_ -> {
            channel.handOff();
            return station.host().offload(() -> {
                channel.close();
                regions.closed();
                window.close();
                return true;
            });
        });
    }

    private int readCompletions(long now) {
        int count = channel.poll(completions);
        for (int i = 0; i < count; i++) {
            window.complete(completions.slot(i));
        }
        if (count > 0) {
            completedAt = now;
            if (up) {
                backlog.progress(now);
            }
        }
        return count;
    }

    private int settle(long now) {
        int count = 0;
        for (; backlog.head() < backlog.cursor(); count++) {
            Payload payload = backlog.get(backlog.head());
            if (payload.failure == null) {
                if (!window.hasCompleted(payload.lastPacket) || (agreement.efatx() && succeeded >= acknowledged)) {
                    break;
                }
                succeeded++;
            }
            backlog.settleFirst(good, now);
        }
        return count;
    }

    /** Builds the next batch, and returns how many payloads it passed over as failed. */
    private int fill(long now) {
        if (!up) {
            while (packetizer.hasProbesLeft() && !batch.isFull() && window.hasRoom()) {
                packetizer.addProbe(batch);
            }
            return 0;
        }
        if (backlog.cursor() == backlog.tail()) {
            if (agreement.efatx()) {
                credit.rest(now);
            }
            return 0;
        }
        packetizer.sendingAt(station.epochNanos(now));
        int passed = 0;
        while (backlog.cursor() < backlog.tail()
                && !batch.isFull()
                && window.hasRoom()
                && turnBytes < TURN_BYTES
                && flushControl.releases(now)) {
            long position = backlog.cursor();
            Payload payload = backlog.get(position);
            if (!payload.hasBegun() && !mayBegin(payload, now)) {
                if (payload.failure == null) {
                    break;
                }
                backlog.advance();
                passed++;
                continue;
            }
            if (!payload.hasBegun() && position + 1 < backlog.tail() && packetizer.suitsBundle(payload)) {
                bundle(payload, now);
            } else if (packetizer.addPacket(batch, payload)) {
                backlog.advance();
            }
            flushControl.built(position);
            Batch.Entry packet = batch.get(batch.size() - 1);
            turnBytes += packet.headLength + packet.bodyLength;
        }
        if (!batch.isEmpty()) {
            if (now - builtAt > PAUSE_NANOS
                    && agreement.efatx()
                    && agreement.offer().provider().isEfa()) {
                credit.announce();
            }
            builtAt = now;
        }
        return passed;
    }

    private void bundle(Payload first, long now) {
        long end = backlog.cursor() < backlog.flushed() ? backlog.flushed() : backlog.tail();
        packetizer.beginBundle();
        Payload payload = first;
        do {
            packetizer.addToBundle(payload);
            backlog.advance();
            if (backlog.cursor() == end) {
                break;
            }
            payload = backlog.get(backlog.cursor());
            // Registering a region would lend the channel out with this packet still to be posted.
        } while (packetizer.fitsBundle(payload)
                && (payload.region == null || regions.covers(payload.region))
                && mayBegin(payload, now));
        packetizer.endBundle(batch);
    }

    /** Whether a payload can be sent to its end, in which case it is paid for. If it never can, it gets a failure. */
    private boolean mayBegin(Payload payload, long now) {
        if (payload.failure == null) {
            payload.failure = obstacle(payload, now);
        }
        if (payload.failure != null) {
            payload.origin.doomed(payload);
            return false;
        }
        return (payload.region == null || isRegistered(payload, payload.region))
                && (!agreement.efatx() || credit.spend(payload.size, now));
    }

    private @Nullable Failure obstacle(Payload payload, long now) {
        Failure abandoned = payload.origin.abandoned();
        if (abandoned != null) {
            return abandoned;
        }
        if (station.spec().dropLate() && backlog.isPastDeadline(payload, now)) {
            return Failure.LATE;
        }
        long largest = largestPayload(payload.stream);
        Region region = payload.region;
        if (region != null && !agreement.efatx() && regions.covers(region)) {
            // A packet ends where a registration does.
            largest = packetizer.capacity(
                    payload.stream, PacketHeader.CDI_MAX_PACKETS + 1 - regions.pieces(payload.address, payload.size));
        }
        if (payload.size > largest) {
            return new Failure(Cause.TOO_LARGE, Failure.tooLargeForPeer(payload.size, largest, agreement.efatx()));
        }
        if (region != null && !region.reaches(payload.address - region.address() + payload.size)) {
            return new Failure(
                    Cause.FABRIC,
                    "the file of region " + region.name() + " has been shortened, and no longer holds the payload");
        }
        return null;
    }

    private boolean isRegistered(Payload payload, Region region) {
        if (!regions.covers(region) && batch.isEmpty()) {
            lend(() -> regions.add(region)).onFailure(failure -> {
                if (backlog.holds(payload.id)) {
                    payload.failure = new Failure(
                            Cause.FABRIC, "cannot register region " + region.name() + ": " + Problem.detail(failure));
                }
            });
            return false;
        }
        return regions.covers(region);
    }

    /** Hands the channel to a worker for a call that may block, and takes it back. */
    private Future<?> lend(Runnable blocking) {
        channel.handOff();
        lent = station.host().offload(() -> {
            try {
                blocking.run();
                return true;
            } finally {
                channel.handOff();
            }
        });
        return lent.onComplete(_ -> station.wake());
    }

    private int post() {
        int size = batch.size();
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
            station.ledger().packets += posted;
            station.ledger().flushes++;
            if (LOG.isDebugEnabled()) {
                LOG.debug("{}: posted {} of a batch of {}", station.name(), posted, size);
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
            station.ledger().retries++;
        }
        return posted;
    }
}
