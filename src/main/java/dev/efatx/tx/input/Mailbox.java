package dev.efatx.tx.input;

import dev.efatx.memory.Heap;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayDeque;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** What a writer has said, in order, on its way to the endpoint's thread. That is woken once for all that comes before it looks. */
final class Mailbox {
    enum Signal {
        BEGIN,
        END,
        FLUSH
    }

    /**
     * One thing that a writer has said.
     *
     * @param content a chunk, {@link Parts}, a region's slice, a {@link Signal}, or the exception that breaks the upload off
     * @param cost what a chunk counts for in {@link Staging}
     */
    record Item(@Nullable Upload upload, Object content, int cost) {}

    private final Staging staging;
    private final Runnable wake;

    // The lock guards the rest.
    private ArrayDeque<Item> posted = new ArrayDeque<>(4);
    private boolean announced;

    /** The last that small parts were copied into. */
    private @Nullable Parts gathering;

    Mailbox(Staging staging, Runnable wake) {
        this.staging = staging;
        this.wake = wake;
    }

    void post(@Nullable Upload upload, Object content) {
        int cost = content instanceof ByteBuf chunk ? Heap.cost(chunk.readableBytes()) : 0;
        staging.add(content instanceof Parts one ? Heap.cost(one.next().size()) : cost);
        if (add(new Item(upload, content, cost))) {
            wake.run();
        }
    }

    /** Begins an upload. The endpoint is woken by a task, so that uploads that begin together wake it once. */
    void begin(Upload upload, Executor waker) {
        if (add(new Item(upload, Signal.BEGIN, 0))) {
            waker.execute(wake);
        }
    }

    /** Posts a copy of a small part, with those just before it if they are still here. */
    void copy(Upload upload, Buffer part, int stream, Promise<Void> accepted) {
        staging.add(Heap.cost(part.length()));
        boolean first = false;
        synchronized (this) {
            Item last = posted.peekLast();
            if (gathering == null
                    || last == null
                    || !gathering.equals(last.content())
                    || !upload.equals(last.upload())
                    || !gathering.add(part, stream, accepted)) {
                gathering = new Parts(gathering);
                gathering.add(part, stream, accepted);
                first = add(new Item(upload, gathering, 0));
            }
        }
        if (first) {
            wake.run();
        }
    }

    /** For the endpoint: all that has been posted, in exchange for an empty list. */
    synchronized ArrayDeque<Item> swap(ArrayDeque<Item> empty) {
        ArrayDeque<Item> taken = posted;
        posted = empty;
        announced = !taken.isEmpty();
        return taken;
    }

    /** Returns whether the endpoint must be woken. */
    private synchronized boolean add(Item item) {
        posted.add(item);
        boolean first = !announced;
        announced = true;
        return first;
    }
}
