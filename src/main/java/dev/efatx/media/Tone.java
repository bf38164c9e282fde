package dev.efatx.media;

import dev.efatx.config.Format;
import java.nio.ByteBuffer;

/** A 1 kHz sine at -20 dBFS on every channel, unbroken from one payload to the next. */
final class Tone implements Generator {
    private static final double AMPLITUDE = 0.1 * 0x7fffff;

    private final int size;

    /** One period, which is one millisecond. */
    private final byte[] period;

    Tone(Format.Audio audio, int size) {
        this.size = size;
        period = new byte[audio.bytes(1)];
        int samples = period.length / audio.groupBytes();
        for (int at = 0; at < period.length; at += Format.Audio.SAMPLE_BYTES) {
            int sample = at / audio.groupBytes();
            int value = (int) Math.round(AMPLITUDE * Math.sin(2 * Math.PI * sample / samples));
            period[at] = (byte) (value >> 16);
            period[at + 1] = (byte) (value >> 8);
            period[at + 2] = (byte) value;
        }
    }

    @Override
    public void prepare(ByteBuffer out, int at) {
        // The phase differs from payload to payload.
    }

    @Override
    public void stamp(ByteBuffer out, int at, long number) {
        int phase = (int) (number * size % period.length);
        for (int offset = 0; offset < size; phase = 0) {
            int length = Math.min(period.length - phase, size - offset);
            out.put(at + offset, period, phase, length);
            offset += length;
        }
    }
}
