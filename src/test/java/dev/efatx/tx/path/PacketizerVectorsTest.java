package dev.efatx.tx.path;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.config.EndpointSpec;
import dev.efatx.fabric.Batch;
import dev.efatx.fabric.NativeMemory;
import dev.efatx.fabric.Offer;
import dev.efatx.fabric.Provider;
import dev.efatx.loop.Agreement;
import dev.efatx.memory.Mapping;
import dev.efatx.testing.Samples;
import dev.efatx.testing.Vector;
import dev.efatx.tx.queue.Payload;
import dev.efatx.tx.queue.Stream;
import io.vertx.core.json.JsonObject;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The packets that an endpoint builds, against those captured from the CDI SDK and the format between efatx ends. */
class PacketizerVectorsTest {
    private static final String VIDEO = "'1':{'video':{'width':128,'height':72,'rate':'30'}";
    private static final Offer OFFER = new Offer(Provider.TCP, "none", 4, 4, 256, 8961, 8961, 8961, false, true);
    private static final Agreement SDK = new Agreement(false, OFFER, 8961, false, 0, Integer.MAX_VALUE, 0);
    private static final Agreement EFATX = new Agreement(true, OFFER, 128, true, 0x0a0b0c0d, Integer.MAX_VALUE, 0);

    @SuppressWarnings("ArrayRecordComponent") // Never compared with equals.
    private record Packet(byte[] head, byte[] body) {}

    private final Mapping queue = new Mapping(1 << 20);
    private final Window window = new Window(1024, 2048);
    private final Batch batch = new Batch(1024);
    private final Map<Integer, Stream> streams = new HashMap<>();
    private EndpointSpec spec;
    private Packetizer packetizer;

    @AfterEach
    void free() {
        queue.close();
        window.close();
    }

    @Test
    void thereAreExactlyAThousandProbesLikeTheSdks() {
        List<Vector> vectors = Vector.of("fabric-probe");
        open(SDK, "'deadline':'1s'");
        packetizer.sendingAt(vectors.getFirst().fields().getLong("tx_start_us") * 1000, spec);
        while (packetizer.hasProbesLeft()) {
            packetizer.addProbe(batch);
        }

        List<Packet> probes = built();
        assertThat(probes).hasSize(1000);
        for (Vector vector : vectors) {
            byte[] probe = probes.get(vector.field("sequence")).head();
            int header = vector.bytes().length;
            assertSame(
                    new Packet(Arrays.copyOf(probe, header), Arrays.copyOfRange(probe, header, probe.length)), vector);
        }
    }

    @Test
    void smallRawPayloadsAreTheSdksPackets() {
        open(SDK, "'deadline':'1s'");
        assertReproduces(Vector.of("raw-small"));
    }

    @Test
    void videoFramesAreTheSdksPackets() {
        open(SDK, "'deadline':'33333us','streams':{" + VIDEO + "}}");
        assertReproduces(Vector.of("avm-video"));
    }

    @Test
    void threeStreamsHaveTheSdksFirstPacketsWithAndWithoutConfiguration() {
        open(
                SDK,
                "'deadline':'33333us','streams':{" + VIDEO
                        + ",'configEvery':0},'2':{'audio':{'language':'eng'}},'3':{'ancillary':{},'profile':'01.00'}}");
        assertReproducesFirstHeaders("avm-video-config-then-none", "avm-audio", "avm-ancillary");
    }

    @Test
    void profileOneHasTheSdksSpelling() {
        open(
                SDK,
                "'deadline':'33333us','streams':{'1':{'profile':'01.00','video':{'width':128,'height':72,'rate':'29.97','colorimetry':'BT2020','interlace':true,'tcs':'PQ','range':'FULL','par':'4:3'}},'2':{'profile':'01.00','audio':{'order':'51'}}}");
        assertReproducesFirstHeaders("avm-profile-01");
    }

