package dev.efatx.media;

import dev.efatx.api.EfatxException;
import dev.efatx.config.PayloadFormat;
import dev.efatx.core.Problem;
import io.netty.buffer.ByteBuf;
import java.util.Map;

/** What the NUT reader and writer share: its codes, its numbers and its checksum. */
final class Nut {
    static final String FILE_ID = "nut/multimedia container\0";
    static final long MAIN = 0x4E4D7A561F5F04ADL;
    static final long STREAM = 0x4E5311405BF2F9DBL;
    static final long INFO = 0x4E49AB68B596BA78L;
    static final long SYNCPOINT = 0x4E4BE4ADEECA4569L;
    static final long INDEX = 0x4E58DD672F23E64EL;
    static final int VERSION = 3;

    /** A longer packet has a checksum of its head too. */
    static final int LONG_PACKET = 4096;

    /** In hex. CDI stands for its own audio, which is ffmpeg's pcm_s24be. */
    static final Map<PayloadFormat, String> FOURCCS = Map.ofEntries(
            Map.entry(PayloadFormat.V210, "76323130"),
            Map.entry(PayloadFormat.YUV422P10LE, "59330a0a"),
            Map.entry(PayloadFormat.UYVY422, "55595659"),
            Map.entry(PayloadFormat.YUV422P, "59343242"),
            Map.entry(PayloadFormat.RGB24, "52474218"),
            Map.entry(PayloadFormat.GBRP10LE, "4733000a"),
            Map.entry(PayloadFormat.S16LE, "50534410"),
            Map.entry(PayloadFormat.S24LE, "50534418"),
            Map.entry(PayloadFormat.S32LE, "50534420"),
            Map.entry(PayloadFormat.F32LE, "50464420"),
            Map.entry(PayloadFormat.CDI, "18445350"));

    private Nut() {}

    static long unsigned(ByteBuf in) {
        long value = 0;
        for (int length = 0; length < 9; length++) {
            byte next = in.readByte();
            value = value << 7 | (next & 0x7f);
            if (next >= 0) {
                return value;
            }
        }
        throw damaged("a number has more than 9 bytes");
    }

    static int bounded(ByteBuf in, int min, int max, String what) {
        long value = unsigned(in);
        if (value < min || value > max) {
            throw damaged(what + " is " + value + ", and efatx takes " + min + " to " + max);
        }
        return (int) value;
    }

    static long signed(ByteBuf in) {
        long value = unsigned(in);
        return value % 2 == 1 ? value / 2 + 1 : -(value / 2);
    }

    static ByteBuf bytes(ByteBuf in) {
        return in.readSlice(bounded(in, 0, 1 << 16, "a field's length"));
    }

    static ByteBuf put(ByteBuf out, long... values) {
        for (long value : values) {
            for (int shift = (63 - Long.numberOfLeadingZeros(value | 1)) / 7 * 7; shift >= 0; shift -= 7) {
                out.writeByte((int) (value >> shift & 0x7f) | (shift > 0 ? 0x80 : 0));
            }
        }
        return out;
    }

    /** Unlike the JDK's CRC32, it starts at 0 and is not reflected. */
    static int checksum(ByteBuf bytes, int from, int to) {
        int crc = 0;
        for (int at = from; at < to; at++) {
            crc ^= bytes.getByte(at) << 24;
            for (int bit = 0; bit < 8; bit++) {
                crc = crc << 1 ^ (crc < 0 ? 0x04C11DB7 : 0);
            }
        }
        return crc;
    }

    static EfatxException damaged(String why) {
        return Problem.WRONG_FORMAT.because(
                "the body is not a NUT that efatx can read: " + why + "; write it with ffmpeg's -f nut");
    }
}
