package dev.efatx.media;

import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One payload in an output's format: a head, and then its bytes, repacked as they are read. */
public final class Encoded {
    private final ByteBuffer head;
    private final ByteBuffer payload;
    private final @Nullable Repacker repacker;
    private final int bodyLength;
    private int position;

    Encoded(byte[] head, ByteBuffer payload, @Nullable Repacker repacker) {
        this.head = ByteBuffer.wrap(head);
        this.payload = payload;
        this.repacker = repacker;
        bodyLength = repacker == null ? payload.remaining() : repacker.externalSize(payload.remaining());
    }

    public int remaining() {
        return head.remaining() + bodyLength - position;
    }

    /** How much room {@link #buffers} needs. */
    public int scratchBytes() {
        return repacker == null ? 0 : bodyLength;
    }

    /** Writes what fits. With 64 KiB, or room for all that remains, something always does. */
    public void read(ByteBuffer out) {
        int some = Math.min(head.remaining(), out.remaining());
        out.put(head.slice(head.position(), some));
        head.position(head.position() + some);
        int start = out.position();
        if (repacker != null) {
            repacker.unpack(payload, position, out);
        } else {
            out.put(payload.slice(position, Math.min(bodyLength - position, out.remaining())));
        }
        position += out.position() - start;
    }

    /** All of it, without a copy unless it is repacked, which is done into the scratch buffer. */
    public List<ByteBuffer> buffers(ByteBuffer scratch) {
        ByteBuffer body = payload;
        if (repacker != null) {
            int start = scratch.position();
            repacker.unpack(payload, 0, scratch);
            body = scratch.slice(start, bodyLength);
        }
        return head.hasRemaining() ? List.of(head, body) : List.of(body);
    }
}
