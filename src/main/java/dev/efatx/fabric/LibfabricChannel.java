package dev.efatx.fabric;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** A channel on the real libfabric. One downcall posts a batch, and one reads completions. */
final class LibfabricChannel implements Channel {
    private static final long WORK = Glue.constant("work");
    private static final long SLOT = Glue.constant("work.slot");
    private static final long FLAGS = Glue.constant("work.flags");
    private static final long HEAD = Glue.constant("work.head");
    private static final long HEAD_LENGTH = Glue.constant("work.head_length");
    private static final long HEAD_DESC = Glue.constant("work.head_desc");
    private static final long BODY = Glue.constant("work.body");
    private static final long BODY_LENGTH = Glue.constant("work.body_length");
    private static final long BODY_DESC = Glue.constant("work.body_desc");
    private static final long COMPLETION = Glue.constant("completion");
    private static final long COMPLETED_SLOT = Glue.constant("completion.slot");
    private static final long COMPLETED_LENGTH = Glue.constant("completion.length");
    private static final long FI_MORE = Glue.constant("FI_MORE");
    private static final long FI_COMPLETION = Glue.constant("FI_COMPLETION");

    /** No batch is longer. */
    private static final int MAX_BATCH = 1024;

    private static final long CLOSE_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final long channel;
    private final Offer offer;
    private final Arena scratch = Arena.ofShared();
    private final MemorySegment work;
    private final MemorySegment completed =
            scratch.allocate(COMPLETION * Glue.constant("EFX_MAX_COMPLETIONS"), Long.BYTES);
    private final MemorySegment error = scratch.allocate(Glue.constant("error"), Long.BYTES);
    private final Set<Registration> registrations = new HashSet<>();
    private final int waitDescriptor;

    private final boolean closeSpins;
    private long sent;
    /** Completions that were read, failed ones included. A channel that sends has no others. */
    private long finished;

    LibfabricChannel(long channel, Offer offer, int slots, boolean closeSpins) {
        this.closeSpins = closeSpins;
        this.channel = channel;
        this.offer = offer;
        work = scratch.allocate(WORK * Math.min(slots, MAX_BATCH), Long.BYTES);
        waitDescriptor = Glue.call(_ -> (int) Glue.WAIT_FD.invokeExact(channel));
    }

    /**
     * The efa fabric makes and registers its receive buffers in the first read, which is too slow for an event loop. If
     * that fails, the channel is closed.
     */
    void makeReceivePool() {
        try {
            poll(new Completions());
            checkEvents();
        } catch (FabricException e) {
            close();
            throw new FabricException(
                    "the efa provider cannot make its receive buffers",
                    e.providerText(),
                    NativeMemory.MEMLOCK_HINT,
                    FabricException.NO_SLOT);
        }
    }

    @Override
    public Offer offer() {
        return offer;
    }

    @Override
    public byte[] address() {
        return Glue.call(arena -> {
            MemorySegment address = arena.allocate(ADDRESS_BYTES, Long.BYTES);
            check((int) Glue.ADDRESS_OF.invokeExact(channel, address, ADDRESS_BYTES, error.address()));
            return address.toArray(JAVA_BYTE);
        });
    }

    @Override
    public void connect(byte[] peer) {
        check(Glue.call(arena -> {
            MemorySegment address = arena.allocate(ADDRESS_BYTES, Long.BYTES).copyFrom(MemorySegment.ofArray(peer));
            return (int) Glue.CONNECT.invokeExact(channel, address, error.address());
        }));
    }

    @Override
    public Registration register(long address, long length, boolean forReceiving) {
        // FI_RECV asks for write access, which a read-only mapping cannot give.
        long access = Glue.constant(forReceiving ? "FI_RECV" : "FI_SEND");
        long handle =
                Glue.call(_ -> (long) Glue.REGISTER.invokeExact(channel, address, length, access, error.address()));
        if (handle == 0 && errorField("code") == Glue.constant("EFAULT")) {
            throw new Unwritable();
        }
        if (handle == 0) {
            throw Libfabric.failure(offer.provider(), error);
        }
        Registration registration =
                new Registration(address, length, handle, Glue.call(_ -> (long) Glue.DESCRIPTOR.invokeExact(handle)));
        registrations.add(registration);
        return registration;
    }

    @Override
    public void deregister(Registration registration) {
        check(Glue.call(_ -> (int) Glue.DEREGISTER.invokeExact(registration.handle(), error.address())));
        registrations.remove(registration);
    }

