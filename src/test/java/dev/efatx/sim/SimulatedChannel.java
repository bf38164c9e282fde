package dev.efatx.sim;

import dev.efatx.fabric.Batch;
import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Completions;
import dev.efatx.fabric.FabricException;
import dev.efatx.fabric.NativeMemory;
import dev.efatx.fabric.Offer;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Queue;
import java.util.Set;

/** A channel whose packets cross a {@link World}. A send completes once the peer has had a buffer for it. */
final class SimulatedChannel implements Channel {
    private record Buffer(int slot, long address) {}

    private record Packet(ByteBuffer bytes, Runnable taken) {}

    /** A negative length is a failure. */
    private record Completed(int slot, int length) {}

    private final SimulatedHost host;
    private final World world;
    private final Offer offer;
    private final int id;
    private final Queue<Buffer> posted = new ArrayDeque<>();
    private final Queue<Packet> arrived = new ArrayDeque<>();
    private final Queue<Completed> completed = new ArrayDeque<>();
    private final Set<Integer> inFlight = new HashSet<>();
    private long peer;
    private boolean closed;
    private long linkFreeAt;

    SimulatedChannel(SimulatedHost host, Offer offer) {
        this.host = host;
        this.offer = offer;
        world = host.world;
        id = world.nextPort();
        world.channels.put((long) id, this);
    }

    @Override
    public Offer offer() {
        return offer;
    }

    @Override
    public byte[] address() {
        return ByteBuffer.allocate(ADDRESS_BYTES).putLong(id).array();
    }

    @Override
    public void connect(byte[] address) {
        peer = ByteBuffer.wrap(address).getLong();
    }

    @Override
    public Registration register(long address, long length, boolean forReceiving) {
        return new Registration(address, length, address, address);
    }

    @Override
    public void deregister(Registration registration) {
        require(inFlight.isEmpty(), "a registration was closed with work in flight");
    }

    @Override
    public int send(Batch batch) {
        for (int i = 0; i < batch.size(); i++) {
            if (world.chance(0.05)) {
                return i;
            }
            Batch.Entry entry = batch.get(i);
            occupy(entry.slot);
            transmit(entry.slot, entry.head, entry.headLength, entry.body, entry.bodyLength);
        }
        return batch.size();
    }

    @Override
    public int receive(Batch batch) {
        for (int i = 0; i < batch.size(); i++) {
            occupy(batch.get(i).slot);
            posted.add(new Buffer(batch.get(i).slot, batch.get(i).head));
        }
        match();
        return batch.size();
    }

    @Override
    public int poll(Completions completions) {
        require(!closed, "a closed channel was polled");
        int count = 0;
        while (!completed.isEmpty() && (count == 0 || completed.element().length() >= 0)) {
            Completed next = completed.remove();
            inFlight.remove(next.slot());
            if (next.length() < 0) {
                throw new FabricException("completion", "the packet did not get through", null, next.slot());
            }
            completions.set(count++, next.slot(), next.length());
        }
        return count;
    }

    @Override
    public void checkEvents() {
        require(!closed, "a closed channel's events were read");
    }

    @Override
    public int waitDescriptor() {
        return host.hasWaitDescriptors() ? id : -1;
    }

    @Override
    public boolean maySleep() {
        return completed.isEmpty();
    }

    @Override
    public void handOff() {
        require(!closed, "a closed channel was handed off");
    }

    @Override
    public void close() {
        require(!closed, "a channel was closed twice");
        closed = true;
        world.channels.remove((long) id);
    }

    private void occupy(int slot) {
        require(!closed && inFlight.add(slot), "a slot was posted twice, or on a closed channel");
        require(inFlight.size() <= offer.sendQueue(), "the queue was overrun");
    }

    private void transmit(int slot, long head, int headLength, long body, int bodyLength) {
        byte[] bytes = gather(head, headLength, body, bodyLength);
        Runnable confirm = () -> world.across(() -> {
            require(
                    closed || Arrays.equals(bytes, gather(head, headLength, body, bodyLength)),
                    "a buffer changed while its send was in flight");
            complete(slot, 0);
        });
        if (host.isUnplugged()) {
            return;
        }
        if (world.chance(world.weather.damage())) {
            damage(slot, bytes, confirm);
            return;
        }
        carry(slot, new Packet(ByteBuffer.wrap(bytes), confirm));
        if (world.chance(world.weather.duplication())) {
            carry(-1, new Packet(ByteBuffer.wrap(bytes), () -> {}));
        }
    }

    private void damage(int slot, byte[] bytes, Runnable confirm) {
        switch (world.random.nextInt(4)) {
            case 0 -> world.across(() -> complete(slot, -1));
            case 1 -> confirm.run();
            case 2 -> {
                byte[] flipped = bytes.clone();
                flipped[world.random.nextInt(bytes.length)] ^= (byte) (1 << world.random.nextInt(8));
                carry(slot, new Packet(ByteBuffer.wrap(flipped), confirm));
            }
            default -> {
                // It neither arrives nor completes.
            }
        }
    }

    private void carry(int slot, Packet packet) {
        SimulatedChannel to = world.channels.get(peer);
        if (to == null || to.host.nanosPerByte == 0) {
            cross(slot, packet);
        } else {
            linkFreeAt = Math.max(linkFreeAt, world.now()) + packet.bytes().remaining() * to.host.nanosPerByte;
            world.at(linkFreeAt, () -> cross(slot, packet));
        }
    }

    /** A peer that has gone is sometimes reported, and sometimes just silent. */
    private void cross(int slot, Packet packet) {
        world.across(() -> {
            SimulatedChannel to = world.channels.get(peer);
            if (to != null && !to.host.isUnplugged()) {
                to.arrived.add(packet);
                to.match();
            } else if (slot >= 0 && peer % 2 == 0) {
                world.across(() -> complete(slot, -1));
            }
        });
    }

    private void match() {
        while (!posted.isEmpty() && !arrived.isEmpty()) {
            Buffer buffer = posted.remove();
            Packet packet = arrived.remove();
            NativeMemory.view(buffer.address(), packet.bytes().remaining())
                    .put(packet.bytes().array());
            complete(buffer.slot(), packet.bytes().remaining());
            packet.taken().run();
        }
    }

    private void complete(int slot, int length) {
        completed.add(new Completed(slot, length));
        host.signal(id);
    }

    private static byte[] gather(long head, int headLength, long body, int bodyLength) {
        ByteBuffer packet = ByteBuffer.allocate(headLength + bodyLength).put(NativeMemory.view(head, headLength));
        return (bodyLength == 0 ? packet : packet.put(NativeMemory.view(body, bodyLength))).array();
    }

    private static void require(boolean holds, String violation) {
        if (!holds) {
            throw new AssertionError(violation);
        }
    }
}
