package dev.efatx.process;

import static dev.efatx.process.Services.PATIENT;
import static dev.efatx.process.Services.PATIENT_PEER;
import static dev.efatx.testing.Samples.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.fabric.Batch;
import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Completions;
import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.Libfabric;
import dev.efatx.fabric.Provider;
import dev.efatx.memory.Mapping;
import dev.efatx.testing.Api;
import dev.efatx.testing.Program;
import dev.efatx.testing.Samples;
import dev.efatx.wire.Command;
import dev.efatx.wire.DataAddress;
import dev.efatx.wire.Datagram;
import dev.efatx.wire.PacketHeader;
import dev.efatx.wire.Version;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.ObjIntConsumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bytes that change on the way, and datagrams and packets that belong to no connection. */
class DamagedTrafficTest {
    private static final String RECEIVER = "/v1/receivers/in";
    private static final byte[] BEFORE = Samples.bytes(1, 1000);
    private static final byte[] AFTER = Samples.bytes(2, 1000);

    @TempDir
    static Path folder;

    private static Program service;
    private static Api api;
    private int controlPort;
    private String path;

    @BeforeAll
    static void start() throws IOException {
        service = Services.serve(folder, "");
        api = service.api();
    }

    @AfterEach
    void deleteResources() throws IOException {
        api.delete(path);
        api.delete(RECEIVER);
        Files.delete(folder.resolve("output"));
        Services.assertNoStackTrace(service);
    }

