package dev.efatx.rx.session;

import dev.efatx.wire.PacketHeader;
import java.util.HashMap;
import java.util.Map;

/**
 * Puts one transmitter's packets in order, whatever order they arrive in, and drops those that are repeated, stale or
 * unreadable. An early packet stays in its buffer, so ordering copies nothing. An efatx peer's packets are ordered by
 * their id, and an SDK peer's by payload and sequence number, which is all that CDI promises.
 */
final class Sequencer implements Inbox.Reader {
    /** An efatx transmitter's window is far smaller. */
    private static final int FURTHEST_AHEAD = 1 << 16;

    private record Held(int slot, int length) {}

    private final Inbox inbox;
    private final Assembler assembler;
    private final PacketStats stats;
    private final boolean efatx;
    private final int token;
    private final PacketHeader header;
    private final Map<Integer, Held> held = new HashMap<>();
    private int probes;

    /** The key of the packet that is due: its id, or its payload number above its sequence number. */
    private int due;

    /** An SDK peer's current payload cannot be assembled, so its next may take over at any time. */
    private boolean skipping;

    private boolean stalled;
    private long taken;

    Sequencer(Inbox inbox, Assembler assembler, PacketStats stats, boolean efatx, int token) {
        this.inbox = inbox;
        this.assembler = assembler;
        this.stats = stats;
        this.efatx = efatx;
        this.token = token;
        header = new PacketHeader(efatx);
    }

    boolean hasAllProbes() {
        return probes >= PacketHeader.probes(efatx);
    }

    /** How many packets of this transmitter's have arrived. */
    long taken() {
        return taken;
    }

    /** Whether the packet that is due is waiting for room. Until {@link #resume} clears that, do not poll. */
    boolean isStalled() {
        return stalled;
    }

    /** Whether a payload or the probes have begun and not ended, or the transmitter has more in hand. */
    boolean isExpecting() {
        return !hasAllProbes() || assembler.expectsMore() || !held.isEmpty();
    }

    @Override
    public void broken() {
        stats.malformed++;
    }

    @Override
    public void packet(int slot, int length) {
        if (!sort(slot, length)) {
            inbox.recycle(slot);
        }
        if (!stalled && !held.isEmpty()) {
            resume();
        }
    }

    /** Hands on the held packets whose turn has come, and returns how many. */
    int resume() {
        int count = 0;
        stalled = false;
        while (!stalled) {
            if (skipping && held.containsKey(nextPayload())) {
                due = nextPayload();
                skipping = false;
            }
            Held packet = held.remove(due);
            if (packet == null) {
                break;
            }
            header.read(inbox.bytes(), inbox.offset(packet.slot()), packet.length());
            if (handOn(packet.slot(), packet.length())) {
                inbox.recycle(packet.slot());
                count++;
            }
        }
        return count;
    }

    /** Returns whether the packet is being held. */
    private boolean sort(int slot, int length) {
        if (!header.read(inbox.bytes(), inbox.offset(slot), length)) {
            stats.malformed++;
            return false;
        }
        if (efatx && header.token != token) {
            stats.stale++;
            return false;
        }
        if (header.type == PacketHeader.PROBE) {
            probes++;
            taken++;
            return false;
        }
        int key = efatx ? header.packetId : header.payloadNumber << 16 | header.sequence;
        int ahead = key - due;
        if (ahead < 0 || (!held.isEmpty() && held.containsKey(key))) {
            stats.duplicate++;
            return false;
        }
        if (efatx ? ahead > FURTHEST_AHEAD : skipping && ahead > 0 && sameAsDue(key)) {
            stats.stale++;
            return false;
        }
        taken++;
        if (ahead == 0) {
            return !handOn(slot, length);
        }
        held.put(key, new Held(slot, length));
        return true;
    }

    /** Gives the packet that is due, whose header has been read, to the assembler. Returns false if it is held again. */
    private boolean handOn(int slot, int length) {
        Assembler.Verdict verdict = assembler.take(header, inbox.bytes(), inbox.offset(slot), length);
        switch (verdict) {
            case NO_ROOM -> {
                held.put(due, new Held(slot, length));
                stalled = true;
                return false;
            }
            case TAKEN, LAST -> {
                stats.packets++;
                skipping = false;
                due = efatx || verdict == Assembler.Verdict.TAKEN ? due + 1 : nextPayload();
            }
            case UNUSABLE -> {
                stats.malformed++;
                if (!efatx) {
                    skipping = true;
                    due &= ~0xffff;
                    dropRestOfPayload();
                }
            }
        }
        return true;
    }

    private void dropRestOfPayload() {
        held.entrySet().removeIf(entry -> {
            boolean drop = sameAsDue(entry.getKey());
            if (drop) {
                stats.stale++;
                inbox.recycle(entry.getValue().slot());
            }
            return drop;
        });
    }

    private boolean sameAsDue(int key) {
        return key >>> 16 == due >>> 16;
    }

    private int nextPayload() {
        return (due | 0xffff) + 1;
    }
}
