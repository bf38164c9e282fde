package dev.efatx.tx.input;

import dev.efatx.memory.Heap;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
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
     * @param content a chunk, a {@link Whole}, a region's slice, a {@link Signal}, or the exception that breaks the upload off
     * @param cost what it counts for in {@link Staging}
     */
    record Item(@Nullable Upload upload, Object content, int cost) {}

    /**
     * A payload that needs no framing.
     *
     * @param run what has gathered the bytes, if they are several payloads
     */
    record Whole(ByteBuf bytes, Piece piece, @Nullable Parts run, Promise<Void> accepted) {}

    private final Staging staging;
    private final Runnable wake;

    // The lock guards the rest.
    private ArrayDeque<Item> posted = new ArrayDeque<>(4);
    private boolean announced;

    /** The last that small payloads were copied into, and whether it is yet to be posted. */
    private @Nullable Parts parts;

    private boolean gathering;

    Mailbox(Staging staging, Runnable wake) {
        this.staging = staging;
        this.wake = wake;
    }

    void post(@Nullable Upload upload, Object content) {
        ByteBuf bytes =
                content instanceof Whole whole ? whole.bytes() : content instanceof ByteBuf chunk ? chunk : null;
        int cost = bytes == null ? 0 : Heap.cost(bytes.readableBytes());
        staging.add(cost);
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

    /** Posts a copy of a small raw payload, with those just before it if they are still here and take no more room than this. */
    Future<Void> copy(Upload upload, Buffer payload, int mostBytes) {
        staging.add(Heap.cost(payload.length()));
        Parts joined;
        boolean first;
        synchronized (this) {
            joined = parts;
            if (joined == null || !gathering || !joined.takes(upload, payload.length(), mostBytes)) {
                postParts();
                joined = new Parts(upload, joined);
                parts = joined;
                gathering = true;
            }
            joined.add(payload);
            first = announce();
        }
        if (first) {
            wake.run();
        }
        return joined.accepted.future();
    }

    /** For the endpoint: all that has been posted, in exchange for an empty list. */
    synchronized ArrayDeque<Item> swap(ArrayDeque<Item> empty) {
        postParts();
        ArrayDeque<Item> taken = posted;
        posted = empty;
        announced = !taken.isEmpty();
        return taken;
    }

    /** Returns whether the endpoint must be woken. */
    private synchronized boolean add(Item item) {
        postParts();
        posted.add(item);
        return announce();
    }

    private boolean announce() {
        boolean first = !announced;
        announced = true;
        return first;
    }

    private void postParts() {
        if (gathering && parts != null) {
            gathering = false;
            Whole whole = parts.close();
            posted.add(new Item(parts.upload, whole, whole.piece().size()));
        }
    }
}
