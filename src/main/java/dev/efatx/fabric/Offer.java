package dev.efatx.fabric;

/**
 * What a provider offers on one device.
 *
 * @param link the device's name among the links
 * @param sendQueue the most sends in flight
 * @param receiveQueue the most receives posted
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
        int bestPacketSize,
        int maxPacketSize,
        int cdiPacketSize,
        boolean pinsMemory,
        boolean moreIsSafe) {}
