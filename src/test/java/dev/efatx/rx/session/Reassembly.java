package dev.efatx.rx.session;

import dev.efatx.fabric.Batch;
import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Completions;
import dev.efatx.fabric.NativeMemory;
import dev.efatx.fabric.Offer;
import dev.efatx.fabric.Provider;
import dev.efatx.memory.Heap;
import dev.efatx.tx.path.Packets;
import dev.efatx.wire.ExtraData;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The real inbox, sequencer and assembler without a fabric: packets in, payloads out. */
final class Reassembly implements Assembler.Outlet {
    static final int MAX_PAYLOAD = 64 * 1024;

    record Whole(int stream, ByteBuffer bytes, long timestamp, long userData) {}

    final List<Whole> payloads = new ArrayList<>();
    final List<String> losses = new ArrayList<>();
    final List<ExtraData.Config> configs = new ArrayList<>();
    final PacketStats figures = new PacketStats();

    private final ByteBuffer buffer = ByteBuffer.allocate(MAX_PAYLOAD);
    private final BooleanSupplier full;
    private int reserved;

    private Reassembly(BooleanSupplier full) {
        this.full = full;
    }

    /** Feeds the packets in the order given. Whenever {@code full} says so, the output has no room for now. */
    static Reassembly of(List<byte[]> packets, int packetSize, boolean efatx, boolean checked, BooleanSupplier full) {
        Reassembly outlet = new Reassembly(full);
        Feed feed = new Feed(packets, packetSize);
        Inbox inbox = new Inbox(feed, packetSize);
        try {
            Assembler assembler = new Assembler(outlet, efatx, checked);
            Sequencer sequencer = new Sequencer(inbox, assembler, outlet.figures, efatx, Packets.TOKEN);
            while (sequencer.isStalled() || inbox.poll(sequencer) > 0) {
                if (sequencer.isStalled()) {
                    sequencer.resume();
                }
            }
            assembler.abandon();
            require(feed.packets.isEmpty(), "the inbox ran out of buffers");
            require(outlet.reserved == 0, "a reserved block was never given back");
        } finally {
            inbox.close();
        }
        return outlet;
    }

    @Override
    public int maxPayloadSize() {
        return MAX_PAYLOAD;
    }

    /** The block is at the buffer's very end, so that a write past it throws. */
    @Override
    public int reserve(int stream, int size) {
        require(reserved == 0 && size > 0 && size <= MAX_PAYLOAD, "a block of " + size + " bytes was asked for");
        if (full.getAsBoolean()) {
            return Heap.NO_ROOM;
        }
        reserved = size;
        return MAX_PAYLOAD - size;
    }

    @Override
    public ByteBuffer buffer() {
        return buffer;
    }

    @Override
    public void deliver(int stream, int offset, int size, long timestamp, long userData) {
        abandon(stream, offset, size);
        payloads.add(new Whole(stream, ByteBuffer.allocate(size).put(0, buffer, offset, size), timestamp, userData));
    }

    @Override
    public void abandon(int stream, int offset, int size) {
        require(size == reserved && offset == MAX_PAYLOAD - size, "a block was given back that was not reserved");
        reserved = 0;
    }

    @Override
    public void describe(int stream, ExtraData.@Nullable Config config, long sendTimeMicros, long latencyLimitMicros) {
        if (config != null) {
            configs.add(config);
        }
    }

    @Override
    public void lost(String cause, String detail) {
        losses.add(cause);
    }

    private static void require(boolean holds, String violation) {
        if (!holds) {
            throw new AssertionError(violation);
        }
    }

    /** A channel that only receives. */
    private static final class Feed implements Channel {
        private record Posted(int slot, long address) {}

        private final Queue<byte[]> packets;
        private final Queue<Posted> posted = new ArrayDeque<>();
        private final int packetSize;

        Feed(List<byte[]> packets, int packetSize) {
            this.packets = new ArrayDeque<>(packets);
            this.packetSize = packetSize;
        }

        @Override
        public Offer offer() {
            return new Offer(Provider.TCP, "none", 4, 4, 256, packetSize, packetSize, packetSize, false, true);
        }

        @Override
        public Registration register(long address, long length, boolean forReceiving) {
            return new Registration(address, length, 0, 0);
        }

        @Override
        public int receive(Batch batch) {
            for (int i = 0; i < batch.size(); i++) {
                posted.add(new Posted(batch.get(i).slot, batch.get(i).head));
            }
            return batch.size();
        }

        @Override
        public int poll(Completions completions) {
            int count = 0;
            while (!posted.isEmpty() && !packets.isEmpty()) {
                Posted into = posted.remove();
                byte[] packet = packets.remove();
                NativeMemory.view(into.address(), packetSize).put(packet);
                completions.set(count++, into.slot(), packet.length);
            }
            return count;
        }

        @Override
        public void close() {
            posted.clear();
        }

        @Override
        public byte[] address() {
            throw new UnsupportedOperationException();
        }

        @Override
        public void connect(byte[] peer) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void deregister(Registration registration) {
            throw new UnsupportedOperationException();
        }

        @Override
        public int send(Batch batch) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void checkEvents() {
            throw new UnsupportedOperationException();
        }

        @Override
        public int waitDescriptor() {
            return -1;
        }

        @Override
        public boolean maySleep() {
            return false;
        }

        @Override
        public void handOff() {
            throw new UnsupportedOperationException();
        }
    }
}
