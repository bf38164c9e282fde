package dev.efatx.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.efatx.fabric.Provider;
import dev.efatx.wire.Message.Reason;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The block in control datagrams, as docs/protocol.md gives it. Released versions must go on understanding it. */
class ExtensionFormatTest {
    private static final String MARK = "45465458";
    private static final String IDENTITY = "0807060504030201" + "09000000";
    private static final int TOKEN = 0x0a0b0c0d;

    static Stream<Arguments> messages() {
        return Stream.of(
                arguments(new Message.Hello(), "01"),
                arguments(
                        new Message.Welcome(Set.of(Provider.EFA, Provider.TCP, Provider.SOCKETS), 64 << 20),
                        "02 0d000000 00000004"),
                arguments(new Message.Choice(Provider.EFA, 8961, true, 2000), "03 01000000 01230000 01 d0070000"),
                arguments(new Message.Choice(Provider.EFA_DIRECT, 1, false, 2), "03 02000000 01000000 00 02000000"),
                arguments(new Message.Choice(Provider.TCP, 1, false, 2), "03 04000000 01000000 00 02000000"),
                arguments(new Message.Choice(Provider.SOCKETS, 1, false, 2), "03 08000000 01000000 00 02000000"),
                arguments(new Message.Choice(Provider.VERBS, 1, false, 2), "03 10000000 01000000 00 02000000"),
                arguments(new Message.Accept(8961, TOKEN, 2000), "04 01230000 0d0c0b0a d0070000"),
                arguments(
                        new Message.Demand(1L << 40, 3, 2, true),
                        "05 0000000000010000 0300000000000000 0200000000000000 01"),
                arguments(
                        new Message.Status(TOKEN, 1L << 32, 2, 3, true, false),
                        "06 0d0c0b0a 0000000001000000 0200000000000000 0300000000000000 01"),
                arguments(
                        new Message.Status(TOKEN, 0, 0, 0, false, true),
                        "06 0d0c0b0a 0000000000000000 0000000000000000 0000000000000000 00 01"),
                arguments(
                        new Message.Goodbye(Reason.CLOSED, TOKEN, 5, "bye"), "07 00 0d0c0b0a 0500000000000000 627965"),
                arguments(new Message.Goodbye(Reason.LOST, 0, 0, ""), "07 01"),
                arguments(new Message.Goodbye(Reason.REFUSED, 0, 0, ""), "07 02"),
                arguments(new Message.Goodbye(Reason.CHECKSUM, 0, 0, ""), "07 03"),
                arguments(
                        new Message.Goodbye(Reason.SINK, 0, 0, "x".repeat(96)),
                        "07 04 00000000 0000000000000000" + "78".repeat(96)));
    }

    @ParameterizedTest
    @MethodSource("messages")
    void aMessageHasTheseBytesInBothLayoutsAndChangesNothingThatTheSdkReads(Message message, String hex) {
        for (Version version : new Version[] {Version.UNAGREED, Version.CURRENT}) {
            Datagram datagram = ping(version, extension(message));
            byte[] bytes = datagram.encode();
            byte[] plain = ping(version, null).encode();

            assertThat(Arrays.copyOfRange(bytes, 104, 241))
                    .isEqualTo(block(MARK + "01" + IDENTITY + hex).array());
            assertThat(bytes).hasSameSizeAs(plain).startsWith(Arrays.copyOf(plain, 104));
            assertThat(Datagram.decode(bytes)).isEqualTo(datagram);
        }
    }

    @Test
    void aLaterVersionWithMoreFieldsIsUnderstood() {
        assertThat(Extension.decode(block(MARK + "02" + IDENTITY + "04 01230000 0d0c0b0a d0070000 ffffffff")))
                .isEqualTo(extension(new Message.Accept(8961, TOKEN, 2000)));
        assertThat(Extension.decode(block(MARK + "02" + IDENTITY + "02 04010000 01000000")))
                .isEqualTo(extension(new Message.Welcome(Set.of(Provider.TCP), 1)));
        assertThat(Extension.decode(block(MARK + "02" + IDENTITY + "07 63")))
                .isEqualTo(extension(new Message.Goodbye(Reason.LOST, 0, 0, "")));
    }

    @Test
    void garbageThatHappensToHoldTheMarkIsNoBlock() {
        assertThat(Extension.decode(block(MARK + "01" + IDENTITY + "01").put(60, (byte) 1)))
                .isNull();
        assertThat(Extension.decode(block("45465459" + "01" + IDENTITY + "01"))).isNull();
        assertThat(Extension.decode(block(MARK + "01" + IDENTITY + "63"))).isNull();
    }

    private static Extension extension(Message message) {
        return new Extension(0x0102030405060708L, 9, message);
    }

    private static Datagram ping(Version version, Extension extension) {
        return new Datagram(
                version, "127.0.0.1", DataAddress.NONE, 2000, 1, new Datagram.Request(Command.PING, true), extension);
    }

    private static ByteBuffer block(String hex) {
        byte[] block = Arrays.copyOf(HexFormat.of().parseHex(hex.replace(" ", "")), 137);
        CRC32 crc = new CRC32();
        crc.update(block, 0, 133);
        return ByteBuffer.wrap(block).order(ByteOrder.LITTLE_ENDIAN).putInt(133, (int) crc.getValue());
    }
}
