package dev.efatx.loop;

import dev.efatx.fabric.Offer;

/**
 * What a handshake agreed.
 *
 * @param efatx whether the peer is efatx, and not the CDI SDK
 * @param token marks this connection's packets, with an efatx peer
 * @param maxPayloadSize the most that an efatx peer takes; an SDK peer's limit is a number of packets
 * @param firstPayloadNumber 0, unless an SDK peer still counts from an earlier connection
 */
public record Agreement(
        boolean efatx,
        Offer offer,
        int packetSize,
        boolean checksum,
        int token,
        int maxPayloadSize,
        int firstPayloadNumber) {}
