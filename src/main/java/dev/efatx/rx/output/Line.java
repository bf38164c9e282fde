package dev.efatx.rx.output;

import dev.efatx.memory.Heap;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** The payloads that wait for one output, which gets them a handover at a time. */
final class Line {
    /** How much is handed over at once, unless it is one payload. A reader that stalls keeps that much. */
    private static final int LOSSLESS_BYTES = 4 << 20;

    private static final int LOSSY_BYTES = 256 << 10;
    private static final int MAX_PAYLOADS = 1024;

    final Output output;
    final StreamList streams;
    final ArrayDeque<Handover.Entry> waiting = new ArrayDeque<>();

    @Nullable
    Handover writing;

    /** Of what waits and what is being written. */
    long bytes;

    /** Since the last payload in the line. */
    long missed;

    long handedAt;

    /** Whose payloads it has had. */
    final Set<Feed> feeds = Collections.newSetFromMap(new WeakHashMap<>());

    /** It gets no more, and closes when it has written what it has. */
    @Nullable
    Promise<Void> retired;

    /** It writes nothing until this has completed. */
    Future<?> after = Future.succeededFuture();

    /** Why it was cut off. */
    @Nullable
    String failure;

    /** The output's progress, and since when it has been that. */
    private long progress;

    private long progressAt;

    Line(Output output, PayloadStats stats) {
        this.output = output;
        streams = new StreamList(this, stats);
    }

    void add(Arrival arrival) {
        waiting.add(new Handover.Entry(arrival, missed));
        missed = 0;
        bytes += Heap.cost(arrival.size);
    }

    /** Since when it has been writing without progress. */
    long stuckSince(long now) {
        long latest = output.progress();
        progressAt = latest == progress ? progressAt : now;
        progress = latest;
        return writing == null ? now : Math.max(progressAt, handedAt);
    }

    List<Handover.Entry> takeSome() {
        List<Handover.Entry> some = new ArrayList<>();
        long room = output.isLossless() ? LOSSLESS_BYTES : LOSSY_BYTES;
        do {
            some.add(waiting.removeFirst());
            room -= some.getLast().arrival().size;
        } while (!waiting.isEmpty()
                && some.size() < MAX_PAYLOADS
                && waiting.getFirst().arrival().size <= room);
        return some;
    }
}
