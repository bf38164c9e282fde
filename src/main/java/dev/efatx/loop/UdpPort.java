package dev.efatx.loop;

import dev.efatx.core.Address;
import dev.efatx.core.Problem;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.datagram.DatagramSocket;
import java.util.function.BiConsumer;

/** A control port on a Vert.x datagram socket. */
final class UdpPort implements Host.ControlPort {
    private final DatagramSocket socket;
    private final int port;
    private Future<Void> lastSend = Future.succeededFuture();

    private UdpPort(DatagramSocket socket) {
        this.socket = socket;
        port = socket.localAddress().port();
    }

    static Future<Host.ControlPort> bind(Vertx vertx, Address local, BiConsumer<Address, byte[]> listener) {
        DatagramSocket socket = vertx.createDatagramSocket();
        socket.handler(packet -> listener.accept(
                new Address(packet.sender().hostAddress(), packet.sender().port()),
                packet.data().getBytes()));
        return socket.listen(local.port(), local.host())
                .transform(bound -> bound.succeeded()
                        ? Future.succeededFuture(new UdpPort(socket))
                        : socket.close()
                                .transform(
                                        _ -> Future.failedFuture(Problem.cannotListen("UDP", local, bound.cause()))));
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public void send(Address to, byte[] datagram) {
        lastSend = socket.send(Buffer.buffer(datagram), to.port(), to.host());
    }

    @Override
    public Future<Void> close() {
        return lastSend.transform(_ -> socket.close());
    }
}
