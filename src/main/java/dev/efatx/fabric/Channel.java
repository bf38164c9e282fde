package dev.efatx.fabric;

import java.io.Serial;

/**
 * One reliable-datagram endpoint with its own domain. Packets and completions may come in any order. A buffer is the
 * caller's again after its completion, or once {@link #close} has returned. Failures are {@link FabricException}s.
 */
public interface Channel extends AutoCloseable {
    /** The length of a data address in CDI's handshake. */
    int ADDRESS_BYTES = 32;

    Offer offer();

    /** This endpoint's opaque address, padded with zeros. */
    byte[] address();

    /** Names the one peer that sends go to. */
    void connect(byte[] peer);

    /**
     * Registers memory until {@link #deregister} or {@link #close}. May block.
     *
     * @throws Unwritable if the device cannot pin the pages as they are mapped
     */
    Registration register(long address, long length, boolean forReceiving);

    /** Nothing in flight may use the registration. May block. */
    void deregister(Registration registration);

    /** Posts the batch's packets from the first on, and returns how many were taken. The rest must be retried. */
    int send(Batch batch);

    /** Posts the batch's heads as receive buffers, and returns how many were taken. */
    int receive(Batch batch);

    /** Makes progress and reads completions. A failed one is thrown, with its slot if it has one. */
    int poll(Completions completions);

    /** Throws if the provider has reported an error that belongs to no operation. */
    void checkEvents();

    /** A descriptor that becomes readable when {@link #poll} has work, or -1 if the provider has none. */
    int waitDescriptor();

    /** Whether it is safe to sleep on the wait descriptor now. */
    boolean maySleep();

    /** Gives the channel up: the next thread to call it becomes its owner. */
    void handOff();

    /** Drops what is in flight, without completions. May block for ever on EFA. */
    @Override
    void close();

    /** Some EFA versions pin for writing whatever the caller says, and so does Linux before 6.2. */
    final class Unwritable extends RuntimeException {
        @Serial
        private static final long serialVersionUID = 1;

        public Unwritable() {
            super("the device cannot pin read-only memory", null, false, false);
        }
    }

    /** Registered memory. The descriptor goes with every buffer inside it. */
    record Registration(long address, long length, long handle, long descriptor) {}
}
