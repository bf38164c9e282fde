package dev.efatx.tx.path;

import dev.efatx.config.DestinationSpec;
import dev.efatx.core.Problem;
import dev.efatx.fabric.Offer;
import dev.efatx.fabric.Provider;
import dev.efatx.loop.Agreement;
import dev.efatx.loop.Control;
import dev.efatx.wire.Command;
import dev.efatx.wire.Datagram;
import dev.efatx.wire.Extension;
import dev.efatx.wire.Message;
import dev.efatx.wire.Version;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The transmitter's Reset and ProtocolVersion steps, in which the two ends recognise each other and agree. */
final class Handshake {
    private static final long FIRST_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long LAST_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final DestinationSpec spec;
    private final int smallestPacket;
    private final Map<Provider, Offer> offers;
    private final Control control;
    private final ControlSocket socket;
    private final Extension identity;
    private Message.@Nullable Welcome welcome;
    private @Nullable Offer chosen;
    /** Whether it must first find out, by a ping, if an SDK receiver still knows this port. */
    private boolean asking;

    private boolean needsNewPort;
    private int firstPayloadNumber;
    private int latest = -1;
    private long retryNanos = FIRST_RETRY_NANOS;
    private long retryAt;
    private long peerTimeoutNanos = Long.MAX_VALUE;

    Handshake(Setup setup, Map<Provider, Offer> offers, Control control, Extension identity) {
        socket = setup.socket();
        smallestPacket = setup.cursor().spec().smallestPacket();
        asking = socket.mayBeRemembered();
        retryAt = socket.quietUntil();
        spec = setup.spec();
        this.offers = offers;
        this.control = control;
        this.identity = identity;
    }

    boolean wasAnswered() {
        return chosen != null;
    }

    boolean peerIsEfatx() {
        return welcome != null;
    }

    boolean peerIsSdk() {
        return chosen != null && welcome == null;
    }

    boolean needsNewPort() {
        return needsNewPort;
    }

    /** Whether a datagram acknowledges the Reset that nobody has answered yet. */
    boolean isFirstAnswer(Datagram datagram) {
        return chosen == null && datagram.body().equals(new Datagram.Ack(Command.RESET, latest));
    }

    /** The silence after which an efatx receiver gives us up. */
    long peerTimeoutNanos() {
        return peerTimeoutNanos;
    }

    long retryAt() {
        return retryAt;
    }

    /** Sends the current step's command, if it is time to. */
    void work(long now) {
        if (now < retryAt) {
            return;
        }
        if (asking) {
            latest = control.send(new Datagram.Request(Command.PING, true), null);
        } else if (chosen == null) {
            control.speak(Version.UNAGREED);
            latest = control.send(new Datagram.Request(Command.RESET, true), identity);
        } else {
            int timeoutMillis = (int) Math.min(
                    Integer.MAX_VALUE,
                    TimeUnit.NANOSECONDS.toMillis(spec.transport().peerTimeoutNanos(true)));
            latest = control.send(
                    new Datagram.Request(Command.PROTOCOL_VERSION, true),
                    welcome == null
                            ? null
                            : identity.with(new Message.Choice(
                                    chosen.provider(), packetSize(chosen), spec.checksum(), timeoutMillis)));
        }
        retryAt = now + retryNanos;
        retryNanos = Math.min(2 * retryNanos, LAST_RETRY_NANOS);
    }

    /**
     * Takes an answer, and returns the agreement once there is one.
     *
     * @throws dev.efatx.api.EfatxException if there can be none
     */
    @Nullable
    Agreement answer(Datagram datagram, @Nullable Message message, long now) {
        if (asking) {
            recall(datagram, now);
            return null;
        }
        // The SDK starts afresh on each repeated command, so only its answer to the last one holds.
        if (!(datagram.body() instanceof Datagram.Ack ack) || (message == null && ack.number() != latest)) {
            return null;
        }
        if (chosen == null && ack.command() == Command.RESET) {
            welcome = message instanceof Message.Welcome efatx ? efatx : null;
            chosen = welcome != null ? choose(welcome) : chooseForSdk(datagram);
            control.speak(Version.CURRENT);
            retryAt = 0;
            retryNanos = welcome != null ? FIRST_RETRY_NANOS : LAST_RETRY_NANOS;
        } else if (chosen != null && ack.command() == Command.PROTOCOL_VERSION) {
            if (welcome == null) {
                return agreeWithSdk(chosen, datagram.version());
            }
            if (message instanceof Message.Accept terms) {
                return agree(chosen, welcome, terms);
            }
        }
        return null;
    }

    /** An SDK that does not know the port answers in the older layout. A Reset leaves it open what it expects. */
    private void recall(Datagram answer, long now) {
        boolean acknowledged = answer.body().equals(new Datagram.Ack(Command.PING, latest));
        OptionalInt first = acknowledged ? socket.resume(!answer.version().isV1()) : OptionalInt.empty();
        if (first.isPresent()) {
            asking = false;
            firstPayloadNumber = first.getAsInt();
            retryAt = 0;
            retryNanos = FIRST_RETRY_NANOS;
        } else if (acknowledged || answer.is(Command.RESET)) {
            needsNewPort = socket.mayLeave(now);
        }
    }

    private Offer choose(Message.Welcome peer) {
        return offers.values().stream()
                .filter(offer -> peer.providers().contains(offer.provider()))
                .findFirst()
                .orElseThrow(() -> refusal("the receiver has provider " + peer.providers() + " and this endpoint "
                        + offers.keySet() + ": give both the same provider"));
    }

    private Offer chooseForSdk(Datagram ack) {
        if (!ack.version().negotiates()) {
            throw refusal(ack.version().tooOld(false));
        }
        Provider needed = ack.address().isSocket() ? Provider.SOCKETS : Provider.EFA;
        Offer offer = offers.get(needed);
        if (offer == null) {
            throw refusal(
                    "the receiver is a CDI SDK on provider " + needed + ", and this endpoint has " + offers.keySet());
        }
        if (spec.packetSize() != null && spec.packetSize() > offer.cdiPacketSize()) {
            throw refusal("the receiver is a CDI SDK, which takes packets of at most " + offer.cdiPacketSize()
                    + " bytes: lower packetSize, or leave it out");
        }
        return offer;
    }

    private Agreement agreeWithSdk(Offer offer, Version version) {
        if (version.isV1() || (offer.provider().isEfa() && !version.suitsEfa())) {
            throw refusal(version.tooOld(!version.isV1()));
        }
        control.speak(version.agreed());
        return new Agreement(false, offer, packetSize(offer), false, 0, Integer.MAX_VALUE, firstPayloadNumber);
    }

    private Agreement agree(Offer offer, Message.Welcome peer, Message.Accept terms) {
        int packetSize = Math.min(packetSize(offer), terms.packetSize());
        if (packetSize < smallestPacket) {
            throw refusal("the receiver takes packets of only " + packetSize + " bytes");
        }
        peerTimeoutNanos = TimeUnit.MILLISECONDS.toNanos(Math.max(1, terms.peerTimeoutMillis()));
        return new Agreement(true, offer, packetSize, spec.checksum(), terms.token(), peer.maxPayloadSize(), 0);
    }

    private int packetSize(Offer offer) {
        return Math.min(
                offer.maxPacketSize(),
                Objects.requireNonNullElse(
                        spec.packetSize(), welcome != null ? offer.bestPacketSize() : offer.cdiPacketSize()));
    }

    private static RuntimeException refusal(String detail) {
        return Problem.PROVIDER_UNAVAILABLE.because(detail);
    }
}
