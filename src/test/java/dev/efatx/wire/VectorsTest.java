package dev.efatx.wire;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Vector;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The codec against what was captured from the CDI SDK. */
class VectorsTest {
    static Stream<Vector> datagrams() throws IOException {
        return Vector.all().stream().filter(Vector::isDatagram);
    }

    static Stream<Vector> packets() throws IOException {
        return Vector.all().stream().filter(vector -> !vector.isDatagram());
    }

    @ParameterizedTest
    @MethodSource("datagrams")
    void aDatagramIsReadAndWrittenAsTheSdkDoes(Vector vector) {
        JsonObject fields = vector.fields();
        int[] version = Arrays.stream(fields.getString("version").split("\\.", -1))
                .mapToInt(Integer::parseInt)
                .toArray();
        Datagram expected = new Datagram(
                new Version(version[0], version[1], version[2]),
                fields.getString("ip"),
                new DataAddress(fields.getString("address_hex")),
                vector.field("control_port"),
                vector.field("packet_num"),
                fields.containsKey("ack_command")
                        ? new Datagram.Ack(Command.of(vector.field("ack_command")), vector.field("ack_packet_num"))
                        : new Datagram.Request(Command.of(vector.field("command")), vector.field("requires_ack") == 1),
                null);

        assertThat(Datagram.decode(vector.bytes())).isEqualTo(expected);
        assertThat(expected.encode()).isEqualTo(vector.bytes());
        assertThat(expected.address().isSocket()).isTrue();
    }

    @ParameterizedTest
    @MethodSource("datagrams")
    void aDatagramWithAnyByteChangedOrMissingIsDropped(Vector vector) {
        byte[] whole = vector.bytes();
        for (int i = 0; i < whole.length; i++) {
            byte[] changed = whole.clone();
            changed[i] ^= 0x10;
            assertThat(Datagram.decode(changed)).as("byte %d changed", i).isNull();
            assertThat(Datagram.decode(Arrays.copyOf(whole, i)))
                    .as("cut to %d", i)
                    .isNull();
        }
    }

    @ParameterizedTest
    @MethodSource("packets")
    void aPacketHeaderIsReadAndWrittenAsTheSdkDoes(Vector vector) {
        JsonObject fields = vector.fields();
        ByteBuffer in = ByteBuffer.wrap(vector.bytes()).order(ByteOrder.LITTLE_ENDIAN);
        PacketHeader header = new PacketHeader(false);

        assertThat(header.read(in, 0, vector.json().getInteger("length"))).isTrue();
        assertThat(new int[] {header.type, header.sequence, header.payloadNumber, header.packetId, header.offset})
                .containsExactly(
                        vector.field("type"),
                        vector.field("sequence"),
                        vector.field("payload_num"),
                        vector.field("packet_id"),
                        fields.getInteger("offset", 0));
        assertThat(header.length() + header.extraSize).isEqualTo(vector.json().getInteger("header_length"));
        ExtraData.Config config = fields.containsKey("config_uri")
                ? new ExtraData.Config(fields.getString("config_uri"), fields.getString("config_data"))
                : null;
        if (vector.isFirst()) {
            assertThat(new long[] {
                        header.payloadSize,
                        header.latencyLimitMicros,
                        header.timestampNanos,
                        header.userData,
                        header.sendTimeMicros
                    })
                    .containsExactly(
                            vector.field("total_size"),
                            vector.field("max_latency_us"),
                            vector.timestampNanos(),
                            vector.userData(),
                            fields.getLong("tx_start_us"));
            assertThat(ExtraData.stream(in, header.length(), header.extraSize)).isEqualTo(vector.stream());
            assertThat(ExtraData.config(in, header.length(), header.extraSize)).isEqualTo(config);
        }

        ByteBuffer out = ByteBuffer.allocate(in.capacity()).order(ByteOrder.LITTLE_ENDIAN);
        int length = header.write(out, 0);
        if (vector.stream() != ExtraData.RAW) {
            out.put(length, ExtraData.encode(vector.stream(), config));
        }
        assertThat(out.array()).isEqualTo(vector.bytes());
        assertThat(new PacketHeader(false).read(in, 0, in.capacity() - 1))
                .as("a packet cut inside its header")
                .isFalse();
    }
}
