package dev.efatx.rx.output;

import dev.efatx.config.PayloadFormat;
import dev.efatx.config.ReceiverSpec;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.PayloadInfo;
import dev.efatx.core.Values;
import dev.efatx.loop.Agent;
import dev.efatx.loop.Host;
import dev.efatx.media.Encoder;
import dev.efatx.media.Previews;
import dev.efatx.memory.Heap;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A receiver's buffer, and the way from there to its outputs. They all read the one copy. Lossless ones hold a payload against {@code bufferSize}; lossy ones share some room beside that, which is taken from the slowest first.
 */
public final class Outputs {
    /** What {@link #reserve} returns when nobody wants the bytes, so that they need not be copied. */
    public static final int UNWANTED = -2;

    /** How far one lossy reader may fall behind, and all of them together. */
    private static final int READER_BYTES = 16 << 20;

    private static final int ALL_READERS_BYTES = 64 << 20;

    /** How long a reader may sit on one handover while its room is needed. */
    private static final long STUCK_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** How long a lossless reader, or a file that has been replaced, may take nothing. */
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    /** How often those are looked at. */
    private static final long WATCH_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /** The receiver. */
    public interface Owner {
        /** Payloads have left the buffer. */
        void roomFreed();

        /** {@link #restUntil} may have come nearer. */
        void wake();

        void report(String code, String detail);
    }

    private final Host host;
    private final Heap heap;
    private final int capacity;
    private final Owner owner;
    private final PayloadStats stats;
    private final Previews previews = new Previews();
    private final List<Line> lines = new ArrayList<>();
    private final Set<Feed> left = Collections.newSetFromMap(new WeakHashMap<>());
    private final Set<Future<Void>> closing = new HashSet<>();
    private @Nullable Integer filter;
    private long checkAt = Agent.NEVER;
    private @Nullable Output own;
    private long pendingBytes;
    private long readerBytes;
    private boolean starved;

    /** How many more payloads that pass the filter may begin, and how many have begun and have no verdict. */
    private long remaining;

    private long underWay;

    /** {@code count} is the number of payloads after which it is done. */
    public Outputs(Host host, ReceiverSpec spec, @Nullable Output own, long count, Owner owner) {
        stats = new PayloadStats(host, owner);
        this.host = host;
        this.own = own;
        this.owner = owner;
        filter = spec.stream();
        remaining = count;
        capacity = Heap.cost(spec.bufferSize());
        heap = new Heap(capacity + ALL_READERS_BYTES);
        if (own != null) {
            attach(own);
        }
    }

    public Heap heap() {
        return heap;
    }

    public Previews previews() {
        return previews;
    }

    public PayloadStats stats() {
        return stats;
    }

    /** Whether no lossless output has anything to write. */
    public boolean isIdle() {
        return lines.stream().noneMatch(line -> line.output.isLossless() && line.bytes > 0);
    }

    /** Whether the readers have everything too. */
    public boolean isEmpty() {
        return lines.stream().allMatch(line -> line.bytes == 0);
    }

    /** Whether it has written as many payloads as it was asked to. */
    public boolean isDone() {
        return remaining == 0 && underWay == 0;
    }

    /** Whether readers were in the way of the last reservation, which should be tried again soon. */
    public boolean isStarved() {
        return starved;
    }

    public long progress() {
        long progress = 0;
        for (Line line : lines) {
            progress += line.output.isLossless() ? line.output.progress() : 0;
        }
        return progress;
    }

    /** It is offered every payload that begins from now on. */
    public void attach(Output output) {
        check(output.format(), output.stream());
        if (output.isLossless()) {
            left.forEach(feed -> feed.orphaned = null);
        }
        lines.add(new Line(output, stats));
    }

    /** Refuses a format that does not suit the streams that are coming, or the one that is named. */
    public void check(PayloadFormat format, @Nullable Integer named) {
        for (StreamStats stream : stats.running(named)) {
            if (named != null || format.holds(stream.spec)) {
                Encoder.check(format, stream.last.stream(), stream.spec);
            }
        }
    }

