package dev.efatx.fabric;

/**
 * What a provider offers on one device.
 *
 * @param link the device's name among the links
 * @param sendQueue the most sends in flight
 * @param receiveQueue the most receives posted
 * @param queuePairs how many channels the device can have, in all processes together
 * @param bestPacketSize the default between efatx ends
 * @param maxPacketSize the largest that may be asked for
 * @param cdiPacketSize the largest that an SDK peer takes
 * @param pinsMemory whether registered pages must stay where they are
 * @param moreIsSafe false on the EFA versions where a send with FI_MORE can hang
 */
public record Offer(
        Provider provider,
        String link,
        int sendQueue,
        int receiveQueue,
        int queuePairs,
        int bestPacketSize,
        int maxPacketSize,
        int cdiPacketSize,
        boolean pinsMemory,
        boolean moreIsSafe) {
    /** What each of an EFA channel's queues has beside our own operations, for the provider's handshake. */
    static final int SPARE_ENTRIES = 32;

    /** The efa fabric registers a buffer of its own for each entry of its two queues. */
    private static final int EFA_ENTRY_BYTES = 9 * 1024;

    /** The memory that a channel pins, if it registers so many bytes and has so many operations posted. */
    public long pinnedBytes(long registered, int posted) {
        long pools = provider == Provider.EFA ? (posted + 2L * SPARE_ENTRIES) * EFA_ENTRY_BYTES : 0;
        return pinsMemory ? registered + pools : 0;
    }
}
