package dev.efatx.tx.path;

import dev.efatx.config.EndpointSpec;
import dev.efatx.fabric.Batch;
import dev.efatx.fabric.Channel.Registration;
import dev.efatx.fabric.NativeMemory;
import dev.efatx.fabric.Provider;
import dev.efatx.loop.Agreement;
import dev.efatx.memory.Registrations;
import dev.efatx.tx.queue.Payload;
import dev.efatx.tx.queue.Stream;
import dev.efatx.wire.Bundle;
import dev.efatx.wire.Checksum;
import dev.efatx.wire.ExtraData;
import dev.efatx.wire.PacketHeader;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.WeakHashMap;

/** Turns payloads into packets: a header in the window, and a body, mostly where the payload lies. Small ones are bundled. */
final class Packetizer {
    /** Above this, a copy costs more than a packet. */
    private static final int LARGEST_BUNDLED = 16 * 1024;

    private static final byte[] PROBE_BODY = new byte[PacketHeader.PROBE_SIZE];

    static {
        Arrays.fill(PROBE_BODY, (byte) 'A');
    }

    private final Agreement agreement;
    private final Window window;
    private final Registrations regions;
    private final long queueDescriptor;
    private final PacketHeader header;
    private final Checksum checksum = new Checksum();
    private final int bundleBytes;
    private final int largestBundled;

    /** The efa fabric copies a packet that has two pieces. Doing that here, a batch at a time, is quicker. */
    private final boolean copiesQueue;

    private long probes;

    /** How many payloads each stream has begun on this connection. A stream that is declared anew starts again. */
    private final Map<Stream, long[]> begun = new WeakHashMap<>();

    /** How many packets the current payload has; 0 between payloads. */
    private int sequence;

    private int payloadNumber;

    /** How much of the current payload is in packets. */
    private int offset;

    private long bundleAddress;
    private int bundleEnd;
    private int bundled;

    Packetizer(Agreement agreement, Window window, Registrations regions, long queueDescriptor) {
        payloadNumber = agreement.firstPayloadNumber();
        this.agreement = agreement;
        this.window = window;
        this.regions = regions;
        this.queueDescriptor = queueDescriptor;
        copiesQueue = agreement.offer().provider() == Provider.EFA;
        header = new PacketHeader(agreement.efatx());
        header.token = agreement.token();

        bundleBytes = Math.min(agreement.packetSize(), Bundle.LARGEST);
        largestBundled = agreement.efatx()
                ? Math.min(LARGEST_BUNDLED, (bundleBytes - header.bundleLength()) / 2 - Bundle.RECORD)
                : 0;
    }

    /** The memory that one packet needs in the window: all of it, if it may be a bundle or be copied. */
    static int slotBytes(Agreement agreement) {
        return Math.max(
                PacketHeader.MAX_LENGTH + ExtraData.WITH_CONFIG,
                agreement.offer().pinsMemory()
                        ? agreement.packetSize()
                        : agreement.efatx() ? Math.min(agreement.packetSize(), Bundle.LARGEST) : 0);
    }

    int bundleBytes() {
        return bundleBytes;
    }

    /** What first packets carry from now on. The SDK counts a payload as late if it takes longer than the limit. */
    void sendingAt(long epochNanos, EndpointSpec spec) {
        header.latencyLimitMicros = (spec.deadline() != null ? spec.deadline() : spec.timeout()).toNanos() / 1000;
        header.sendTimeMicros = epochNanos / 1000;
    }

    boolean hasProbesLeft() {
        return probes < PacketHeader.probes(agreement.efatx());
    }

    /** The number that the peer expects next, if every payload that has begun is whole. */
    OptionalInt nextPayloadNumber() {
        return sequence > 0 ? OptionalInt.empty() : OptionalInt.of(payloadNumber & 0xffff);
    }

    /** Adds a probe. Those after the handshake's are bare headers, which an efatx peer ignores. */
    void addProbe(Batch batch) {
        PacketHeader probe = new PacketHeader(agreement.efatx());
        int size = hasProbesLeft() ? Math.min(PacketHeader.PROBE_SIZE, agreement.packetSize()) : probe.bundleLength();
        probe.type = PacketHeader.PROBE;
        probe.sequence = hasProbesLeft() ? (int) probes : 1;
        probe.packetId = (int) probes++;
        probe.payloadSize = size;
        probe.sendTimeMicros = header.sendTimeMicros;
        probe.token = agreement.token();
        int length = probe.write(window.bytes(), window.nextOffset());
        window.bytes().put(window.nextOffset() + length, PROBE_BODY, 0, size - length);
        window.add(batch, size);
    }

