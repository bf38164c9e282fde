package dev.efatx.tx.path;

import dev.efatx.loop.Agent;
import dev.efatx.tx.queue.Cursor;
import dev.efatx.tx.queue.Payload;
import dev.efatx.wire.Bundle;

/** Holds back unflushed payloads until they fill a batch, their linger passes, or a flush comes. */
final class FlushControl {
    private final Cursor cursor;
    private final Packetizer packetizer;

    /** The position up to which unflushed payloads have been counted. */
    private long weighed;

    /** What they add up to beyond whole batches, in bytes of packets. */
    private long weight;

    /** Packets of theirs that may go, because they make whole batches. */
    private long allowance;

    /** Where the queue ended when a linger last passed. */
    private long lingered;

    private long weighedFrom;

    FlushControl(Cursor cursor, Packetizer packetizer) {
        this.cursor = cursor;
        this.packetizer = packetizer;
    }

    /** Payloads before this position must not wait for more. */
    long flushed() {
        return Math.max(lingered, cursor.flushed());
    }

    /** Whether a packet of the next payload may be built. */
    boolean releases(long now) {
        if (cursor.next() < flushed()) {
            return true;
        }
        weigh();
        if (allowance == 0 && now >= lingerEnd()) {
            lingered = cursor.tail();
            return true;
        }
        return allowance > 0;
    }

    /** A packet has been built, starting with the payload at this position. */
    void built(long position) {
        if (position >= flushed()) {
            allowance--;
        }
        if (!cursor.hasNext()) {
            restart();
        }
    }

    /** When what is held now must go; never if nothing is. */
    long lingerEnd() {
        boolean holding = cursor.hasNext() && cursor.next() >= flushed() && allowance == 0;
        return holding
                ? cursor.nextAcceptedAt() + cursor.spec().batch().linger().toNanos()
                : Agent.NEVER;
    }

    private void weigh() {
        if (weighedFrom != flushed() || weighed < cursor.next()) {
            weighedFrom = flushed();
            restart();
        }
        long packetWeight = packetizer.bundleBytes();
        for (; weighed < cursor.tail(); weighed++) {
            Payload payload = cursor.peek(weighed);
            if (payload != null) {
                int size = cursor.size(weighed);
                weight += packetizer.suitsBundle(payload, size)
                        ? Bundle.RECORD + size
                        : packetWeight * Math.max(1, packetizer.packets(payload.stream, size));
            }
        }
        int batchPackets = cursor.spec().batch().packets();
        allowance += weight / (packetWeight * batchPackets) * batchPackets;
        weight %= packetWeight * batchPackets;
    }

    private void restart() {
        weighed = cursor.next();
        weight = 0;
        allowance = 0;
    }
}
