package dev.efatx.rx.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.fabric.Provider;
import dev.efatx.testing.Samples;
import dev.efatx.tx.path.Packets;
import dev.efatx.wire.Command;
import dev.efatx.wire.DataAddress;
import dev.efatx.wire.Datagram;
import dev.efatx.wire.Extension;
import dev.efatx.wire.Message;
import dev.efatx.wire.Version;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Drives the fuzz target with seeded mutations of valid input. {@code -Defatx.fuzz.runs=N} makes more. */
class WireFuzzerTest {
    private static final int RUNS = Integer.getInteger("efatx.fuzz.runs", 3000);
    private static final int[] EDGES = {
        0, 1, -1, 16, 0x7fff, 0xffff, 0x10000, 0x10001, 1290, Integer.MAX_VALUE, Integer.MIN_VALUE
    };

    @ParameterizedTest
    @ValueSource(
            ints = {
                WireFuzzer.DATAGRAM,
                WireFuzzer.DATAGRAM_WITH_ITS_SUMS_MENDED,
                WireFuzzer.CDI_PACKETS,
                WireFuzzer.EFATX_PACKETS,
                WireFuzzer.EFATX_PACKETS_UNCHECKED
            })
    void noMutationMakesAParserThrowOrOverstepItsBuffer(int parser) {
        boolean framed = parser >= WireFuzzer.CDI_PACKETS;
        List<List<byte[]>> corpus = framed ? packets(parser != WireFuzzer.CDI_PACKETS) : datagrams();
        assertThat(corpus).allMatch(valid -> WireFuzzer.parse(input(parser, valid, framed)));

        SplittableRandom random = new SplittableRandom(parser);
        int understood = 0;
        for (int run = 0; run < RUNS; run++) {
            List<byte[]> parts = new ArrayList<>(corpus.get(random.nextInt(corpus.size())));
            for (int changes = 1 + random.nextInt(4); changes > 0; changes--) {
                int victim = random.nextInt(parts.size());
                if (framed && random.nextInt(6) == 0) {
                    parts.add(random.nextInt(parts.size()), parts.get(victim));
                } else {
                    parts.set(victim, mutated(parts.get(victim), framed ? 64 : 256, random));
                }
            }
            byte[] input = input(parser, parts, framed);
            try {
                understood += WireFuzzer.parse(input) ? 1 : 0;
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("input " + HexFormat.of().formatHex(input), e);
            }
        }
        assertThat(understood)
                .as("inputs that got through, which shows that mutations reach both ways")
                .isBetween(1, RUNS - 1);
    }

    /** Most changes go to the first bytes, where the fields are. */
    private static byte[] mutated(byte[] original, int fields, SplittableRandom random) {
        if (original.length < Integer.BYTES || random.nextInt(8) == 0) {
            return Arrays.copyOf(original, random.nextInt(Math.min(original.length + 8, WireFuzzer.PACKET_SIZE)));
        }
        byte[] bytes = original.clone();
        int at = random.nextInt(Math.min(bytes.length - 3, random.nextInt(4) == 0 ? bytes.length : fields));
        switch (random.nextInt(4)) {
            case 0 -> bytes[at] ^= (byte) (1 << random.nextInt(8));
            case 1 -> bytes[at] = (byte) random.nextInt(256);
            case 2 -> bytes[at] = (byte) random.nextInt(8);
            default ->
                ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).putInt(at, EDGES[random.nextInt(EDGES.length)]);
        }
        return bytes;
    }

    private static byte[] input(int parser, List<byte[]> parts, boolean framed) {
        List<byte[]> pieces = new ArrayList<>(List.of(new byte[] {(byte) parser}));
        for (byte[] part : parts) {
            if (framed) {
                pieces.add(ByteBuffer.allocate(Character.BYTES)
                        .putChar((char) part.length)
                        .array());
            }
            pieces.add(part);
        }
        return Samples.joined(pieces);
    }

    private static List<List<byte[]>> packets(boolean efatx) {
        List<byte[]> payloads = Stream.of(600, 6, 12, 18, 2400, 30)
                .map(size -> Samples.bytes(size, size))
                .toList();
        return List.of(
                Packets.cut(payloads, 500, efatx, false),
                Packets.cut(payloads, 1500, efatx, true),
                Packets.cut(payloads.subList(1, 4), 500, efatx, false));
    }

    private static List<List<byte[]>> datagrams() {
        List<Message> messages = List.of(
                new Message.Hello(),
                new Message.Welcome(Set.of(Provider.EFA, Provider.TCP), 1 << 20),
                new Message.Choice(Provider.TCP, 8961, true, 2000),
                new Message.Accept(8961, 77, 2000),
                new Message.Demand(5, 4, 6, true),
                new Message.Status(77, 1, 2, 3, false, false),
                new Message.Goodbye(Message.Reason.SINK, 77, 9, "é".repeat(60)));
        List<List<byte[]>> corpus = new ArrayList<>();
        for (Version version : List.of(Version.UNAGREED, Version.CURRENT)) {
            for (Datagram.Body body :
                    List.of(new Datagram.Request(Command.RESET, true), new Datagram.Ack(Command.PING, 9))) {
                Stream.concat(
                                Stream.of((Extension) null),
                                messages.stream().map(message -> new Extension(1, 2, message)))
                        .forEach(extension -> corpus.add(
                                List.of(new Datagram(version, "127.0.0.1", DataAddress.NONE, 2000, 1, body, extension)
                                        .encode())));
            }
        }
        return corpus;
    }
}
