package dev.efatx.tx.queue;

import dev.efatx.config.StreamSpec;
import dev.efatx.core.Problem;
import dev.efatx.memory.Heap;
import dev.efatx.memory.Mapping;
import dev.efatx.wire.ExtraData;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Shares out an endpoint's registered memory: first come first served, while each stream keeps some room of its own. */
public final class QueueMemory implements AutoCloseable {
    /** A producer's place in the line for room. */
    public static final class Claim {
        private int cost;
        private long since;
        private boolean waiting;

        public boolean isWaiting() {
            return waiting;
        }

        /** When it began to wait. */
        public long since() {
            return since;
        }
    }

    private static final int MAX_ADOPTED = 256;

    private record Waiter(Claim claim, Stream stream) {}

    private final Heap heap;
    private final SendQueue queue;
    private final List<Waiter> line = new ArrayList<>();
    private final Map<Integer, Stream> adopted = new HashMap<>();
    private Stream[] streams = {};

    /** Room that payloads from regions are charged, though they take none. */
    private long charged;

    /** Room that uploads and sources hold and that sending will not free. */
    private long standing;

    private long keptForSource;

    QueueMemory(int size, SendQueue queue) {
        heap = new Heap(size);
        this.queue = queue;
    }

    public Mapping mapping() {
        return heap.mapping();
    }

    public int capacity() {
        return heap.capacity();
    }

    public long free() {
        return capacity() - heap.used() - charged;
    }

    public List<Stream> streams() {
        return List.of(streams);
    }

    /** The configuration of each stream that is declared, or else has come with an upload, by id. */
    public JsonObject streamsJson() {
        JsonObject json = new JsonObject();
        for (Stream stream : streams[0].id == ExtraData.RAW ? new TreeMap<>(adopted).values() : streams()) {
            json.put(
                    Integer.toString(stream.id),
                    JsonObject.of(
                            "uri",
                            stream.config == null ? null : stream.config.uri(),
                            "config",
                            stream.config == null ? null : stream.config.text()));
        }
        return json;
    }

    public Stream stream(int id) {
        for (Stream stream : streams) {
            if (stream.id == id) {
                return stream;
            }
        }
        throw Problem.INVALID.because("the endpoint no longer has stream " + id);
    }

    /** The same, but an endpoint that declares no streams takes any, with the configuration that comes with it. */
    public Stream stream(int id, ExtraData.@Nullable Config config) {
        if (id == ExtraData.RAW || streams[0].id != ExtraData.RAW) {
            return stream(id);
        }
        Stream stream = adopted.get(id);
        if (stream == null || !Objects.equals(stream.config, config)) {
            if (adopted.size() >= MAX_ADOPTED) {
                adopted.clear();
            }
            stream = new Stream(config, id);
            adopted.put(id, stream);
        }
        return stream;
    }

    /** Room for a payload yet to be accepted, or {@link Heap#NO_ROOM}, and then the claim waits. A destination that lags behind the outcomes loses payloads first.
     *
     * @param block false for a payload whose bytes lie elsewhere, which is only charged
     */
    public int reserve(Claim claim, Stream stream, int size, boolean block, long now) {
        int offset;
        do {
            offset = !mayTake(claim, stream, size) ? Heap.NO_ROOM : block ? heap.allocate(size) : 0;
        } while (offset == Heap.NO_ROOM && queue.shed(now));
        if (offset != Heap.NO_ROOM) {
            withdraw(claim);
            stream.held += Heap.cost(size);
            standing += Heap.cost(size);
            charged += block ? 0 : Heap.cost(size);
        } else if (!claim.waiting) {
            claim.waiting = true;
            claim.since = now;
            claim.cost = Heap.cost(size);
            line.add(new Waiter(claim, stream));
        }
        return offset;
    }

    /** Reserved room now holds an accepted payload, or is about to be released. */
    public void commit(int size) {
        standing -= Heap.cost(size);
    }

    public void release(Stream stream, int offset, int size) {
        heap.release(offset, size);
        stream.held -= Heap.cost(size);
    }

    public void release(Payload payload) {
        if (payload.slice != null) {
            payload.slice.release();
            discharge(payload.stream, payload.reserved);
        } else if (payload.reserved > 0) {
            release(payload.stream, payload.at, payload.reserved);
        }
    }

    /** Frees room that was only charged. */
    public void discharge(Stream stream, int cost) {
        charged -= cost;
        stream.held -= cost;
    }

    /** Notes reserved room that a built-in source will keep for as long as it runs; negative when it ends. */
    public void keepForSource(int bytes) {
        keptForSource += bytes;
    }

    /** Whether waiting can ever bring room for this size. */
    public boolean canEverFit(int size) {
        return Heap.cost(size) <= capacity() - keptForSource;
    }

    /** Leaves the line. */
    public void withdraw(Claim claim) {
        if (claim.waiting) {
            claim.waiting = false;
            line.removeIf(waiter -> waiter.claim() == claim);
        }
    }

    public boolean hasWaiters() {
        return !line.isEmpty();
    }

    public boolean canTrim() {
        return heap.canTrim();
    }

    public void trim() {
        heap.trim();
    }

    @Override
    public void close() {
        heap.close();
    }

    /** A stream whose spec is the same stays the same object. */
    void declare(Map<Integer, StreamSpec> specs) {
        List<Stream> old = streams();
        streams = specs.isEmpty()
                ? new Stream[] {new Stream(ExtraData.RAW, null)}
                : specs.entrySet().stream()
                        .map(entry -> new Stream(entry.getKey(), entry.getValue()))
                        .toArray(Stream[]::new);
        Arrays.setAll(
                streams,
                i -> old.stream()
                        .filter(was -> was.id == streams[i].id && Objects.equals(was.spec, streams[i].spec))
                        .findFirst()
                        .orElse(streams[i]));
    }

    private boolean mayTake(Claim claim, Stream stream, int size) {
        long free = free();
        if (stream.held > 0) {
            for (Stream other : streams) {
                free -= other == stream ? 0 : Math.max(0, ownRoom(other) - other.held);
            }
        }
        return Heap.cost(size) <= free && !mustYield(claim, stream);
    }

    /** An earlier claim goes first if sending will make room for it. One that waits for another upload does not. */
    private boolean mustYield(Claim claim, Stream stream) {
        for (int i = 0; i < line.size() && line.get(i).claim() != claim && !queue.isEmpty(); i++) {
            Waiter earlier = line.get(i);
            if ((earlier.stream() == stream || earlier.stream().held == 0)
                    && earlier.claim().cost <= capacity() - standing) {
                return true;
            }
        }
        return false;
    }

    private long ownRoom(Stream stream) {
        int usual = stream.spec == null ? 0 : stream.spec.usualSize();
        return Math.max(Heap.cost(usual), capacity() / (8 * streams.length));
    }
}
