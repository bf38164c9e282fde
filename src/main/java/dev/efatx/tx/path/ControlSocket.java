package dev.efatx.tx.path;

import dev.efatx.core.Address;
import dev.efatx.loop.Control;
import dev.efatx.loop.Host;
import dev.efatx.wire.Extension;
import dev.efatx.wire.Message;
import io.vertx.core.Future;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The UDP port that a receiver is called from, kept from one connection to the next. An SDK receiver has five slots,
 * one for each port that has called, and keeps a silent one for up to 40 s. It also goes on counting a port's payloads
 * across a Reset, and holds back any with another number. So the port is kept unless that count is in doubt.
 */
public final class ControlSocket {
    /** A port that has said Reset and no more loses its slot after 7 s, so this pace never takes more than three. */
    private static final long NEW_PORT_NANOS = TimeUnit.SECONDS.toNanos(4);

    /** A Reset discards packets that the SDK's fabric has confirmed and the SDK has not read yet. */
    private static final long SETTLE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /** What an SDK receiver expects of this port. */
    private enum Count {
        /** Payload 0, whether it knows the port or not. */
        ZERO,
        /** {@link #next} if it still knows the port. */
        KNOWN,
        /** Anything, if it still knows the port. */
        UNKNOWN,
        /** Anything, and since a Reset is unfinished, a ping cannot tell whether it knows the port. */
        LOST
    }

    private record Bound(String localIp, Address peer, Future<Host.ControlPort> port, Future<Control> control) {}

    private final Host host;
    private @Nullable Bound bound;
    private BiConsumer<Address, byte[]> listener = (_, _) -> {};
    private Count count = Count.ZERO;
    private int next;
    private long quietUntil;
    private long mayLeaveAt;

    private final long transmitter;
    private int epoch;

    public ControlSocket(Host host) {
        this.host = host;
        transmitter = host.random();
    }

    /** What tells an efatx receiver that a new connection follows this destination's last. */
    Extension nextIdentity() {
        return new Extension(transmitter, ++epoch, new Message.Hello());
    }

    /** Gives the conversation with a peer, whose datagrams go to the listener until {@link #hangUp}. */
    Future<Control> call(String localIp, Address peer, BiConsumer<Address, byte[]> onDatagram) {
        if (bound == null
                || bound.port().failed()
                || !bound.localIp().equals(localIp)
                || !bound.peer().equals(peer)) {
            close();
            Future<Host.ControlPort> port =
                    host.bind(new Address(localIp, 0), (from, bytes) -> listener.accept(from, bytes));
            bound = new Bound(localIp, peer, port, port.map(open -> new Control(open, localIp, peer)));
        }
        listener = onDatagram;
        return bound.control();
    }

    void hangUp() {
        listener = (_, _) -> {};
    }

    /** A connection to an SDK receiver has ended, with the number of its next payload if that is certain. */
    void sdkExpects(OptionalInt number, long now) {
        next = number.orElse(0);
        count = number.isEmpty() ? Count.UNKNOWN : next == 0 ? Count.ZERO : Count.KNOWN;
        quietUntil = now + SETTLE_NANOS;
    }

    boolean mayBeRemembered() {
        return count != Count.ZERO;
    }

    /** Nothing should be said before this time. */
    long quietUntil() {
        return quietUntil;
    }

    /** The first payload number for a connection that now begins; empty if it needs a new port. */
    OptionalInt resume(boolean remembered) {
        if (count == Count.LOST || (remembered && count == Count.UNKNOWN)) {
            return OptionalInt.empty();
        }
        count = remembered ? Count.LOST : Count.ZERO;
        return OptionalInt.of(remembered ? next : 0);
    }

    boolean mayLeave(long now) {
        return now >= mayLeaveAt;
    }

    /** Has the receiver free this port's slot, and gives the port up. */
    void leave() {
        if (bound != null) {
            bound.control().onSuccess(control -> control.goodbye(null));
        }
        close();
        mayLeaveAt = host.now() + NEW_PORT_NANOS;
    }

    public void close() {
        if (bound != null) {
            bound.port().onSuccess(Host.ControlPort::close);
        }
        hangUp();
        bound = null;
        count = Count.ZERO;
    }
}
