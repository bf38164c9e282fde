package dev.efatx.strict;

import dev.efatx.fabric.Batch;
import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Completions;
import dev.efatx.fabric.FabricException;
import dev.efatx.fabric.NativeMemory;
import dev.efatx.fabric.Offer;
import dev.efatx.strict.Faults.Place;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;

/** One channel of a {@link StrictFabric}. Packets move only inside {@link #poll}, as under manual progress. */
final class StrictChannel implements Channel {
    /** One post in so many is refused, and one poll in so many leaves the rest of what is ready for later. */
    private static final int ODDS = 6;

    /** Unlike tcp's, which it ignores, no two descriptors are alike, even on different channels. */
    private static final AtomicLong DESCRIPTORS = new AtomicLong(0x5717_0000);

    private static final byte[] GARBAGE = new byte[StrictFabric.MTU];

    static {
        Arrays.fill(GARBAGE, (byte) 0xa5);
    }

    private record Completed(int slot, int length) {}

    private final StrictFabric fabric;
    private final Faults faults;
    private final Channel real;
    private final Offer offer;
    private final int slots;
    private final byte[] address;
    private final SplittableRandom random;
    private final Map<Long, Registration> registrations = new HashMap<>();
    private final Map<Integer, Operation> inFlight = new HashMap<>();

    /** Sends with FI_MORE that no send without it has followed yet. */
    private final List<Operation> deferred = new ArrayList<>();

    /** What the real provider has not been given yet. */
    private final List<Operation> waiting = new ArrayList<>();

    private final List<Completed> completed = new ArrayList<>();
    private final Completions found = new Completions();
    private final Batch one = new Batch(1);
    private Thread owner = Thread.currentThread();
    private boolean handedOff;
    private boolean connected;
    private boolean closed;
    private boolean backingOff;

    /** The caller tried to end its batch and was refused, so it is not to blame for it being open. */
    private boolean refusedToEndBatch;

    StrictChannel(StrictFabric fabric, Channel real, Offer offer, int slots, byte[] address, SplittableRandom random) {
        this.fabric = fabric;
        this.real = real;
        this.offer = offer;
        this.slots = slots;
        this.address = address;
        this.random = random;
        faults = fabric.faults();
    }

    synchronized int sendsInFlight() {
        return inFlight(true);
    }

    @Override
    public Offer offer() {
        return offer;
    }

    @Override
    public synchronized byte[] address() {
        enter("address");
        return address.clone();
    }

    @Override
    public synchronized void connect(byte[] peer) {
        enter("connect");
        fabric.require(!connected, "a second address was inserted without removing the first");
        real.connect(fabric.resolve(peer));
        connected = true;
    }

    @Override
    public synchronized Registration register(long start, long length, boolean forReceiving) {
        enter("register");
        fabric.requireWorker("register");
        long descriptor = DESCRIPTORS.incrementAndGet();
        registrations.put(descriptor, real.register(start, length, forReceiving));
        return new Registration(start, length, descriptor, descriptor);
    }

    @Override
    public synchronized void deregister(Registration registration) {
        enter("deregister");
        fabric.requireWorker("deregister");
        Registration known = registrations.get(registration.descriptor());
        fabric.require(known != null, "a registration was closed that is not live");
        fabric.require(
                inFlight.values().stream().noneMatch(operation -> operation.uses(known)),
                "a registration was closed with work in flight");
        requireMapped(known);
        registrations.remove(registration.descriptor());
        real.deregister(known);
    }

    @Override
    public synchronized int send(Batch batch) {
        enter("send");
        fabric.require(connected, "a send has no peer address");
        faults.strike(Place.POST, "fi_sendmsg", FabricException.NO_SLOT);
        for (int i = 0; i < batch.size(); i++) {
            Batch.Entry entry = batch.get(i);
            Operation send = checked(entry, true);
            if (backingOff || random.nextInt(ODDS) == 0) {
                backingOff = faults.backsOff();
                refusedToEndBatch = !entry.more;
                return i;
            }
            refusedToEndBatch = false;
            inFlight.put(entry.slot, send);
            deferred.add(send);
            if (!entry.more) {
                waiting.addAll(deferred);
                deferred.clear();
            }
        }
        return batch.size();
    }

    @Override
    public synchronized int receive(Batch batch) {
        enter("receive");
        for (int i = 0; i < batch.size(); i++) {
            Batch.Entry entry = batch.get(i);
            Operation receive = checked(entry, false);
            if (random.nextInt(ODDS) == 0) {
                return i;
            }
            // The device may write from now on, so whoever still reads the buffer must get nothing of use.
            NativeMemory.view(entry.head, entry.headLength).put(GARBAGE, 0, Math.min(entry.headLength, GARBAGE.length));
            inFlight.put(entry.slot, receive);
            waiting.add(receive);
        }
        return batch.size();
    }

