package dev.efatx.rx.session;

import dev.efatx.memory.Heap;
import dev.efatx.wire.Bundle;
import dev.efatx.wire.Checksum;
import dev.efatx.wire.ExtraData;
import dev.efatx.wire.PacketHeader;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Builds payloads from one transmitter's packets, which it is given in order, and checks them. */
public final class Assembler {
    /** What became of a packet. */
    enum Verdict {
        TAKEN,
        /** Taken, and no payload is unfinished. */
        LAST,
        /** Offer it again when the output has room. */
        NO_ROOM,
        /** It makes no sense here. The payload that it was part of is lost. */
        UNUSABLE
    }

    /** Where payloads go. */
    public interface Outlet {
        /** What {@link #reserve} returns when nobody wants the bytes, so that they need not be copied. */
        int UNWANTED = -2;

        int maxPayloadSize();

        /** The offset of a block of {@link #buffer}, or {@link #UNWANTED}, or {@link Heap#NO_ROOM}. */
        int reserve(int stream, int size);

        ByteBuffer buffer();

        /** A reserved payload is whole, and has passed its check. */
        void deliver(int stream, int offset, int size, long timestamp, long userData);

        /** A reserved payload will never be whole. */
        void abandon(int stream, int offset, int size);

        /** What the first packet of a payload that is about to be delivered said of it. */
        void describe(int stream, ExtraData.@Nullable Config config, long sendTimeMicros, long latencyLimitMicros);

        /** A payload is lost, for the cause {@code checksum} or {@code too-large}. */
        void lost(String cause, String detail);
    }

    /** A bundle is this large only if payloads were waiting for it, and then the next is seldom far behind. */
    private static final int BACKLOG_BYTES = 64 * 1024;

    private final Outlet outlet;
    private final boolean efatx;
    private final boolean checked;
    private final Checksum checksum = new Checksum();

    /** After damage nothing more is taken from an efatx peer: its connection is ending. */
    private boolean damaged;

    // The payload being assembled. Its size is 0 between payloads.
    private int size;
    private int filled;
    private int stream;
    private int offset;
    private long timestamp;
    private long userData;
    private long sendTimeMicros;
    private long latencyLimitMicros;
    private ExtraData.@Nullable Config config;

    /** Where to go on in a bundle that had to wait for room; 0 if none did. */
    private int bundleResumeAt;

    /** The length of the last packet, if that was a bundle. */
    private int lastBundle;

    Assembler(Outlet outlet, boolean efatx, boolean checked) {
        this.outlet = outlet;
        this.efatx = efatx;
        this.checked = checked;
    }

    boolean isAssembling() {
        return size > 0;
    }

    /** Whether a payload is unfinished, or the last packet showed that its transmitter has a backlog. */
    boolean expectsMore() {
        return isAssembling() || lastBundle >= BACKLOG_BYTES;
    }

    Verdict take(PacketHeader header, ByteBuffer packet, int at, int length) {
        if (damaged) {
            return Verdict.TAKEN;
        }
        lastBundle = header.type == PacketHeader.BUNDLE ? length : 0;
        if (header.type == PacketHeader.BUNDLE) {
            return isAssembling()
                    ? unusable("a bundle came inside a payload")
                    : unbundle(header, packet, at + header.length(), at + length);
        }
        int body = at + header.length() + header.extraSize;
        int bodyLength = at + length - body;
        if (header.isFirst()) {
            Verdict refusal = begin(header, packet, at, bodyLength);
            if (refusal != null) {
                return refusal;
            }
        } else if (!isAssembling()
                || bodyLength > size - filled
                || (header.type == PacketHeader.DATA_WITH_OFFSET && header.offset != filled)) {
            return unusable("a packet does not fit its payload");
        }
        if (checked) {
            checksum.add(packet, body, bodyLength);
        }
        if (offset != Outlet.UNWANTED) {
            outlet.buffer().put(offset + filled, packet, body, bodyLength);
        }
        filled += bodyLength;
        if (filled < size) {
            return Verdict.TAKEN;
        }
        if (checked && checksum.value() != header.crc) {
            return damage("a payload of " + size + " bytes failed its checksum");
        }
        size = 0;
        outlet.describe(stream, config, sendTimeMicros, latencyLimitMicros);
        outlet.deliver(stream, offset, filled, timestamp, userData);
        return Verdict.LAST;
    }

