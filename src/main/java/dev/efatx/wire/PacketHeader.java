package dev.efatx.wire;

import java.nio.ByteBuffer;

/**
 * The header of a CDI data packet, version 2. One is reused for packet after packet, so its fields are plain. Between
 * efatx ends a token and a CRC32 follow CDI's fields, ahead of any extra data. Buffers must be little-endian.
 */
public final class PacketHeader {
    /** A payload's first packet; from some senders, a later one without an offset. */
    public static final int DATA = 0;

    /** A later packet. */
    public static final int DATA_WITH_OFFSET = 1;

    public static final int PROBE = 2;

    /** Between efatx ends: several whole payloads, as {@link Bundle} records. Its sequence number is their count. */
    public static final int BUNDLE = 16;

    /** The longest header, without extra data. */
    public static final int MAX_LENGTH = 55;

    /** An SDK receiver cannot reassemble a payload of more packets. */
    public static final int CDI_MAX_PACKETS = 5000;

    public static final int PROBE_SIZE = 1024;

    private static final int COMMON = 9;
    private static final int FIRST = 47;
    private static final int WITH_OFFSET = 13;
    private static final int SEAL = 8;

    private final boolean sealed;

    public int type;
    public int sequence;
    public int payloadNumber;
    public int packetId;
    public int offset;

    // In a first packet only.
    public int payloadSize;
    public long latencyLimitMicros;
    public long timestampNanos;
    public long userData;
    public int extraSize;
    public long sendTimeMicros;

    // Between efatx ends only. The CRC counts in a payload's last packet, and in a bundle.
    public int token;
    public int crc;

    /** A header for an efatx peer if {@code sealed}, else plain CDI. */
    public PacketHeader(boolean sealed) {
        this.sealed = sealed;
    }

    /** How many probes prove the data path. An SDK receiver counts exactly 1000. */
    public static int probes(boolean sealed) {
        return sealed ? 4 : 1000;
    }

    public int firstLength() {
        return FIRST + seal();
    }

    public int laterLength() {
        return WITH_OFFSET + seal();
    }

    public int bundleLength() {
        return COMMON + seal();
    }

    public boolean isFirst() {
        return sequence == 0 && (type == DATA || type == PROBE);
    }

    /** The length up to the extra data. */
    public int length() {
        return (isFirst() ? FIRST : type == DATA_WITH_OFFSET ? WITH_OFFSET : COMMON) + seal();
    }

    /** Writes the header and returns its {@link #length}. */
    public int write(ByteBuffer out, int at) {
        out.put(at, (byte) type)
                .putChar(at + 1, (char) sequence)
                .putChar(at + 3, (char) payloadNumber)
                .putInt(at + 5, packetId);
        if (isFirst()) {
            out.putInt(at + 9, payloadSize).putLong(at + 13, latencyLimitMicros);
            Timestamps.write(out, at + 21, timestampNanos);
            out.putLong(at + 29, userData).putChar(at + 37, (char) extraSize).putLong(at + 39, sendTimeMicros);
        } else if (type == DATA_WITH_OFFSET) {
            out.putInt(at + 9, offset);
        }
        int length = length();
        if (sealed) {
            out.putInt(at + length - SEAL, token).putInt(at + length - Integer.BYTES, crc);
        }
        return length;
    }

    /** Puts the CRC into a sealed header that has been written. */
    public void writeCrc(ByteBuffer out, int at, int value) {
        out.putInt(at + length() - Integer.BYTES, value);
    }

    /** Reads a packet's header; false if the packet is too short for it and its extra data, or of no known type. */
    public boolean read(ByteBuffer in, int at, int packetLength) {
        if (packetLength < COMMON) {
            return false;
        }
        type = in.get(at) & 0xff;
        sequence = in.getChar(at + 1);
        payloadNumber = in.getChar(at + 3);
        packetId = in.getInt(at + 5);
        int length = length();
        if (packetLength < length || (type > PROBE && !(sealed && type == BUNDLE))) {
            return false;
        }
        extraSize = 0;
        if (isFirst()) {
            payloadSize = in.getInt(at + 9);
            latencyLimitMicros = in.getLong(at + 13);
            timestampNanos = Timestamps.read(in, at + 21);
            userData = in.getLong(at + 29);
            extraSize = in.getChar(at + 37);
            sendTimeMicros = in.getLong(at + 39);
        } else if (type == DATA_WITH_OFFSET) {
            offset = in.getInt(at + 9);
        }
        if (sealed) {
            token = in.getInt(at + length - SEAL);
            crc = in.getInt(at + length - Integer.BYTES);
        }
        return packetLength >= length + extraSize;
    }

    /** Where a first packet's metadata, which the CRC covers, begins: every field from the payload's size on. */
    public static int metadataOffset() {
        return COMMON;
    }

    public static int metadataLength() {
        return FIRST - COMMON;
    }

    private int seal() {
        return sealed ? SEAL : 0;
    }
}