    @Override
    public synchronized int poll(Completions completions) {
        enter("poll");
        fabric.require(deferred.isEmpty() || refusedToEndBatch, "an FI_MORE batch was left open");
        backingOff = false;
        refusedToEndBatch = false;
        if (connected) {
            faults.strike(Place.NULL_CONTEXT, "completion", FabricException.NO_SLOT);
        }
        forward();
        collect();
        int count = 0;
        while (!completed.isEmpty() && count < Completions.CAPACITY && random.nextInt(ODDS) != 0) {
            Completed next = completed.remove(random.nextInt(completed.size()));
            finish(next);
            completions.set(count++, next.slot(), next.length());
        }
        return count;
    }

    @Override
    public synchronized void checkEvents() {
        enter("checkEvents");
        faults.strike(connected ? Place.TRANSMITTER_EVENT : Place.RECEIVER_EVENT, "event", FabricException.NO_SLOT);
        real.checkEvents();
    }

    @Override
    public int waitDescriptor() {
        return -1;
    }

    @Override
    public boolean maySleep() {
        fabric.require(false, "fi_trywait was called without a wait descriptor");
        return false;
    }

    @Override
    public synchronized void handOff() {
        enter("handOff");
        handedOff = true;
    }

    @Override
    public void close() {
        boolean transmits;
        synchronized (this) {
            enter("close");
            fabric.requireWorker("close");
            closed = true;
            transmits = connected;
        }
        faults.passClose(transmits);
        synchronized (this) {
            try {
                // The device may read until this call returns.
                registrations.values().forEach(this::requireMapped);
                inFlight.values().forEach(this::requireIntact);
            } finally {
                real.close();
                fabric.closed(this, address);
            }
        }
    }

    private void enter(String call) {
        fabric.require(!closed, call + " was called on a closed channel");
        Thread caller = Thread.currentThread();
        if (handedOff) {
            fabric.require(!caller.equals(owner), call + " was called by the thread that had given the channel up");
            owner = caller;
            handedOff = false;
        }
        fabric.require(caller.equals(owner), call + " was called by another thread without a hand-off");
    }

    private Operation checked(Batch.Entry entry, boolean sending) {
        fabric.require(entry.slot >= 0 && entry.slot < slots, "a slot has no context");
        fabric.require(!inFlight.containsKey(entry.slot), "a slot is already in flight");

        List<Operation.Part> parts = new ArrayList<>();
        parts.add(part(entry.head, entry.headLength, entry.headDescriptor));
        if (entry.bodyLength != 0) {
            parts.add(part(entry.body, entry.bodyLength, entry.bodyDescriptor));
        }
        return Operation.of(entry.slot, sending, parts);
    }

    private Operation.Part part(long start, int length, long descriptor) {
        return new Operation.Part(start, length, registrations.get(descriptor));
    }

    private int inFlight(boolean sending) {
        return (int) inFlight.values().stream()
                .filter(operation -> operation.sending() == sending)
                .count();
    }

    /** Gives the real provider some of what is waiting, in any order. */
    private void forward() {
        Faults.Wire wire = connected ? faults.wire() : Faults.Wire.CARRIES;
        while (wire != Faults.Wire.STALLS && !waiting.isEmpty() && random.nextInt(ODDS) != 0) {
            int index = random.nextInt(waiting.size());
            Operation next = waiting.get(index);
            if (wire == Faults.Wire.SWALLOWS) {
                completed.add(new Completed(next.slot(), 0));
            } else if (!post(next)) {
                return;
            }
            waiting.remove(index);
        }
    }

    private boolean post(Operation operation) {
        operation.addTo(one);
        try {
            return (operation.sending() ? real.send(one) : real.receive(one)) == 1;
        } finally {
            one.remove(1);
        }
    }

    private void collect() {
        try {
            for (int i = 0, count = real.poll(found); i < count; i++) {
                completed.add(new Completed(found.slot(i), found.length(i)));
            }
        } catch (FabricException e) {
            inFlight.remove(e.slot());
            throw e;
        }
    }

    private void finish(Completed done) {
        Operation operation = inFlight.remove(done.slot());
        requireIntact(operation);
        if (operation.sending()) {
            faults.strike(Place.SEND_COMPLETION, "completion", done.slot());
        } else if (faults.takeFlip()) {
            ByteBuffer last = NativeMemory.view(operation.parts().getFirst().address() + done.length() - 1, 1);
            last.put(0, (byte) (last.get(0) ^ 1));
        }
    }

    private void requireIntact(Operation operation) {
        fabric.require(operation.isIntact(), "a buffer changed while its send was in flight");
    }

    private void requireMapped(Registration registered) {
        fabric.require(
                AddressSpace.isReadable(registered.address(), registered.length()),
                "memory was freed while it was registered");
    }
}
