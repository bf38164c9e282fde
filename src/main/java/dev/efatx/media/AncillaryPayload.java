package dev.efatx.media;

import dev.efatx.config.Setting;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The ancillary packets of one frame or field, as a person writes them, and in CDI's packing.
 *
 * @param field 1 or 2 for interlaced video, else 0
 */
public record AncillaryPayload(@Setting(max = "2", or = "0") int field, List<Packet> packets) {
    /**
     * One SMPTE ST 291 packet. Parity bits and the checksum are not written.
     *
     * @param line 2047 for any
     * @param offset 4095 for any
     * @param chroma whether it belongs to the colour-difference channel
     * @param stream the SDI data stream, if that matters
     * @param words up to 255. One over 255 is sent as its 10 bits, without parity
     * @param damaged whether a received packet's checksum was wrong
     */
    public record Packet(
            @Setting(reader = "octet") int did,
            @Setting(reader = "octet") int sdid,
            @Setting(max = "2047", or = "2047") int line,
            @Setting(max = "4095", or = "0") int offset,
            @Setting(or = "false") boolean chroma,
            @Setting(max = "127") @Nullable Integer stream,
            @Setting(reader = "word") List<Integer> words,
            @Nullable Boolean damaged) {
        public Packet {
            if (words.size() > 255) {
                throw Problem.INVALID.because("an ancillary packet has up to 255 words, not " + words.size());
            }
        }

        public static int octet(String text) {
            return number(text, 0xff);
        }

        public static int word(String text) {
            return number(text, 0x3ff);
        }

        private static int number(String text, int max) {
            return (int) Values.integer(
                    text.matches("0[xX]\\p{XDigit}{1,3}") ? Integer.decode(text).toString() : text, 0, max);
        }
    }

    /** The field that a payload says it is for; 0 if it does not. */
    public static int field(ByteBuffer payload, int at) {
        return Math.max(0, (payload.get(at + 2) >> 6 & 3) - 1);
    }

    public byte[] pack() {
        Bits out = new Bits(
                new byte
                        [4
                                + packets.stream()
                                        .mapToInt(packet -> 4 * Math.ceilDiv(72 + 10 * packet.words.size(), 32))
                                        .sum()]);
        out.put(16, packets.size()).put(2, field == 0 ? 0 : field + 1).align();
        for (Packet packet : packets) {
            out.put(1, packet.chroma ? 1 : 0)
                    .put(11, packet.line)
                    .put(12, packet.offset)
                    .put(8, packet.stream == null ? 0 : 0x80 | packet.stream);
            int sum = 0;
            for (int word : java.util.stream.Stream.concat(
                            java.util.stream.Stream.of(packet.did, packet.sdid, packet.words.size()),
                            packet.words.stream())
                    .toList()) {
                out.put(10, withParity(word));
                sum += withParity(word);
            }
            out.put(10, checksum(sum)).align();
        }
        return out.bytes;
    }

    /** Refuses bytes that are not whole packets. */
    public static AncillaryPayload unpack(byte[] payload) {
        Bits in = new Bits(payload);
        List<Packet> packets = new ArrayList<>();
        int count = in.get(16);
        int field = Math.max(0, (in.get(16) >> 14) - 1);
        while (packets.size() < count) {
            int head = in.get(32);
            List<Integer> words = new ArrayList<>(List.of(in.get(10), in.get(10), in.get(10)));
            while (words.size() < 3 + (words.get(2) & 0xff)) {
                words.add(in.get(10));
            }
            boolean damaged = in.get(10)
                    != checksum(words.stream().mapToInt(Integer::intValue).sum());
            in.align();
            packets.add(new Packet(
                    words.get(0) & 0xff,
                    words.get(1) & 0xff,
                    head >> 20 & 0x7ff,
                    head >> 8 & 0xfff,
                    head < 0,
                    (head & 0x80) == 0 ? null : head & 0x7f,
                    words.stream()
                            .skip(3)
                            .map(word -> word == withParity(word & 0xff) ? word & 0xff : word)
                            .toList(),
                    damaged ? true : null));
        }
        return new AncillaryPayload(field, packets);
    }

    private static int withParity(int word) {
        return word > 0xff ? word : word | (Integer.bitCount(word) % 2 == 1 ? 0x100 : 0x200);
    }

    private static int checksum(int sum) {
        return (sum & 0x1ff) | (~sum & 0x100) << 1;
    }

    /** Most significant first. */
    private static final class Bits {
        final byte[] bytes;
        int position;

        Bits(byte[] bytes) {
            this.bytes = bytes;
        }

        Bits put(int width, int value) {
            for (int bit = width - 1; bit >= 0; bit--, position++) {
                bytes[position / 8] |= (byte) ((value >> bit & 1) << (7 - position % 8));
            }
            return this;
        }

        int get(int width) {
            if (position + width > 8L * bytes.length) {
                throw Problem.WRONG_FORMAT.because("an ancillary payload ends within a packet");
            }
            int value = 0;
            for (int bit = 0; bit < width; bit++, position++) {
                value = value << 1 | (bytes[position / 8] >> (7 - position % 8) & 1);
            }
            return value;
        }

        void align() {
            position = (position + 31) & -32;
        }
    }
}
