package dev.efatx.rx.session;

import dev.efatx.wire.Datagram;
import dev.efatx.wire.Message;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * A fuzz target, in the form that Jazzer takes, for all that a peer can send. An input's first byte chooses the parser.
 * The rest is a datagram, or packets that each follow a length of two bytes.
 */
public final class WireFuzzer {
    static final int PACKET_SIZE = 2048;

    // The first byte, modulo the number of these.
    static final int DATAGRAM = 0;
    static final int DATAGRAM_WITH_ITS_SUMS_MENDED = 1;
    static final int CDI_PACKETS = 2;
    static final int EFATX_PACKETS = 3;
    static final int EFATX_PACKETS_UNCHECKED = 4;
    static final int PARSERS = 5;

    private static final int EXTENSION = 104;
    private static final int EXTENSION_CRC = 237;

    private WireFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        parse(input);
    }

    /** Returns whether a datagram or a payload came of it. Anything thrown is a finding. */
    static boolean parse(byte[] input) {
        if (input.length == 0) {
            return false;
        }
        int parser = (input[0] & 0xff) % PARSERS;
        ByteBuffer in = ByteBuffer.wrap(input, 1, input.length - 1);
        if (parser <= DATAGRAM_WITH_ITS_SUMS_MENDED) {
            byte[] datagram = take(in, in.remaining());
            return datagram(parser == DATAGRAM ? datagram : mended(datagram));
        }
        List<byte[]> packets = new ArrayList<>();
        while (in.remaining() >= Character.BYTES && packets.size() < 1000) {
            packets.add(take(in, Math.min(in.getChar(), PACKET_SIZE)));
        }
        int[] asked = {0};
        return !Reassembly.of(
                        packets, PACKET_SIZE, parser != CDI_PACKETS, parser == EFATX_PACKETS, () -> ++asked[0] % 3 == 0)
                .payloads
                .isEmpty();
    }

    /** What was understood must mean the same when it is said again. Texts may lose what was not valid in them. */
    private static boolean datagram(byte[] bytes) {
        Datagram first = Datagram.decode(bytes);
        if (first != null && !Objects.equals(withoutTexts(first), withoutTexts(Datagram.decode(first.encode())))) {
            throw new AssertionError("it does not survive being encoded: " + first);
        }
        return first != null;
    }

    private static @Nullable Datagram withoutTexts(@Nullable Datagram datagram) {
        return datagram == null
                ? null
                : new Datagram(
                        datagram.version(),
                        "",
                        datagram.address(),
                        datagram.controlPort(),
                        datagram.number(),
                        datagram.body(),
                        datagram.extension() != null
                                        && datagram.extension().message() instanceof Message.Goodbye goodbye
                                ? datagram.extension()
                                        .with(new Message.Goodbye(
                                                goodbye.reason(), goodbye.token(), goodbye.delivered(), ""))
                                : datagram.extension());
    }

    /** Makes both checks hold, or hardly any input would get past them. */
    private static byte[] mended(byte[] datagram) {
        int field = datagram.length > 0 && (datagram[0] & 0xff) <= 1 ? 249 : 245;
        if (datagram.length < field + Character.BYTES) {
            return datagram;
        }
        CRC32 crc = new CRC32();
        crc.update(datagram, EXTENSION, EXTENSION_CRC - EXTENSION);
        ByteBuffer out = ByteBuffer.wrap(datagram).order(ByteOrder.LITTLE_ENDIAN);
        out.putInt(EXTENSION_CRC, (int) crc.getValue()).putChar(field, (char) 0);
        long sum = 0;
        for (int i = 0; i < datagram.length; i++) {
            sum += (datagram[i] & 0xffL) << (i % 2 * 8);
        }
        out.putChar(field, (char) ~(sum == 0 ? 0 : (sum - 1) % 0xffff + 1));
        return datagram;
    }

    private static byte[] take(ByteBuffer in, int length) {
        byte[] bytes = new byte[Math.min(length, in.remaining())];
        in.get(bytes);
        return bytes;
    }
}