    /** How many packets a payload of this size will take on its own, if it is the stream's next. */
    int packets(Stream stream, int size) {
        int first = room(stream, header.firstLength() + stream.extraData(configIsDue(stream)).length);
        return size <= first ? 1 : 1 + Math.ceilDiv(size - first, room(stream, header.laterLength()));
    }

    /** The largest payload of a stream that fits so many packets. */
    long capacity(Stream stream, int packets) {
        return room(stream, header.firstLength() + stream.extraData(configIsDue(stream)).length)
                + (packets - 1L) * room(stream, header.laterLength());
    }

    /** Adds a payload's next packet to the batch, and returns whether that was its last. */
    boolean addPacket(Batch batch, Payload payload, int start, int size) {
        ByteBuffer out = window.bytes();
        int at = window.nextOffset();
        boolean first = sequence == 0;
        int headLength;
        number(first ? PacketHeader.DATA : PacketHeader.DATA_WITH_OFFSET, sequence);
        if (first) {
            byte[] extra = payload.stream.extraData(configIsDue(payload.stream));
            began(payload.stream);
            offset = 0;
            header.payloadSize = size;
            header.timestampNanos = payload.timestamp;
            header.userData = payload.userData;
            header.extraSize = extra.length;
            out.put(at + header.firstLength(), extra);
            headLength = header.firstLength() + extra.length;
        } else {
            header.offset = offset;
            headLength = header.laterLength();
        }
        long body = payload.address + start + offset;
        int length = Math.min(size - offset, room(payload.stream, headLength));
        long descriptor = queueDescriptor;
        boolean copied = payload.slice == null ? copiesQueue : regions.copies(payload.slice.region());
        if (payload.slice != null && !copied) {
            Registration piece = regions.at(body);
            length = (int) Math.min(length, piece.address() + piece.length() - body);
            descriptor = piece.descriptor();
        }
        boolean last = offset + length == size;
        header.write(out, at);
        if (agreement.checksum()) {
            if (first) {
                checksum.reset();
                checksum.addMetadata(out, at, header);
            }
            checksum.add(payload.bytes, payload.at + start + offset, length);
            if (last) {
                header.writeCrc(out, at, checksum.value());
            }
        }
        offset += length;
        sequence = last ? 0 : sequence + 1;
        payloadNumber += last ? 1 : 0;
        if (copied) {
            NativeMemory.copy(body, window.nextAddress() + headLength, length);
            window.add(batch, headLength + length);
            return last;
        }
        Batch.Entry entry = window.add(batch, headLength);
        entry.body = body;
        entry.bodyLength = length;
        entry.bodyDescriptor = descriptor;
        return last;
    }

    boolean suitsBundle(Payload payload, int size) {
        return size <= largestBundled && payload.slice == null && !configIsDue(payload.stream);
    }

    void beginBundle() {
        bundleAddress = window.nextAddress();
        bundleEnd = header.bundleLength();
        bundled = 0;
    }

    boolean fitsBundle(Payload payload, int size) {
        return suitsBundle(payload, size)
                && bundleEnd + Bundle.RECORD + size <= bundleBytes
                && bundled < Bundle.MAX_PAYLOADS;
    }

    void addToBundle(Payload payload, int start, int size) {
        long at = bundleAddress + bundleEnd;
        bundleEnd = Objects.checkIndex(bundleEnd + Bundle.RECORD + size, bundleBytes + 1);
        Bundle.write(at, size, payload.stream.id, payload.timestamp, payload.userData);
        NativeMemory.copy(payload.address + start, at + Bundle.RECORD, size);
        bundled++;
        began(payload.stream);
    }

    void endBundle(Batch batch) {
        int at = window.nextOffset();
        number(PacketHeader.BUNDLE, bundled);
        int length = header.write(window.bytes(), at);
        if (agreement.checksum()) {
            checksum.reset();
            checksum.add(window.bytes(), at + length, bundleEnd - length);
            header.writeCrc(window.bytes(), at, checksum.value());
        }
        payloadNumber += bundled;
        window.add(batch, bundleEnd);
    }

    private boolean configIsDue(Stream stream) {
        if (stream.configEvery < 0) {
            return false;
        }
        long[] count = begun.get(stream);
        return count == null || (stream.configEvery > 0 && count[0] % stream.configEvery == 0);
    }

    private void began(Stream stream) {
        if (stream.configEvery >= 0) {
            begun.computeIfAbsent(stream, _ -> new long[1])[0]++;
        }
    }

    private void number(int type, int sequence) {
        header.type = type;
        header.sequence = sequence;
        header.payloadNumber = payloadNumber;
        header.packetId = (int) (window.next() - probes);
    }

    /** The body that fits beside a header: whole groups, if even one fits. */
    private int room(Stream stream, int headLength) {
        int room = agreement.packetSize() - headLength;
        return stream.groupBytes == 1 || room < stream.groupBytes ? room : room - room % stream.groupBytes;
    }
}