    /** Gives up an unfinished payload. */
    void abandon() {
        if (isAssembling()) {
            outlet.abandon(stream, offset, size);
            size = 0;
        }
    }

    private @Nullable Verdict begin(PacketHeader header, ByteBuffer packet, int at, int bodyLength) {
        if (isAssembling() || header.payloadSize == 0 || Integer.compareUnsigned(bodyLength, header.payloadSize) > 0) {
            return unusable("a first packet does not fit its payload");
        }
        if (Integer.compareUnsigned(header.payloadSize, outlet.maxPayloadSize()) > 0) {
            String detail = "a payload claims " + Integer.toUnsignedString(header.payloadSize)
                    + " bytes, and maxPayloadSize is " + outlet.maxPayloadSize();
            if (!efatx) {
                outlet.lost("too-large", detail);
            }
            return unusable(detail);
        }
        int extra = at + header.length();
        stream = ExtraData.stream(packet, extra, header.extraSize);
        offset = outlet.reserve(stream, header.payloadSize);
        if (offset == Heap.NO_ROOM) {
            return Verdict.NO_ROOM;
        }
        size = header.payloadSize;
        filled = 0;
        timestamp = header.timestampNanos;
        userData = header.userData;
        sendTimeMicros = header.sendTimeMicros;
        latencyLimitMicros = header.latencyLimitMicros;
        config = ExtraData.config(packet, extra, header.extraSize);
        if (checked) {
            checksum.reset();
            checksum.addMetadata(packet, at, header);
        }
        return null;
    }

    private Verdict unbundle(PacketHeader header, ByteBuffer packet, int start, int end) {
        if (bundleResumeAt == 0) {
            if (checked) {
                checksum.reset();
                checksum.add(packet, start, end - start);
                if (checksum.value() != header.crc) {
                    return damage("a packet of " + header.sequence + " payloads failed its checksum");
                }
            }
            if (!isWellFormed(packet, start, end, header.sequence)) {
                return unusable("a bundle does not hold what it says");
            }
        }
        for (int at = bundleResumeAt == 0 ? start : bundleResumeAt; at < end; ) {
            int length = Bundle.size(packet, at);
            int id = Bundle.stream(packet, at);
            int block = outlet.reserve(id, length);
            if (block == Heap.NO_ROOM) {
                bundleResumeAt = at;
                return Verdict.NO_ROOM;
            }
            if (block != Outlet.UNWANTED) {
                outlet.buffer().put(block, packet, at + Bundle.RECORD, length);
            }
            outlet.deliver(id, block, length, Bundle.timestampNanos(packet, at), Bundle.userData(packet, at));
            at += Bundle.RECORD + length;
        }
        bundleResumeAt = 0;
        return Verdict.LAST;
    }

    private boolean isWellFormed(ByteBuffer packet, int start, int end, int count) {
        int at = start;
        for (int i = 0; i < count; i++) {
            int length = end - at < Bundle.RECORD ? 0 : Bundle.size(packet, at);
            if (length <= 0 || length > end - at - Bundle.RECORD || length > outlet.maxPayloadSize()) {
                return false;
            }
            at += Bundle.RECORD + length;
        }
        return at == end;
    }

    /** An efatx peer sends no such packet, so it was damaged on the way. */
    private Verdict unusable(String detail) {
        if (efatx) {
            damage(detail);
        }
        abandon();
        return Verdict.UNUSABLE;
    }

    private Verdict damage(String detail) {
        damaged = true;
        outlet.lost("checksum", detail);
        abandon();
        return Verdict.TAKEN;
    }
}
