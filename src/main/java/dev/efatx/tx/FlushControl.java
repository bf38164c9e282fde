package dev.efatx.tx;

import dev.efatx.config.EndpointSpec.Batching;
import dev.efatx.loop.Agent;
import dev.efatx.wire.Bundle;

/** Holds back unflushed payloads until they fill a batch, their linger passes, or a flush comes. */
final class FlushControl {
    private final Backlog backlog;
    private final Packetizer packetizer;
    private final int batchPackets;
    private final long lingerNanos;

    /** The position up to which unflushed payloads have been counted. */
    private long weighed;

    /** What they add up to beyond whole batches, in bytes of packets. */
    private long weight;

    /** Packets of theirs that may go, because they make whole batches. */
    private long allowance;

    private long flushed;

    FlushControl(Batching batching, Backlog backlog, Packetizer packetizer) {
        this.backlog = backlog;
        this.packetizer = packetizer;
        batchPackets = batching.packets();
        lingerNanos = batching.linger().toNanos();
    }

    /** Whether a packet of the payload at the cursor may be built. */
    boolean releases(long now) {
        if (backlog.cursor() < backlog.flushed()) {
            return true;
        }
        weigh();
        if (allowance == 0 && now >= lingerEnd()) {
            backlog.flush();
            return true;
        }
        return allowance > 0;
    }

    /** A packet has been built, starting with the payload at this position. */
    void built(long position) {
        if (position >= backlog.flushed()) {
            allowance--;
        }
        if (backlog.cursor() == backlog.tail()) {
            restart(backlog.tail());
        }
    }

    /** When what is held now must go; never if nothing is. */
    long lingerEnd() {
        boolean holding = backlog.cursor() < backlog.tail() && backlog.cursor() >= backlog.flushed() && allowance == 0;
        return holding ? backlog.get(backlog.cursor()).acceptedAt + lingerNanos : Agent.NEVER;
    }

    private void weigh() {
        if (flushed != backlog.flushed() || weighed < backlog.cursor()) {
            flushed = backlog.flushed();
            restart(backlog.cursor());
        }
        long packetWeight = packetizer.bundleBytes();
        for (; weighed < backlog.tail(); weighed++) {
            Payload payload = backlog.get(weighed);
            weight += packetizer.suitsBundle(payload)
                    ? Bundle.RECORD + payload.size
                    : packetWeight * packetizer.packets(payload.stream, payload.size);
        }
        allowance += weight / (packetWeight * batchPackets) * batchPackets;
        weight %= packetWeight * batchPackets;
    }

    private void restart(long position) {
        weighed = position;
        weight = 0;
        allowance = 0;
    }
}