    @Override
    public int send(Batch batch) {
        int posted;
        try {
            posted = check((int)
                    Glue.SEND.invokeExact(channel, work.address(), describe(batch, Hints.SEND_FLAGS), error.address()));
        } catch (Throwable e) {
            throw Glue.unchecked(e);
        }
        sent += posted;
        // The efa fabric registers its send buffers in the first send, and if it cannot, says "try again" for ever.
        if (sent == 0 && offer.provider() == Provider.EFA) {
            throw new FabricException(
                    "the efa provider cannot make its send buffers",
                    "it refused the first send",
                    NativeMemory.MEMLOCK_HINT,
                    FabricException.NO_SLOT);
        }
        return posted;
    }

    @Override
    public int receive(Batch batch) {
        try {
            return check((int)
                    Glue.RECEIVE.invokeExact(channel, work.address(), describe(batch, FI_COMPLETION), error.address()));
        } catch (Throwable e) {
            throw Glue.unchecked(e);
        }
    }

    @Override
    public int poll(Completions completions) {
        int count;
        try {
            count = (int) Glue.POLL.invokeExact(channel, completed.address(), error.address());
        } catch (Throwable e) {
            throw Glue.unchecked(e);
        }
        finished += count >= 0 ? count : errorField("slot") >= 0 ? 1 : 0;
        check(count);
        for (int i = 0; i < count; i++) {
            long at = i * COMPLETION;
            completions.set(i, (int) completed.get(JAVA_LONG, at + COMPLETED_SLOT), (int)
                    completed.get(JAVA_LONG, at + COMPLETED_LENGTH));
        }
        return count;
    }

    @Override
    public void checkEvents() {
        try {
            check((int) Glue.CHECK_EVENTS.invokeExact(channel, error.address()));
        } catch (Throwable e) {
            throw Glue.unchecked(e);
        }
    }

    @Override
    public int waitDescriptor() {
        return waitDescriptor;
    }

    @Override
    public boolean maySleep() {
        try {
            return (int) Glue.MAY_SLEEP.invokeExact(channel) != 0;
        } catch (Throwable e) {
            throw Glue.unchecked(e);
        }
    }

    @Override
    public void handOff() {
        // FI_THREAD_DOMAIN asks only that calls do not overlap, and the executor orders them.
    }

    @Override
    public void close() {
        if (closeSpins) {
            awaitSends();
        }
        check(Glue.call(_ -> (int) Glue.CLOSE_ENDPOINT.invokeExact(channel, error.address())));
        List.copyOf(registrations).forEach(this::deregister);
        check(Glue.call(_ -> (int) Glue.CLOSE.invokeExact(channel, error.address())));
        scratch.close();
    }

    /** Waits, asleep, for what the provider's own close would wait for on a whole core. */
    private void awaitSends() {
        Completions ignored = new Completions();
        while (finished < sent) {
            try {
                if (poll(ignored) == 0) {
                    LockSupport.parkNanos(CLOSE_POLL_NANOS);
                }
            } catch (FabricException e) {
                if (e.slot() == FabricException.NO_SLOT) {
                    // The count may be wrong now, and only the provider knows.
                    return;
                }
            }
        }
    }

    private long errorField(String name) {
        return Libfabric.field(error, name);
    }

    private int describe(Batch batch, long flags) {
        int count = batch.size();
        for (int i = 0; i < count; i++) {
            Batch.Entry entry = batch.get(i);
            long at = i * WORK;
            work.set(JAVA_LONG, at + SLOT, entry.slot);
            work.set(JAVA_LONG, at + FLAGS, entry.more ? flags | FI_MORE : flags);
            work.set(JAVA_LONG, at + HEAD, entry.head);
            work.set(JAVA_LONG, at + HEAD_LENGTH, entry.headLength);
            work.set(JAVA_LONG, at + HEAD_DESC, entry.headDescriptor);
            work.set(JAVA_LONG, at + BODY, entry.body);
            work.set(JAVA_LONG, at + BODY_LENGTH, entry.bodyLength);
            work.set(JAVA_LONG, at + BODY_DESC, entry.bodyDescriptor);
        }
        return count;
    }

    private int check(int result) {
        if (result < 0) {
            throw Libfabric.failure(offer.provider(), error);
        }
        return result;
    }
}