    @Test
    void largeRawPayloadsHaveTheSdksFirstPackets() {
        open(SDK, "'deadline':'33333us'");
        assertReproducesFirstHeaders("raw-multi-packet");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        'video':{'width':960,'height':8,'rate':'30','depth':8}                           | 4
        'video':{'width':960,'height':8,'rate':'30','depth':10}                          | 5
        'video':{'width':960,'height':8,'rate':'30','depth':12}                          | 6
        'video':{'width':960,'height':8,'rate':'30','depth':8,'sampling':'RGB'}          | 3
        'video':{'width':960,'height':8,'rate':'30','depth':10,'sampling':'RGB'}         | 15
        'video':{'width':960,'height':8,'rate':'30','depth':12,'sampling':'YCbCr-4:4:4'} | 9
        'audio':{'order':'51'}                                                           | 18
        'audio':{'order':'222'}                                                          | 72
        """)
    void packetsAreAsFullAsWholeGroupsAllow(String format, int group) {
        open(SDK, "'streams':{'1':{" + format + "}}");
        byte[] bytes = Samples.bytes(1, spec.streams().get(1).usualSize());

        List<Packet> packets = send(payload(1, bytes, 0, 0));

        assertThat(Samples.joined(packets.stream().map(Packet::body).toList())).isEqualTo(bytes);
        assertThat(packets.subList(0, packets.size() - 1)).isNotEmpty().allSatisfy(packet -> {
            assertThat(packet.body().length % group).isZero();
            assertThat(packet.head().length + packet.body().length).isBetween(8961 - group + 1, 8961);
        });
    }

    @Test
    void betweenEfatxEndsTheLastPacketHasTheCrcOfMetadataExtraDataAndBody() {
        open(EFATX, "'deadline':'1ms'");
        streams.put(
                7,
                new Stream(
                        7,
                        EndpointSpec.read(fields("'streams':{'7':{'ancillary':{},'configEvery':0}}"))
                                .streams()
                                .get(7)));
        // The configuration went with an earlier payload.
        packetizer.addToBundle(bundled(7), 0, bundled(7).size);
        packetizer.sendingAt(0x1122334455L * 1000, spec);
        byte[] bytes = Samples.bytes(2, 100);

        List<Packet> packets = send(payload(7, bytes, 3_000_000_004L, 5));

        String metadata = "64000000" + "e803000000000000" + "03000000" + "04000000" + "0500000000000000" + "0200"
                + "5544332211000000";
        assertThat(packets)
                .extracting(packet -> HexFormat.of().formatHex(packet.head()))
                .containsExactly(
                        "00" + "0000" + "0000" + "00000000" + metadata + "0d0c0b0a" + "00000000" + "0700",
                        "01" + "0100" + "0000" + "01000000" + "44000000" + "0d0c0b0a"
                                + crc(metadata + "0700" + HexFormat.of().formatHex(bytes)));
        assertThat(packets).extracting(packet -> packet.body().length).containsExactly(68, 32);
    }

    @Test
    void betweenEfatxEndsABundleCountsItsPayloadsAndHasTheCrcOfItsRecords() {
        open(EFATX, "'deadline':'1ms'");
        packetizer.beginBundle();
        packetizer.addToBundle(payload(-1, new byte[] {0x61, 0x62}, 0x0102, 3), 0, 2);
        packetizer.addToBundle(payload(-1, new byte[] {0x63}, 0x0405, -1), 0, 1);
        packetizer.endBundle(batch);

        String records = "02000000" + "ffffffff" + "0201000000000000" + "0300000000000000" + "6162" + "01000000"
                + "ffffffff" + "0504000000000000" + "ffffffffffffffff" + "63";
        assertThat(built().getFirst().head())
                .asHexString()
                .isEqualToIgnoringCase("10" + "0200" + "0000" + "00000000" + "0d0c0b0a" + crc(records) + records);
        assertThat(send(payload(-1, new byte[1], 0, 0)).getFirst().head())
                .asHexString()
                .as("payload 2 in packet 1")
                .startsWith("00" + "0000" + "0200" + "01000000");
    }

    private void assertReproduces(List<Vector> vectors) {
        List<Packet> packets = vectors.stream()
                .filter(Vector::isFirst)
                .flatMap(first -> send(first).stream())
                .toList();
        assertThat(packets).hasSameSizeAs(vectors);
        vectors.forEach(vector -> assertSame(packets.get(vector.index()), vector));
    }

    /** These were sent from scattered buffers, in shorter packets than ours, so only the packet id may differ. */
    private void assertReproducesFirstHeaders(String... files) {
        List<Vector> firsts = Arrays.stream(files)
                .flatMap(file -> Vector.of(file).stream())
                .filter(Vector::isFirst)
                .sorted(Comparator.comparingInt(vector -> vector.field("payload_num")))
                .toList();
        int packetId = 0;
        assertThat(firsts).isNotEmpty();
        for (Vector first : firsts) {
            List<Packet> packets = send(first);
            assertThat(packets.getFirst().head())
                    .as("%s", first)
                    .isEqualTo(ByteBuffer.wrap(first.bytes())
                            .order(ByteOrder.LITTLE_ENDIAN)
                            .putInt(5, packetId)
                            .array());
            packetId += packets.size();
        }
    }

    private static void assertSame(Packet packet, Vector vector) {
        assertThat(packet.head()).as("%s", vector).isEqualTo(vector.bytes());
        assertThat(Vector.sha256(packet.body()))
                .as("%s", vector)
                .isEqualTo(vector.json().getString("body_sha256"));
    }

    private static String crc(String hex) {
        CRC32 crc = new CRC32();
        crc.update(HexFormat.of().parseHex(hex));
        return HexFormat.of().toHexDigits(Integer.reverseBytes((int) crc.getValue()));
    }

    private static JsonObject fields(String json) {
        return new JsonObject(("{'remote':'127.0.0.1:1'," + json + "}").replace('\'', '"'));
    }

    private void open(Agreement agreement, String json) {
        spec = EndpointSpec.read(fields(json));
        packetizer = new Packetizer(agreement, window, null, 0);
        packetizer.sendingAt(0, spec);
    }

    private Payload payload(int id, byte[] bytes, long timestamp, long userData) {
        queue.bytes().put(0, bytes);
        Stream stream =
                streams.computeIfAbsent(id, _ -> new Stream(id, spec.streams().get(id)));
        Payload payload = new Payload(null, stream, queue, 0, bytes.length);
        payload.timestamp = timestamp;
        payload.userData = userData;
        return payload;
    }

    /** A payload for a bundle that is never sent. */
    private Payload bundled(int id) {
        packetizer.beginBundle();
        return payload(id, new byte[4], 0, 0);
    }

    private List<Packet> send(Vector first) {
        packetizer.sendingAt(first.fields().getLong("tx_start_us") * 1000, spec);
        return send(payload(first.stream(), first.payload(), first.timestampNanos(), first.userData()));
    }

    private List<Packet> send(Payload payload) {
        int foretold = packetizer.packets(payload.stream, payload.size);
        boolean last = false;
        while (!last) {
            last = packetizer.addPacket(batch, payload, 0, payload.size);
        }
        assertThat(batch.size()).isEqualTo(foretold);
        return built();
    }

    private List<Packet> built() {
        List<Packet> packets = new ArrayList<>();
        for (; !batch.isEmpty(); batch.remove(1)) {
            Batch.Entry entry = batch.get(0);
            packets.add(new Packet(read(entry.head, entry.headLength), read(entry.body, entry.bodyLength)));
        }
        return packets;
    }

    private static byte[] read(long address, int length) {
        byte[] bytes = new byte[length];
        NativeMemory.view(address, length).get(bytes);
        return bytes;
    }
}
