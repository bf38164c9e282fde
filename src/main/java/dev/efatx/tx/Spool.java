package dev.efatx.tx;

import dev.efatx.core.Problem;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.memory.Mapping;
import io.netty.buffer.Unpooled;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.internal.buffer.BufferInternal;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a payload whose length is not told in advance. It waits outside the queue, since room there is reserved whole
 * or not at all. One thread at a time may use it.
 */
public final class Spool {
    private final EndpointHandle handle;
    private final Labels labels;
    private final AtomicLong spooled;
    private final int capacity;
    private @Nullable Mapping memory;
    private int length;

    Spool(EndpointHandle handle, Labels labels, AtomicLong spooled) {
        this.handle = handle;
        this.labels = labels;
        this.spooled = spooled;
        capacity = handle.spec().queueSize();
        memory = new Mapping(capacity);
    }

    /** Adds a chunk, or throws and lets go of everything. */
    public void write(Buffer chunk) {
        if (memory == null) {
            return;
        }
        if (chunk.length() > capacity - length) {
            discard();
            throw Problem.TOO_LARGE.because("the payload is too large for the queue of " + capacity
                    + " bytes: raise queueSize, or send it to /stream to be cut up");
        }
        Inlet.copy(((BufferInternal) chunk).getByteBuf(), memory.bytes(), length, chunk.length());
        length += chunk.length();
        if (spooled.addAndGet(chunk.length()) > 4L * capacity) {
            discard();
            throw Problem.QUEUE_FULL.because(
                    "too many bodies of unknown length are waiting, four times queueSize in all: send Content-Length");
        }
    }

    /** Sends what was gathered. */
    public Ticket end() {
        Mapping gathered = memory;
        if (gathered == null) {
            throw Problem.MALFORMED.because("the upload broke off");
        }
        try {
            Upload upload = handle.payload(length, labels);
            memory = null;
            upload.write(Unpooled.wrappedBuffer(gathered.bytes().slice(0, length)));
            upload.end();
            upload.ticket().accepted().onComplete(_ -> free(gathered));
            return upload.ticket();
        } finally {
            discard();
        }
    }

    /** Lets go of what was gathered, unless it has been sent. */
    public void discard() {
        if (memory != null) {
            free(memory);
            memory = null;
        }
    }

    private void free(Mapping gathered) {
        spooled.addAndGet(-length);
        LoopVerticle.blocking(() -> {
            gathered.close();
            return true;
        });
    }
}
