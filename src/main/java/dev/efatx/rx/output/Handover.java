package dev.efatx.rx.output;

import dev.efatx.core.PayloadInfo;
import dev.efatx.fabric.NativeMemory;
import dev.efatx.media.Encoded;
import dev.efatx.media.Encoder;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Payloads that an output has been given to write. It belongs to the output's thread until it is finished. */
public final class Handover {
    /** A payload in an output's line, and how many that output missed just before it. */
    record Entry(Arrival arrival, long missed) {}

    final List<Entry> entries;
    final boolean[] written;

    @Nullable
    String error;

    int handled;

    private final List<PayloadInfo> streams;
    private final long buffer;
    private final Runnable onFinished;

    Handover(List<Entry> entries, List<PayloadInfo> streams, long buffer, Runnable onFinished) {
        this.streams = streams;
        this.entries = entries;
        this.buffer = buffer;
        this.onFinished = onFinished;
        written = new boolean[entries.size()];
    }

    public int size() {
        return entries.size();
    }

    public PayloadInfo info(int index) {
        return entries.get(index).arrival.info;
    }

    /** A new view of a payload's bytes, which are good until {@link #finish}. */
    public ByteBuffer bytes(int index) {
        Arrival arrival = entries.get(index).arrival;
        return NativeMemory.view(buffer + arrival.offset, arrival.size);
    }

    public String transmitter(int index) {
        return entries.get(index).arrival.feed.transmitter();
    }

    /** How many payloads the output missed just before this one. */
    public long missed(int index) {
        return entries.get(index).missed;
    }

    /** A payload in an output's format, or the encoder's refusal. */
    public Encoded encode(int index, Encoder encoder) {
        return encoder.encode(info(index), transmitter(index), missed(index), bytes(index), streams);
    }

    /** Whether its transmitter has been told that it failed, so that it must be passed over. */
    public boolean isCancelled(int index) {
        return entries.get(index).arrival.feed.isCancelled();
    }

    public void written(int index) {
        written[index] = true;
    }

    /** Hands the payloads back. With an error, those that were not written fail, and end their connections. */
    public void finish(@Nullable String failure) {
        finish(failure, size());
    }

    /** The same for only the first so many. The rest come again, with the next handover. */
    public void finish(@Nullable String failure, int count) {
        error = failure;
        handled = count;
        onFinished.run();
    }
}
