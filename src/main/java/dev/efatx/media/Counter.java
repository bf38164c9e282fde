package dev.efatx.media;

import java.nio.ByteBuffer;

/**
 * The pattern that the SDK's test application calls INC, in little-endian 64-bit words: the first holds the stream id
 * in its top byte and the payload's number below, and the rest count from 0.
 */
record Counter(int stream, int size) implements Generator {
    @Override
    public void prepare(ByteBuffer out, int at) {
        for (int offset = Long.BYTES; offset < size; offset += Long.BYTES) {
            put(out, at, offset, offset / Long.BYTES - 1);
        }
    }

    @Override
    public void stamp(ByteBuffer out, int at, long number) {
        put(out, at, 0, (long) stream << 56 | number);
    }

    private void put(ByteBuffer out, int at, int offset, long word) {
        if (offset + Long.BYTES <= size) {
            out.putLong(at + offset, word);
        } else {
            for (int i = 0; offset + i < size; i++) {
                out.put(at + offset + i, (byte) (word >>> (i * Byte.SIZE)));
            }
        }
    }
}