    /** Retires an output, and attaches one that begins to write when that has closed. */
    public void succeed(Output old, Output next) {
        attach(next);
        lines.getLast().after = retire(old).andThen(_ -> checkAt(host.now()));
    }

    public void filter(@Nullable Integer stream) {
        filter = stream;
    }

    /** Changes the receiver's own output between two payloads. Completes when the old one has closed. */
    public Future<Void> replace(@Nullable Output next) {
        Line old = lines.stream()
                .filter(line -> line.output.equals(own))
                .findFirst()
                .orElse(null);
        own = next;
        if (next != null) {
            Line line = new Line(next, stats);
            lines.add(line);
            while (old != null && old.output.format() == next.format() && !old.waiting.isEmpty()) {
                Arrival arrival = old.waiting.removeFirst().arrival();
                old.bytes -= Heap.cost(arrival.size);
                line.add(arrival);
            }
        }
        checkAt(host.now());
        return old == null ? Future.succeededFuture() : retire(old.output);
    }

    /** Gives an output no more payloads. Completes when it has written those that it has, and closed. */
    public Future<Void> retire(Output output) {
        Promise<Void> closed = Promise.promise();
        lines.stream()
                .filter(line -> line.output.equals(output))
                .findFirst()
                .ifPresentOrElse(line -> line.retired = closed, closed::complete);
        checkAt(host.now());
        return closed.future();
    }

    /** Reports streams that have stopped, opens lines that have waited, and closes those that are done or stuck. */
    public void work(long now) {
        stats.work(now);
        if (now < checkAt) {
            return;
        }
        checkAt = Agent.NEVER;
        for (Line line : List.copyOf(lines)) {
            boolean watched = line.retired != null || (line.output.isLossless() && line.output.client() != null);
            if (line.retired != null && line.bytes == 0) {
                detach(line.output, "");
            } else if (watched && now - line.stuckSince(now) >= PATIENCE.toNanos()) {
                String error = Objects.requireNonNullElse(line.output.client(), "the output that was replaced")
                        + " has taken nothing for " + Values.format(PATIENCE);
                line.failure = error;
                detach(line.output, error);
            } else if (watched && line.bytes > 0) {
                checkAt(now + WATCH_NANOS);
            }
        }
        flush();
    }

    public long restUntil() {
        return Math.min(checkAt, stats.restUntil());
    }

    /** Closes an output. If it is lossless, what it has not written fails with this error. */
    public void detach(Output output, String error) {
        lines.stream().filter(line -> line.output.equals(output)).findFirst().ifPresent(line -> {
            lines.remove(line);
            for (Feed feed : line.output.isLossless() && line.output.client() != null ? line.feeds : Set.<Feed>of()) {
                feed.orphaned = error;
                feed.orphanedUntil = host.now() + STUCK_NANOS;
                left.add(feed);
            }
            dropWaiting(line, error);
            Future<Void> closed = output.close();
            closing.add(closed);
            closed.onComplete(_ -> host.execute(() -> {
                closing.remove(closed);
                if (line.retired != null) {
                    line.retired.complete();
                }
            }));
            owner.roomFreed();
        });
    }

    /** Completes when every output has closed. One that hangs keeps the buffer. */
    public Future<?> close() {
        List.copyOf(lines).forEach(line -> detach(line.output, "the receiver has closed"));
        return Future.join(List.copyOf(closing))
                .onComplete(_ -> host.offload(() -> {
                    heap.close();
                    return true;
                }));
    }

    /** The offset of a block for a payload that begins, or {@link #UNWANTED}, or {@link Heap#NO_ROOM}. */
    public int reserve(int stream, int size) {
        boolean wanted = previews.wants(stream) && pendingBytes + Heap.cost(size) <= capacity;
        for (int i = 0; i < lines.size(); i++) {
            wanted |= wants(lines.get(i), stream);
        }
        if (remaining == 0 || (wanted && pendingBytes + Heap.cost(size) > capacity)) {
            return Heap.NO_ROOM;
        }
        int offset = wanted ? heap.allocate(size) : UNWANTED;
        while (offset == Heap.NO_ROOM && relieve()) {
            offset = heap.allocate(size);
        }
        starved = offset == Heap.NO_ROOM && readerBytes > 0;
        if (offset != Heap.NO_ROOM) {
            pendingBytes += wanted ? Heap.cost(size) : 0;
            remaining -= passes(stream) ? 1 : 0;
            underWay += passes(stream) ? 1 : 0;
        }
        return offset;
    }

