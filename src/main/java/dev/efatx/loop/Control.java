package dev.efatx.loop;

import dev.efatx.core.Address;
import dev.efatx.wire.Command;
import dev.efatx.wire.DataAddress;
import dev.efatx.wire.Datagram;
import dev.efatx.wire.Extension;
import dev.efatx.wire.Version;
import org.jspecify.annotations.Nullable;

/** One end's half of a control conversation: numbers and addresses the datagrams that it sends to one peer. */
public final class Control {
    /** A goodbye gets no answer, so it is simply said several times. */
    private static final int GOODBYES = 3;

    private final Host.ControlPort port;
    private final String localIp;
    private final Address peer;
    private Version version = Version.UNAGREED;
    private DataAddress address = DataAddress.NONE;
    private int number;

    public Control(Host.ControlPort port, String localIp, Address peer) {
        this.port = port;
        this.localIp = localIp;
        this.peer = peer;
    }

    public Address peer() {
        return peer;
    }

    /** The version that datagrams carry from now on. */
    public void speak(Version agreed) {
        version = agreed;
    }

    /** The data address that datagrams carry from now on. */
    public void announce(DataAddress data) {
        address = data;
    }

    /** Sends a datagram and returns its number. */
    public int send(Datagram.Body body, @Nullable Extension extension) {
        number = (number + 1) & 0xffff;
        port.send(peer, new Datagram(version, localIp, address, port.port(), number, body, extension).encode());
        return number;
    }

    /** Ends the connection. An SDK peer is told by one plain Reset. */
    public void goodbye(@Nullable Extension extension) {
        for (int i = 0; i < (extension == null ? 1 : GOODBYES); i++) {
            send(new Datagram.Request(Command.RESET, false), extension);
        }
    }
}
