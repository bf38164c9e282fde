package dev.efatx.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.function.ObjIntConsumer;

/** Stands between a transmitter and a receiver's data port, and damages what passes near a mark. */
final class TamperingProxy implements AutoCloseable {
    /** The address for the receiver to advertise. The port is the same on both. */
    static final String HOST = "127.0.0.2";

    static final String MARK = "the proxy damages this";

    private final ServerSocket server = new ServerSocket();
    private final ObjIntConsumer<byte[]> damage;

    /** The damage is given the bytes of one read, and where in them the mark begins. */
    TamperingProxy(ObjIntConsumer<byte[]> damage) throws IOException {
        this.damage = damage;
        int port;
        try (ServerSocket any = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = any.getLocalPort();
        }
        server.bind(new InetSocketAddress(HOST, port));
        Thread.ofPlatform().daemon().start(this::accept);
    }

    int port() {
        return server.getLocalPort();
    }

    @Override
    public void close() throws IOException {
        server.close();
    }

    private void accept() {
        while (!server.isClosed()) {
            try {
                Socket transmitter = server.accept();
                Socket receiver = new Socket(InetAddress.getLoopbackAddress(), port());
                Thread.ofPlatform().daemon().start(() -> copy(transmitter, receiver));
                Thread.ofPlatform().daemon().start(() -> copy(receiver, transmitter));
            } catch (IOException e) {
                // The proxy is closed, or the data port is between two connections.
            }
        }
    }

    private void copy(Socket from, Socket to) {
        byte[] buffer = new byte[64 * 1024];
        try (from;
                to) {
            to.setTcpNoDelay(true);
            for (int count = from.getInputStream().read(buffer);
                    count > 0;
                    count = from.getInputStream().read(buffer)) {
                byte[] bytes = Arrays.copyOf(buffer, count);
                int mark = new String(bytes, ISO_8859_1).indexOf(MARK);
                if (mark >= 0) {
                    damage.accept(bytes, mark);
                }
                to.getOutputStream().write(bytes);
            }
        } catch (IOException e) {
            // One end has gone, and the other has now been told.
        }
    }
}
