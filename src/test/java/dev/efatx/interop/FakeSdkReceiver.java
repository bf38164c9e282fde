package dev.efatx.interop;

import static dev.efatx.interop.SdkEnd.PACKET;
import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.fabric.Batch;
import dev.efatx.fabric.Completions;
import dev.efatx.fabric.FabricException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;

/**
 * Behaves as the SDK's receiver does on its sockets adapter, and keeps what it is sent. It is as unforgiving: a probe
 * too many, a skipped payload number or a packet too large fails the test that reads its payloads.
 */
public final class FakeSdkReceiver implements AutoCloseable {
    /** A payload as it was on the wire. A raw one's stream is -1; {@code config} is null if none came with it. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared with equals.
    public record Received(
            int number,
            int stream,
            String config,
            long timestamp,
            long userData,
            long latencyLimitMicros,
            int packets,
            byte[] body) {}

    private final SdkEnd end = new SdkEnd();
    private final String version;
    private final boolean onEfa;
    private final Batch free = new Batch(SdkEnd.SLOTS);
    private final Completions completions = new Completions();
    private final List<SdkEnd.Heard> heard = new CopyOnWriteArrayList<>();
    private final List<Received> payloads = Collections.synchronizedList(new ArrayList<>());
    private final Thread thread;
    private volatile boolean closed;
    private volatile boolean restarting;
    private volatile boolean frozen;
    private volatile Throwable fault;
    private SocketAddress peer;
    private int probes;
    private int payloadNumber;
    private int sequence;
    private ByteBuffer first;
    private ByteBuffer body;

    public FakeSdkReceiver() {
        this("2.3.5", false);
    }

    FakeSdkReceiver(String version, boolean onEfa) {
        this.version = version;
        this.onEfa = onEfa;
        thread = Thread.ofPlatform().daemon().start(this::run);
    }

    public int port() {
        return end.port();
    }

    /** All that has come, once there are at least so many. */
    public List<Received> await(int count) {
        eventually().until(() -> payloads.size() >= count || fault != null);
        assertThat(fault).doesNotThrowAnyException();
        return List.copyOf(payloads);
    }

    /** Stops or resumes reading packets. Pings are answered all the same. */
    public void freeze(boolean now) {
        frozen = now;
    }

    /** Forgets the transmitter and its payloads, as a new process on the same port would. */
    public void restart() {
        restarting = true;
        eventually().until(() -> !restarting);
    }

    List<SdkEnd.Heard> heard() {
        return heard;
    }

    @Override
    public void close() {
        closed = true;
        eventually().until(() -> !thread.isAlive());
        end.close();
    }

    private void run() {
        try {
            while (!closed) {
                if (restarting) {
                    end.closeData();
                    peer = null;
                    payloads.clear();
                    restarting = false;
                }
                SdkEnd.Heard datagram = end.hear();
                if (datagram != null) {
                    answer(datagram);
                } else if (end.channel() == null || frozen || read() == 0) {
                    LockSupport.parkNanos(50_000);
                }
            }
        } catch (RuntimeException | AssertionError e) {
            fault = e;
        }
    }

    private void answer(SdkEnd.Heard datagram) {
        heard.add(datagram);
        if (datagram.command() == SdkEnd.VERSION) {
            // The count belongs to the port's slot, and a Reset leaves it as it is.
            if (!datagram.from().equals(peer)) {
                payloadNumber = 0;
                sequence = 0;
            }
            peer = datagram.from();
            probes = 0;
            end.openData(true);
            free.remove(free.size());
            for (int slot = 0; slot < SdkEnd.SLOTS; slot++) {
                recycle(slot);
            }
        }
        boolean stranger = datagram.command() == SdkEnd.PING && !datagram.from().equals(peer);
        // The address in the Ack of Reset is of an endpoint that is closed again: port 0 stands for it.
        byte[] address = onEfa
                ? SdkEnd.EFA_ADDRESS
                : datagram.command() == SdkEnd.VERSION
                        ? end.channel().address()
                        : new byte[] {2, 0, 0, 0, 127, 0, 0, 1};
        end.say(datagram.from(), stranger ? "1.0.5" : version, address, SdkEnd.ACK, datagram);
    }

    private int read() {
        if (!free.isEmpty()) {
            free.remove(end.channel().receive(free));
        }
        int count;
        try {
            count = end.channel().poll(completions);
        } catch (FabricException e) {
            assertThat(e.getMessage())
                    .as("a transmitter may go away, but not overrun a buffer")
                    .doesNotContainIgnoringCase("trunc");
            return 0;
        }
        for (int i = 0; i < count; i++) {
            take(end.memory
                    .bytes()
                    .slice(completions.slot(i) * PACKET, completions.length(i))
                    .order(ByteOrder.LITTLE_ENDIAN));
            recycle(completions.slot(i));
        }
        return count;
    }

    private void recycle(int slot) {
        free.add(slot, end.memory.address() + (long) slot * PACKET, PACKET, end.descriptor());
    }

    private void take(ByteBuffer packet) {
        if (probes < 1000) {
            require(packet.get(0) == 2, "a probe");
            if (++probes == 1000) {
                end.say(peer, version, end.channel().address(), SdkEnd.CONNECTED, null);
            }
            return;
        }
        require(
                packet.get(0) == (sequence == 0 ? 0 : 1)
                        && packet.getChar(1) == sequence
                        && packet.getChar(3) == (char) payloadNumber,
                "the next packet");
        require(sequence < 5000, "at most 5000 packets");
        if (sequence++ == 0) {
            first = ByteBuffer.allocate(47 + packet.getChar(37)).order(ByteOrder.LITTLE_ENDIAN);
            packet.get(first.array());
            body = ByteBuffer.allocate(first.getInt(9));
        } else {
            require(packet.position(13).getInt(9) == body.position(), "the offset of its body");
        }
        if (!body.put(packet).hasRemaining()) {
            int extra = first.getChar(37);
            payloads.add(new Received(
                    first.getChar(3),
                    extra == 0 ? -1 : first.getChar(47),
                    extra == 1290
                            ? new String(first.array(), 47 + 259, first.getInt(47 + 1286), StandardCharsets.UTF_8)
                            : null,
                    Integer.toUnsignedLong(first.getInt(21)) * 1_000_000_000L + first.getInt(25),
                    first.getLong(29),
                    first.getLong(13),
                    sequence,
                    body.array()));
            payloadNumber++;
            sequence = 0;
        }
    }

    private void require(boolean condition, String expected) {
        if (!condition) {
            throw new AssertionError("after " + probes + " probes, at packet " + sequence + " of payload "
                    + payloadNumber + ", expected " + expected);
        }
    }
}
