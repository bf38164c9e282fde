package dev.efatx.interop;

import static dev.efatx.interop.SdkEnd.PACKET;
import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.fabric.Batch;
import dev.efatx.fabric.Completions;
import dev.efatx.testing.Program;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** Takes the SDK transmitter's steps on its sockets adapter, one call at a time. */
final class FakeSdkTransmitter implements AutoCloseable {
    private final SdkEnd end = new SdkEnd();
    private final SocketAddress receiver;
    private final Batch batch = new Batch(1);
    private final Completions completions = new Completions();
    private final ArrayDeque<Integer> free = new ArrayDeque<>();
    private byte[] address = {2, 0, 0, 1, 127, 0, 0, 1};

    FakeSdkTransmitter(int port) {
        receiver = SdkEnd.loopback(port);
    }

    /** A raw payload of one packet. */
    static byte[] packet(int payloadNumber, byte[] body) {
        return ByteBuffer.allocate(47 + body.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putChar(3, (char) payloadNumber)
                .putInt(9, body.length)
                .put(47, body)
                .array();
    }

    void claimToBeOnEfa() {
        address = SdkEnd.EFA_ADDRESS;
    }

    int say(String version, int command) {
        return end.say(receiver, version, address, command, null);
    }

    SdkEnd.Heard hear() {
        return eventually().pollInSameThread().until(end::hear, Objects::nonNull);
    }

    /** Sends a command, and gives the next datagram, which must be its Ack. */
    SdkEnd.Heard ask(String version, int command) {
        int number = say(version, command);
        SdkEnd.Heard answer = hear();
        assertThat(answer.acknowledges(command, number))
                .as("command %d answered by %d", command, answer.command())
                .isTrue();
        return answer;
    }

    /** The handshake up to the probes; gives the version agreed. */
    String agree(String best) {
        ask("1.0.5", SdkEnd.RESET);
        SdkEnd.Heard agreed = ask(best, SdkEnd.VERSION);
        end.openData(false);
        end.channel().connect(agreed.address());
        free.clear();
        IntStream.range(0, SdkEnd.SLOTS).forEach(free::add);
        return agreed.version();
    }

    void probe(int from, int to) {
        for (int i = from; i < to; i++) {
            send(ByteBuffer.allocate(1024)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .put((byte) 2)
                    .putChar((char) i)
                    .putInt(5, i)
                    .array());
        }
        flush();
    }

    void connect() {
        agree("2.3.5");
        probe(0, 1000);
        assertThat(hear().command()).isEqualTo(SdkEnd.CONNECTED);
    }

    void send(byte[] packet) {
        progressUntil(() -> !free.isEmpty());
        int slot = free.remove();
        end.memory.bytes().put(slot * PACKET, packet);
        batch.add(slot, end.memory.address() + (long) slot * PACKET, packet.length, end.descriptor());
        progressUntil(() -> end.channel().send(batch) == 1);
        batch.remove(1);
    }

    /** Waits until the receiver's fabric has every packet. */
    void flush() {
        progressUntil(() -> free.size() == SdkEnd.SLOTS);
    }

    @Override
    public void close() {
        end.close();
    }

    private void progressUntil(BooleanSupplier done) {
        long start = System.nanoTime();
        while (!done.getAsBoolean()) {
            int count = end.channel().poll(completions);
            for (int i = 0; i < count; i++) {
                free.add(completions.slot(i));
            }
            if (System.nanoTime() - start > Program.PATIENCE.toNanos()) {
                throw new AssertionError("the receiver takes no packets");
            }
        }
    }
}
