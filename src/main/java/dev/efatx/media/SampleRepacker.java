package dev.efatx.media;

import dev.efatx.config.PayloadFormat;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;

/** Little-endian samples, to and from CDI's 24 big-endian bits. Bits that do not fit are dropped, as ffmpeg does. */
final class SampleRepacker implements Repacker {
    private final boolean floats;
    private final int width;

    /** The bytes so far of a sample, from the top down. */
    private int sample;

    SampleRepacker(PayloadFormat format) {
        floats = format == PayloadFormat.F32LE;
        width = format == PayloadFormat.S16LE ? 2 : format == PayloadFormat.S24LE ? 3 : 4;
    }

    @Override
    public int externalSize(int payloadSize) {
        return payloadSize / 3 * width;
    }

    @Override
    public int payloadSize(int externalSize) {
        return externalSize / width * 3;
    }

    @Override
    public void pack(ByteBuf in, int position, int length, ByteBuffer payload, int at) {
        int to = at + payloadSize(position);
        int have = position % width;
        for (int i = in.readerIndex(), end = i + length; i < end; i++) {
            sample = (have == 0 ? 0 : sample >>> 8) | in.getByte(i) << 24;
            if (++have == width) {
                // The cast saturates, and makes silence of NaN.
                int value = floats ? (int) Math.rint(Float.intBitsToFloat(sample) * 0x1p31) : sample;
                payload.put(to, (byte) (value >> 24))
                        .put(to + 1, (byte) (value >> 16))
                        .put(to + 2, (byte) (value >> 8));
                to += 3;
                have = 0;
            }
        }
        in.skipBytes(length);
    }

    @Override
    public void unpack(ByteBuffer payload, int position, ByteBuffer out) {
        for (int at = payloadSize(position); at + 3 <= payload.limit() && out.remaining() >= width; at += 3) {
            int value = payload.get(at) << 24 | (payload.get(at + 1) & 0xff) << 16 | (payload.get(at + 2) & 0xff) << 8;
            int bits = floats ? Float.floatToRawIntBits(value * 0x1p-31f) : value;
            for (int shift = 32 - 8 * width; shift < 32; shift += 8) {
                out.put((byte) (bits >> shift));
            }
        }
    }
}
