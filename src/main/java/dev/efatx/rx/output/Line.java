package dev.efatx.rx.output;

import dev.efatx.memory.Heap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The payloads that wait for one output, which gets them a handover at a time. */
final class Line {
    /** How much is handed over at once, unless it is one payload. A reader that stalls keeps that much. */
    private static final int LOSSLESS_BYTES = 4 << 20;

    private static final int LOSSY_BYTES = 256 << 10;
    private static final int MAX_PAYLOADS = 1024;

    final Output output;
    final ArrayDeque<Handover.Entry> waiting = new ArrayDeque<>();

    @Nullable
    Handover writing;

    /** Of what waits and what is being written. */
    long bytes;

    /** Since the last payload in the line. */
    long missed;

    long handedAt;

    Line(Output output) {
        this.output = output;
    }

    void add(Arrival arrival) {
        waiting.add(new Handover.Entry(arrival, missed));
        missed = 0;
        bytes += Heap.cost(arrival.size);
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
