package dev.efatx.rx.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.rx.session.Reassembly.Whole;
import dev.efatx.testing.Samples;
import dev.efatx.tx.path.Packets;
import dev.efatx.wire.ExtraData;
import dev.efatx.wire.PacketHeader;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;

@PropertyDefaults(tries = 200)
class ReassemblyPropertiesTest {
    record Traffic(List<Integer> sizes, int packetSize, boolean audio) {
        List<byte[]> payloads() {
            return IntStream.range(0, sizes.size())
                    .mapToObj(i -> Samples.bytes(i, sizes.get(i)))
                    .toList();
        }

        List<byte[]> packets(boolean efatx) {
            return Packets.cut(payloads(), packetSize, efatx, audio);
        }

        List<Whole> expected() {
            List<byte[]> payloads = payloads();
            return IntStream.range(0, sizes.size())
                    .mapToObj(i -> new Whole(
                            audio ? Packets.AUDIO_STREAM : ExtraData.RAW,
                            ByteBuffer.wrap(payloads.get(i)),
                            1000L * i,
                            i))
                    .toList();
        }
    }

    /** Payloads that are tiny, near a multiple of the packet size, or anything up to a few packets. */
    @Provide
    Arbitrary<Traffic> traffic() {
        return Combinators.combine(Arbitraries.integers().between(128, 3000), Arbitraries.of(false, true))
                .flatAs((room, audio) -> {
                    int packetSize = room + (audio ? ExtraData.WITH_CONFIG : 0);
                    int group = audio ? Packets.AUDIO_GROUP : 1;
                    Arbitrary<Integer> nearBoundary = Combinators.combine(
                                    Arbitraries.integers().between(1, 3),
                                    Arbitraries.integers().between(-100, 2))
                            .as((packets, off) -> packets * packetSize + off);
                    return Arbitraries.oneOf(
                                    Arbitraries.integers().between(1, 60),
                                    nearBoundary,
                                    Arbitraries.integers().between(1, 8 * packetSize))
                            .map(size -> Math.ceilDiv(size, group) * group)
                            .list()
                            .ofMinSize(1)
                            .ofMaxSize(12)
                            .map(sizes -> new Traffic(sizes, packetSize, audio));
                });
    }

    @Property
    void packetsInAnyOrderWithDuplicatesGiveEachPayloadOnceAndInOrder(
            @ForAll("traffic") Traffic traffic, @ForAll boolean efatx, @ForAll Random random) {
        List<byte[]> packets = new ArrayList<>(traffic.packets(efatx));
        int distinct = packets.size();
        for (int extra = random.nextInt(distinct + 1); extra > 0; extra--) {
            packets.add(packets.get(random.nextInt(distinct)));
        }
        Collections.shuffle(packets, random);
        int[] asked = {0};
        Reassembly result = Reassembly.of(
                packets, traffic.packetSize(), efatx, efatx, () -> ++asked[0] % 5 != 0 && random.nextBoolean());
        assertThat(result.payloads).isEqualTo(traffic.expected());
        assertThat(result.figures.duplicate).isEqualTo(packets.size() - distinct);
        assertThat(result.figures.packets).isEqualTo(distinct);
        assertThat(result.losses).isEmpty();
        assertThat(result.configs.isEmpty()).isNotEqualTo(traffic.audio());
    }

    @Property
    void noPacketIsTooLongAndAllButAPayloadsLastAreFullOfWholeSamples(
            @ForAll("traffic") Traffic traffic, @ForAll boolean efatx) {
        int group = traffic.audio() ? Packets.AUDIO_GROUP : 1;
        PacketHeader header = new PacketHeader(efatx);
        int id = 0;
        int missing = 0;
        for (byte[] packet : traffic.packets(efatx)) {
            assertThat(packet.length).isLessThanOrEqualTo(traffic.packetSize());
            assertThat(header.read(ByteBuffer.wrap(packet).order(ByteOrder.LITTLE_ENDIAN), 0, packet.length))
                    .isTrue();
            assertThat(header.packetId).isEqualTo(id++);
            if (header.type == PacketHeader.BUNDLE) {
                assertThat(efatx).as("only an efatx peer reads bundles").isTrue();
                continue;
            }
            int body = packet.length - header.length() - header.extraSize;
            missing = (header.isFirst() ? header.payloadSize : missing) - body;
            assertThat(body).isPositive();
            assertThat(body % group).isZero();
            if (missing > 0) {
                assertThat(traffic.packetSize() - packet.length).isLessThan(group);
            }
        }
        assertThat(missing).isZero();
    }

    @Property
    void afterAMissingPacketNothingIsOutput(
            @ForAll("traffic") Traffic traffic, @ForAll boolean efatx, @ForAll Random random) {
        List<byte[]> packets = new ArrayList<>(traffic.packets(efatx));
        int lost = random.nextInt(packets.size());
        List<Whole> before = reassemble(traffic, packets.subList(0, lost), efatx).payloads;
        packets.remove(lost);
        Collections.shuffle(packets, random);
        assertThat(reassemble(traffic, packets, efatx).payloads)
                .isEqualTo(before)
                .hasSizeLessThan(traffic.sizes().size());
    }

    @Property(tries = 500)
    void aFlippedBitOrACutAnywhereNeverGivesAWrongPayloadOrAHole(
            @ForAll("traffic") Traffic traffic, @ForAll boolean cut, @ForAll Random random) {
        List<byte[]> packets = new ArrayList<>(traffic.packets(true));
        int victim = random.nextInt(packets.size());
        byte[] packet = packets.get(victim);
        int at =
                random.nextInt(random.nextBoolean() ? packet.length : Math.min(packet.length, PacketHeader.MAX_LENGTH));
        packet[at] ^= (byte) (1 << random.nextInt(8));
        packets.set(victim, cut ? Arrays.copyOf(packet, at) : packet);
        Collections.shuffle(packets, random);
        List<Whole> output = reassemble(traffic, packets, true).payloads;
        assertThat(output).isEqualTo(traffic.expected().subList(0, output.size()));
    }

    @Example
    void plainCdiPayloadNumbersWrapWhilePacketsAreOutOfOrder() {
        Traffic traffic = new Traffic(Collections.nCopies(66_000, 100), 128, false);
        List<byte[]> packets = new ArrayList<>(traffic.packets(false));
        Random random = new Random(1);
        for (int at = 0; at < packets.size(); at += 100) {
            Collections.shuffle(packets.subList(at, at + 100), random);
        }
        assertThat(reassemble(traffic, packets, false).payloads.equals(traffic.expected()))
                .isTrue();
    }

    private static Reassembly reassemble(Traffic traffic, List<byte[]> packets, boolean efatx) {
        return Reassembly.of(packets, traffic.packetSize(), efatx, efatx, () -> false);
    }
}
