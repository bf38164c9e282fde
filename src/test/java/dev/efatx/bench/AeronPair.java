package dev.efatx.bench;

import dev.efatx.testing.Samples;
import java.io.IOException;
import java.time.Duration;

/** An Aeron sender and receiver in two processes, which use no CPU between runs. */
final class AeronPair implements AutoCloseable {
    private final Peer receiver;
    private final Peer sender;

    AeronPair(int mtu) throws IOException {
        int port = Samples.freeUdpPort();
        receiver = start("receive", port, mtu);
        sender = start("send", port, mtu);
    }

    /** Messages a second at the receiver. */
    double throughput(int size, Duration length) {
        receiver.begin(size, length);
        sender.begin(size, length).result();
        return receiver.result();
    }

    @Override
    public void close() throws IOException {
        receiver.close();
        sender.close();
    }

    private static Peer start(String role, int port, int mtu) throws IOException {
        return new Peer(
                "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
                "--add-opens=java.base/java.util.zip=ALL-UNNAMED",
                "-Dagrona.disable.bounds.checks=true",
                AeronPeer.class.getName(),
                role,
                Integer.toString(port),
                Integer.toString(mtu));
    }
}
