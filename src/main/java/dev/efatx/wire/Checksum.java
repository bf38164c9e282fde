package dev.efatx.wire;

import java.nio.ByteBuffer;
import java.util.zip.CRC32;

/** A running CRC32 over ranges of native memory, without an allocation. */
public final class Checksum {
    private final CRC32 crc = new CRC32();

    public void reset() {
        crc.reset();
    }

    /** Adds a range. The buffer is whole again afterwards, as absolute reads need it. */
    public void add(ByteBuffer bytes, int at, int length) {
        crc.update(bytes.limit(at + length).position(at));
        bytes.clear();
    }

    /** Adds what describes a payload: its first packet's metadata, and the extra data after that header. */
    public void addMetadata(ByteBuffer packet, int at, PacketHeader header) {
        add(packet, at + PacketHeader.metadataOffset(), PacketHeader.metadataLength());
        add(packet, at + header.firstLength(), header.extraSize);
    }

    public int value() {
        return (int) crc.getValue();
    }
}
