package dev.efatx.interop;

import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.Libfabric;
import dev.efatx.fabric.Provider;
import dev.efatx.memory.Mapping;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.DatagramChannel;
import java.util.Arrays;

/** What both fake SDK peers have: a control port and a data endpoint. They share no codec with the product. */
final class SdkEnd implements AutoCloseable {
    static final int RESET = 1;
    static final int PING = 2;
    static final int CONNECTED = 3;
    static final int ACK = 4;
    static final int VERSION = 5;
    static final int SLOTS = 64;
    static final int PACKET = 8961;

    /** An address with a GID, a queue pair and a key, as on EFA. */
    static final byte[] EFA_ADDRESS =
            Arrays.copyOf(new byte[] {-2, -128, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 0, 0, 1}, 32);

    /** A control datagram that arrived. */
    record Heard(SocketAddress from, ByteBuffer bytes) {
        String version() {
            return bytes.get(0) + "." + bytes.get(1) + "." + bytes.get(2);
        }

        int command() {
            return bytes.getInt(3);
        }

        byte[] address() {
            byte[] address = new byte[32];
            bytes.get(71, address);
            return address;
        }

        int number() {
            return bytes.getChar(tail(bytes.get(0)) + 2);
        }

        boolean acknowledges(int command, int number) {
            int tail = tail(bytes.get(0));
            return command() == ACK && bytes.getInt(tail + 6) == command && bytes.getChar(tail + 10) == number;
        }
    }

    final Mapping memory = new Mapping(SLOTS * PACKET);
    private final DatagramChannel udp;
    private Channel channel;
    private long descriptor;
    private int number;

    SdkEnd() {
        try {
            udp = DatagramChannel.open(StandardProtocolFamily.INET).bind(loopback(0));
            udp.configureBlocking(false);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static InetSocketAddress loopback(int port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }

    int port() {
        return udp.socket().getLocalPort();
    }

    /** The data endpoint; null if none is open. */
    Channel channel() {
        return channel;
    }

    long descriptor() {
        return descriptor;
    }

    void openData(boolean receiving) {
        closeData();
        channel =
                Libfabric.instance().open(new Fabric.Request(Provider.SOCKETS, null, "127.0.0.1", 0, SLOTS, 0, false));
        descriptor =
                channel.register(memory.address(), memory.length(), receiving).descriptor();
    }

    void closeData() {
        if (channel != null) {
            channel.close();
            channel = null;
        }
    }

    /** The next datagram; null if there is none. */
    Heard hear() {
        try {
            ByteBuffer bytes = ByteBuffer.allocate(300).order(ByteOrder.LITTLE_ENDIAN);
            SocketAddress from = udp.receive(bytes);
            return from == null ? null : new Heard(from, bytes.flip());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Sends a command, or the Ack of one that was heard, and gives its number. */
    int say(SocketAddress to, String version, byte[] address, int command, Heard acked) {
        int tail = tail(version.charAt(0) - '0');
        ByteBuffer out = ByteBuffer.allocate(tail + (acked == null ? 7 : 12)).order(ByteOrder.LITTLE_ENDIAN);
        Arrays.stream(version.split("\\.", -1)).forEach(part -> out.put(Byte.parseByte(part)));
        // The SDK leaves whatever was in its memory after the stream name's NUL.
        Arrays.fill(out.array(), 104, tail, (byte) 0xff);
        out.putInt(3, command).put(71, address).putChar(tail, (char) port()).putChar(tail + 2, (char) ++number);
        if (acked != null) {
            out.putInt(tail + 6, acked.command()).putChar(tail + 10, (char) acked.number());
        } else {
            out.put(tail + 6, (byte) (command == CONNECTED ? 0 : 1));
        }
        long sum = 0;
        for (int i = 0; i < out.capacity(); i++) {
            sum += (out.get(i) & 0xffL) * (i % 2 == 0 ? 1 : 256);
        }
        out.putChar(tail + 4, (char) ~((sum - 1) % 0xffff + 1));
        try {
            udp.send(out.clear(), to);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return number;
    }

    @Override
    public void close() {
        closeData();
        memory.close();
        udp.socket().close();
    }

    private static int tail(int version) {
        return version <= 1 ? 245 : 241;
    }
}
