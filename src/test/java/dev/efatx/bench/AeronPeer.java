package dev.efatx.bench;

import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.logbuffer.FrameDescriptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.agrona.concurrent.AgentInvoker;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * One end of an Aeron stream over UDP on loopback: {@code send|receive PORT MTU}. One thread runs both the client and
 * its media driver, so each end has one core. It is a {@link Peer}. Like efatx's, the receiver copies nothing.
 */
public final class AeronPeer {

    private static long received;

    private AeronPeer() {}

    public static void main(String[] arguments) throws IOException {
        int socketBuffer = Math.min(
                16 << 20,
                Integer.parseInt(Files.readAllLines(Path.of("/proc/sys/net/core/rmem_max"))
                        .getFirst()));
        MediaDriver.Context settings = new MediaDriver.Context()
                .aeronDirectoryName(
                        "/dev/shm/efatx-bench-aeron-" + ProcessHandle.current().pid())
                .dirDeleteOnStart(true)
                .dirDeleteOnShutdown(true)
                .threadingMode(ThreadingMode.INVOKER)
                .mtuLength(Integer.parseInt(arguments[2]))
                .publicationTermBufferLength(64 << 20)
                .termBufferSparseFile(false)
                .socketRcvbufLength(socketBuffer)
                .socketSndbufLength(socketBuffer)
                .initialWindowLength(socketBuffer)
                .clientLivenessTimeoutNs(600_000_000_000L)
                .publicationUnblockTimeoutNs(1_200_000_000_000L)
                .imageLivenessTimeoutNs(600_000_000_000L)
                .publicationConnectionTimeoutNs(600_000_000_000L);
        String channel = "aeron:udp?endpoint=127.0.0.1:" + arguments[1] + "|interface=127.0.0.1";
        try (MediaDriver driver = MediaDriver.launch(settings);
                Aeron aeron = Aeron.connect(new Aeron.Context()
                        .aeronDirectoryName(driver.aeronDirectoryName())
                        .useConductorAgentInvoker(true)
                        .driverAgentInvoker(driver.sharedAgentInvoker())
                        .driverTimeoutMs(600_000))) {
            ExclusivePublication publication =
                    arguments[0].equals("send") ? aeron.addExclusivePublication(channel, 1) : null;
            Subscription subscription = publication == null ? aeron.addSubscription(channel, 1) : null;
            Peer.serve((size, length) -> run(
                    driver.sharedAgentInvoker(),
                    aeron.conductorAgentInvoker(),
                    publication,
                    subscription,
                    size,
                    length.toNanos()));
        }
    }

    private static double run(
            AgentInvoker driver,
            AgentInvoker client,
            ExclusivePublication publication,
            Subscription subscription,
            int size,
            long nanos) {
        UnsafeBuffer message = new UnsafeBuffer(ByteBuffer.allocateDirect(size));
        FragmentHandler count =
                (_, _, _, header) -> received += (header.flags() & FrameDescriptor.END_FRAG_FLAG) != 0 ? 1 : 0;
        long from = System.nanoTime() + Peer.WARM_UP.toNanos();
        long before = -1;
        for (long now = System.nanoTime(); now < from + nanos; now = System.nanoTime()) {
            before = before < 0 && now >= from ? received : before;
            if (publication != null) {
                for (int bytes = 0; bytes < 256 * 1024 && publication.offer(message) > 0; ) {
                    bytes += size;
                }
            } else if (subscription.imageCount() > 0) {
                Image image = subscription.imageAtIndex(0);
                image.poll(count, 8192);
            }
            driver.invoke();
            client.invoke();
        }
        return (received - before) * 1e9 / nanos;
    }
}