    @AfterAll
    static void stop() {
        service.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 1_000_000})
    void aFlippedBitFailsThePayloadAndOutputsNoneOfIt(int size) throws IOException {
        sendThrough((bytes, mark) -> bytes[mark] ^= 4, size, "failed its checksum");
    }

    @Test
    void aFlippedBitInTheMetadataDoesToo() throws IOException {
        int userData = 29;
        sendThrough(
                (bytes, mark) -> bytes[mark - PacketHeader.MAX_LENGTH + userData] ^= 1,
                1_000_000,
                "failed its checksum");
    }

    @Test
    void aHeaderThatClaimsAHugeSizeIsCountedAndDropped() throws IOException {
        JsonObject stats = sendThrough(
                (bytes, mark) -> ByteBuffer.wrap(bytes)
                        .putInt(mark - PacketHeader.MAX_LENGTH + PacketHeader.metadataOffset(), -1),
                1_000_000,
                "claims 4294967295 bytes");
        assertThat(stats.getJsonObject("dropped").getInteger("malformed")).isEqualTo(1);
    }

    @Test
    void strayAndTruncatedDatagramsAreCountedAndDropped() throws IOException {
        connect("");
        byte[] reset = datagram(new Datagram.Request(Command.RESET, true));
        byte[] flipped = reset.clone();
        flipped[100] ^= 1;
        List<byte[]> strays = List.of(
                new byte[1],
                Samples.bytes(3, reset.length),
                Samples.bytes(4, 9000),
                Arrays.copyOf(reset, reset.length - 1),
                Arrays.copyOf(reset, 100),
                flipped,
                datagram(new Datagram.Ack(Command.PING, 7)));
        int dropped = dropped("datagram");
        try (DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            int transmitterPort = Integer.parseInt(api.get(RECEIVER)
                    .json()
                    .getJsonArray("transmitters")
                    .getJsonObject(0)
                    .getString("address")
                    .replaceFirst(".*:", ""));
            for (byte[] stray : strays) {
                for (int port : List.of(transmitterPort, controlPort)) {
                    socket.send(new DatagramPacket(stray, stray.length, InetAddress.getLoopbackAddress(), port));
                }
            }
        }
        eventually().untilAsserted(() -> assertThat(dropped("datagram")).isEqualTo(dropped + strays.size()));
        assertTheConnectionIsUnharmed();
    }

    @Test
    void strayAndTruncatedPacketsAreCountedAndDropped() throws IOException {
        int dataPort;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            dataPort = free.getLocalPort();
        }
        connect(",'dataPorts':" + dataPort);
        PacketHeader header = new PacketHeader(true);
        header.packetId = 1;
        header.payloadSize = Integer.MAX_VALUE;
        ByteBuffer huge = ByteBuffer.allocate(200).order(ByteOrder.LITTLE_ENDIAN);
        header.write(huge, 0);
        byte[] unknownType = huge.array().clone();
        unknownType[0] = 99;

        sendPackets(
                dataPort,
                List.of(
                        huge.array(),
                        new byte[3],
                        Arrays.copyOf(huge.array(), PacketHeader.MAX_LENGTH - 1),
                        unknownType));
        eventually()
                .untilAsserted(() -> assertThat(List.of(dropped("stale"), dropped("malformed")))
                        .containsExactly(1, 3));
        assertTheConnectionIsUnharmed();
    }

    private void connect(String receiverFields) {
        controlPort = api.receiver("in", PATIENT_PEER + ",'file':'" + folder.resolve("output") + "'" + receiverFields);
        path = api.connected("out", controlPort, PATIENT + ",'provider':'tcp'");
        api.post(path + "/payloads", BEFORE).expect(200);
    }

    /** Sends a marked payload between two good ones, and gives the receiver's figures. */
    private JsonObject sendThrough(ObjIntConsumer<byte[]> damage, int size, String complaint) throws IOException {
        try (TamperingProxy proxy = new TamperingProxy(damage)) {
            connect(",'advertise':'" + TamperingProxy.HOST + "','dataPorts':" + proxy.port());
            byte[] marked = Arrays.copyOf(TamperingProxy.MARK.getBytes(ISO_8859_1), size);
            Api.Reply reply = api.post(path + "/payloads", marked).refused(502, "payload-failed", complaint);
            assertThat(reply.json().getString("cause")).isEqualTo("checksum");
            assertOnlyGoodPayloadsAreOutput();
            JsonObject stats = api.stats(RECEIVER);
            assertThat(stats.getJsonObject("failedByCause")).isEqualTo(JsonObject.of("checksum", 1));
            return stats;
        }
    }

    private void assertOnlyGoodPayloadsAreOutput() {
        api.post(path + "/payloads", AFTER).expect(200);
        assertThat(folder.resolve("output")).hasBinaryContent(Samples.joined(List.of(BEFORE, AFTER)));
    }

    private void assertTheConnectionIsUnharmed() {
        assertOnlyGoodPayloadsAreOutput();
        assertThat(api.stats(path).getMap()).containsEntry("resets", 0).containsEntry("failed", 0);
    }

    private static int dropped(String kind) {
        return api.stats(RECEIVER).getJsonObject("dropped").getInteger(kind);
    }

    private static byte[] datagram(Datagram.Body body) {
        return new Datagram(Version.CURRENT, "127.0.0.1", DataAddress.NONE, 1, 0, body, null).encode();
    }

    /** From a libfabric endpoint that has had no handshake. */
    private static void sendPackets(int port, List<byte[]> packets) {
        try (Mapping memory = new Mapping(packets.size() * 1024);
                Channel channel = Libfabric.instance()
                        .open(new Fabric.Request(Provider.TCP, null, "127.0.0.1", 0, packets.size(), 0, false))) {
            channel.connect(
                    ByteBuffer.wrap(channel.address()).putChar(2, (char) port).array());
            long descriptor =
                    channel.register(memory.address(), memory.length(), false).descriptor();
            Batch batch = new Batch(packets.size());
            for (int i = 0; i < packets.size(); i++) {
                memory.bytes().put(i * 1024, packets.get(i));
                batch.add(i, memory.address() + i * 1024L, packets.get(i).length, descriptor);
            }
            Completions completions = new Completions();
            int[] completed = {0};
            eventually().pollInSameThread().until(() -> {
                batch.remove(batch.isEmpty() ? 0 : channel.send(batch));
                completed[0] += channel.poll(completions);
                return completed[0] == packets.size();
            });
        }
    }
}