    /** A reserved payload will never be whole. */
    public void abandon(int stream, int offset, int size) {
        count(stream, offset, size, false, false);
        if (offset != UNWANTED) {
            heap.release(offset, size);
        }
    }

    /** Passes a whole payload on. Call {@link #flush} after a run of these. */
    public void deliver(Feed feed, PayloadInfo info, int offset, int size) {
        StreamSpec spec = stats.arrived(feed, info, size);
        if (offset != UNWANTED && previews.wants(info.stream())) {
            previews.offer(info.stream(), spec, heap.mapping().bytes().slice(offset, size), host.now());
        }
        boolean filtered = !passes(info.stream()) || (own != null && !suits(own, spec));
        boolean orphaned = feed.orphaned != null && host.now() < feed.orphanedUntil;
        if (offset == UNWANTED && feed.isIdle() && !feed.broken && !orphaned) {
            count(info.stream(), offset, size, true, filtered);
            feed.written(size);
            return;
        }
        Arrival arrival = new Arrival(feed, info, offset, size);
        arrival.filtered = filtered;
        feed.arrivals.add(arrival);
        if (orphaned) {
            arrival.skipped = true;
            arrival.error = feed.orphaned;
        }
        for (Line line : offset == UNWANTED || orphaned ? List.<Line>of() : lines) {
            if (line.output.isLossless() && wants(line, info.stream()) && suits(line.output, spec)) {
                arrival.writers++;
                if (line.output.client() != null) {
                    line.feeds.add(feed);
                    checkAt(host.now() + WATCH_NANOS);
                }
                line.add(arrival);
            }
        }
        if (offset != UNWANTED && lines.size() > arrival.writers) {
            offerToReaders(arrival, spec);
        }
        settle(feed);
    }

    /** Hands what waits to the outputs that are free. */
    public void flush() {
        for (int i = 0; i < lines.size(); i++) {
            Line line = lines.get(i);
            if (line.writing == null && !line.waiting.isEmpty() && line.after.isComplete() && isOpen(line)) {
                line.handedAt = host.now();
                List<PayloadInfo> streams = line.streams.streams(named(line.output));
                line.writing = new Handover(
                        line.takeSome(), streams, heap.mapping().address(), () -> host.execute(() -> handedBack(line)));
                line.output.write(line.writing);
            }
        }
    }

    public JsonObject toJson() {
        return stats.toJson()
                .put("bufferedBytes", pendingBytes)
                .put(
                        "readers",
                        lines.stream()
                                .filter(line -> line.output.client() != null)
                                .count());
    }

    private void checkAt(long when) {
        if (when < checkAt) {
            checkAt = when;
            owner.wake();
        }
    }

    /** A line waits for its list of streams only as far as there is room. */
    private boolean isOpen(Line line) {
        long now = host.now();
        long opensAt = line.streams.completeAt(named(line.output), now);
        checkAt(now < opensAt ? opensAt : Agent.NEVER);
        return now >= opensAt || line.bytes > (line.output.isLossless() ? capacity : ALL_READERS_BYTES) / 2;
    }

    private boolean passes(int stream) {
        return filter == null || filter == stream;
    }

    private boolean wants(Line line, int stream) {
        Integer named = named(line.output);
        return line.retired == null && (named == null || named == stream);
    }

    private @Nullable Integer named(Output output) {
        return output.equals(own) ? filter : output.stream();
    }

    /** What is not plainly of another kind goes to the output, whose refusal then tells the sender the truth. */
    private boolean suits(Output output, @Nullable StreamSpec spec) {
        return spec == null || named(output) != null || output.format().holds(spec);
    }

