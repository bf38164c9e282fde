package dev.efatx.testing;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Small things that many tests need. */
public final class Samples {
    private static final int BLOCK = 500;
    private static final ServerSocket BLOCK_HOLDER = holdBlock();
    private static int portsGiven;

    private Samples() {}

    /** Bytes that are the same for the same seed, and like no others. */
    public static byte[] bytes(long seed, int size) {
        byte[] bytes = new byte[size];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    public static byte[] joined(List<byte[]> parts) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        parts.forEach(all::writeBytes);
        return all.toByteArray();
    }

    /**
     * A UDP port of loopback that nothing listens on. It is below those that the kernel hands out, in a block that is
     * this JVM's, so no test that runs beside this one takes it or sends to it.
     */
    public static synchronized int freeUdpPort() {
        for (int tries = 0; tries < BLOCK; tries++) {
            int port = BLOCK_HOLDER.getLocalPort() + portsGiven++ % BLOCK;
            try (DatagramSocket unused = new DatagramSocket(port, InetAddress.getLoopbackAddress())) {
                return port;
            } catch (IOException inUse) {
                // The next may be free.
            }
        }
        throw new IllegalStateException("every UDP port of this JVM's block is in use");
    }

    /** A block belongs to whoever listens on its first port with TCP. */
    private static ServerSocket holdBlock() {
        for (int first = 20_000; first < 32_000; first += BLOCK) {
            try {
                return new ServerSocket(first, 1, InetAddress.getLoopbackAddress());
            } catch (IOException taken) {
                // Another test's JVM holds it.
            }
        }
        throw new IllegalStateException("every block of ports is taken");
    }

    public static ConditionFactory eventually() {
        return Awaitility.await()
                .atMost(Program.PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10));
    }
}
