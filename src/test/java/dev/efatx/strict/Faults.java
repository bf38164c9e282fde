package dev.efatx.strict;

import dev.efatx.fabric.FabricException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/** What a test can make go wrong on a strict fabric, from any thread. */
public final class Faults {
    static final int PEER_GONE = 9;

    /** Where an injected error shows. */
    public enum Place {
        /** In place of a send's completion. */
        SEND_COMPLETION,
        /** In a transmitter's completion queue, with no operation named. */
        NULL_CONTEXT,
        /** As the result of posting a send. */
        POST,
        TRANSMITTER_EVENT,
        RECEIVER_EVENT
    }

    /** What becomes of packets that have been posted. */
    public enum Wire {
        CARRIES,
        /** They neither arrive nor complete, as with a receiver that has no buffers. */
        STALLS,
        /** They complete, as if the peer's device had them, and never reach its application. */
        SWALLOWS
    }

    private record Injected(Place place, int errno) {}

    private final AtomicReference<Injected> injected = new AtomicReference<>();
    private final AtomicBoolean flip = new AtomicBoolean();
    private final AtomicInteger hanging = new AtomicInteger();
    private volatile CompletableFuture<Boolean> closesMayEnd = CompletableFuture.completedFuture(true);
    private volatile Wire wire = Wire.CARRIES;
    private volatile boolean backsOff;
    private volatile boolean receiversHang;

    /** The text that the provider gives for one of its error numbers. */
    public static String text(int errno) {
        return "injected provider error " + errno;
    }

    /** Makes the next operation in that place fail with one of EFA's own error numbers. */
    public void inject(Place place, int errno) {
        injected.set(new Injected(place, errno));
    }

    /** Flips the last bit of the next packet that is received. */
    public void flipBit() {
        flip.set(true);
    }

    public void wire(Wire next) {
        wire = next;
    }

    /** From now on a refusal lasts until the next poll, as in EFA's back-off, so that a batch cannot be closed. */
    public void backOff() {
        backsOff = true;
    }

    /** Makes every close of a transmitter's channel block until {@link #releaseCloses}. */
    public void hangCloses() {
        closesMayEnd = new CompletableFuture<>();
    }

    /** The same for a receiver's channel, and not for a transmitter's. */
    public void hangReceiversCloses() {
        receiversHang = true;
        hangCloses();
    }

    public void releaseCloses() {
        closesMayEnd.complete(true);
    }

    public int hangingCloses() {
        return hanging.get();
    }

    static FabricException error(String operation, int errno, int slot) {
        return new FabricException(operation, text(errno), FabricException.efaHint(errno), slot);
    }

    void strike(Place place, String operation, int slot) {
        Injected due = injected.get();
        if (due != null && due.place() == place && injected.compareAndSet(due, null)) {
            throw error(operation, due.errno(), slot);
        }
    }

    boolean takeFlip() {
        return flip.getAndSet(false);
    }

    Wire wire() {
        return wire;
    }

    boolean backsOff() {
        return backsOff;
    }

    void passClose(boolean transmits) {
        CompletableFuture<Boolean> gate = closesMayEnd;
        if (!gate.isDone() && transmits != receiversHang) {
            hanging.incrementAndGet();
            gate.join();
            hanging.decrementAndGet();
        }
    }
}