    private void offerToReaders(Arrival arrival, @Nullable StreamSpec spec) {
        boolean fits;
        do {
            fits = readerBytes == 0 || readerBytes + arrival.size <= ALL_READERS_BYTES;
        } while (!fits && relieve());
        for (Line line : lines) {
            if (line.output.isLossless() || !wants(line, arrival.info.stream()) || !suits(line.output, spec)) {
                continue;
            }
            if (fits && (line.bytes < READER_BYTES || line.handedAt == 0)) {
                readerBytes += arrival.readers++ == 0 ? Heap.cost(arrival.size) : 0;
                line.add(arrival);
            } else {
                line.missed++;
                stats.missedByReaders++;
            }
        }
    }

    /** Takes what waits from the reader that is furthest behind, or else cuts off those that are stuck. Returns whether trying again may help. */
    private boolean relieve() {
        List<Line> readers =
                lines.stream().filter(line -> !line.output.isLossless()).toList();
        Optional<Line> slowest = readers.stream()
                .filter(line -> !line.waiting.isEmpty())
                .max(Comparator.comparingLong(line -> line.bytes));
        if (slowest.isPresent()) {
            dropWaiting(slowest.get(), null);
        } else {
            readers.stream()
                    .filter(line -> line.writing != null && host.now() - line.handedAt > STUCK_NANOS)
                    .forEach(line -> detach(line.output, ""));
        }
        return slowest.isPresent();
    }

    private void dropWaiting(Line line, @Nullable String error) {
        while (!line.waiting.isEmpty()) {
            Handover.Entry entry = line.waiting.removeFirst();
            line.missed += 1 + entry.missed();
            stats.missedByReaders += error == null ? 1 : 0;
            letGo(line, entry.arrival(), false, error);
        }
    }

    private void handedBack(Line line) {
        Handover handover = Objects.requireNonNull(line.writing);
        line.writing = null;
        int handled = lines.contains(line) ? handover.handled : handover.size();
        handover.entries.subList(handled, handover.size()).reversed().forEach(line.waiting::addFirst);
        for (int i = 0; i < handled; i++) {
            letGo(
                    line,
                    handover.entries.get(i).arrival(),
                    handover.written[i],
                    line.failure != null ? line.failure : handover.error);
        }
        if (line.retired != null) {
            checkAt(host.now());
        }
        flush();
        owner.roomFreed();
    }

    private void letGo(Line line, Arrival arrival, boolean written, @Nullable String error) {
        line.bytes -= Heap.cost(arrival.size);
        if (!line.output.isLossless()) {
            readerBytes -= --arrival.readers == 0 ? Heap.cost(arrival.size) : 0;
            freeIfUnused(arrival);
            return;
        }
        arrival.writers--;
        if (!written) {
            arrival.skipped = true;
            arrival.error = error == null ? arrival.error : error;
            // Its later payloads must not be written either: that would leave a hole.
            arrival.feed.cancel();
        }
        settle(arrival.feed);
    }

    private void settle(Feed feed) {
        while (!feed.isIdle() && feed.arrivals.getFirst().writers == 0) {
            Arrival arrival = feed.arrivals.removeFirst();
            feed.broken |= arrival.skipped;
            arrival.pending = false;
            count(arrival.info.stream(), arrival.offset, arrival.size, !feed.broken, arrival.filtered);
            freeIfUnused(arrival);
            if (feed.broken) {
                feed.lost(arrival.error);
            } else {
                feed.written(arrival.size);
            }
        }
    }

    private void count(int stream, int offset, int size, boolean written, boolean filtered) {
        pendingBytes -= offset == UNWANTED ? 0 : Heap.cost(size);
        if (written) {
            stats.written(stream, size, !filtered);
        }
        if (passes(stream)) {
            underWay--;
            remaining += written && !filtered ? 0 : 1;
        }
    }

    private void freeIfUnused(Arrival arrival) {
        if (!arrival.pending && arrival.readers == 0 && arrival.offset != UNWANTED) {
            heap.release(arrival.offset, arrival.size);
        }
    }
}
