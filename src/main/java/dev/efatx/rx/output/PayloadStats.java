package dev.efatx.rx.output;

import dev.efatx.config.StreamSpec;
import dev.efatx.core.PayloadInfo;
import dev.efatx.loop.Agent;
import dev.efatx.loop.Host;
import dev.efatx.loop.Latencies;
import dev.efatx.loop.WallClock;
import dev.efatx.wire.ExtraData;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What has become of a receiver's payloads. */
public final class PayloadStats {
    /** A transmitter could name 65,536 streams, each with a kilobyte of configuration. */
    public static final int MAX_STREAMS = 256;

    long missedByReaders;

    /** From the transmitter's send time, by its own clock, until the payload is whole. */
    private final Latencies transit = new Latencies();

    private final Map<Integer, StreamStats> streams = new TreeMap<>();
    private final Map<String, Long> failedByCause = new TreeMap<>();
    private final Host host;
    private final WallClock clock;
    private final Outputs.Owner owner;
    private long payloads;
    private long bytes;
    private long filtered;
    private long late;
    private boolean lastFailed;

    PayloadStats(Host host, Outputs.Owner owner) {
        this.host = host;
        this.owner = owner;
        clock = new WallClock(host);
    }

    /** Whether the last payload to have its verdict failed. */
    public boolean lastFailed() {
        return lastFailed;
    }

    public void failed(String cause) {
        lastFailed = true;
        failedByCause.merge(cause, 1L, Long::sum);
    }

    public void transit(long micros, long limitMicros, long now) {
        transit.record(Math.max(0, micros), now);
        late += limitMicros > 0 && micros > limitMicros ? 1 : 0;
    }

    public JsonObject streamsJson() {
        JsonObject json = new JsonObject();
        streams.forEach((id, stream) -> json.put(id.toString(), stream.toJson(host.now())));
        return json;
    }

    /** Returns the payload's format, if that is known. */
    @Nullable
    StreamSpec arrived(Feed feed, PayloadInfo info, int size) {
        if (info.stream() == ExtraData.RAW || (streams.size() >= MAX_STREAMS && !streams.containsKey(info.stream()))) {
            return null;
        }
        StreamStats stream = streams.computeIfAbsent(info.stream(), _ -> new StreamStats(info, owner::report));
        long now = host.now();
        if (stream.arrived(feed, info, size, now, clock.taiNanos(now))) {
            owner.wake();
        }
        return stream.spec;
    }

    /** The video and audio that is still coming: one stream, or all if that is null. */
    List<StreamStats> running(@Nullable Integer wanted) {
        return streams.values().stream()
                .filter(stream -> stream.isRunning() && (wanted == null || wanted == stream.last.stream()))
                .toList();
    }

    void work(long now) {
        streams.values().forEach(stream -> stream.work(now));
    }

    long restUntil() {
        long until = Agent.NEVER;
        for (StreamStats stream : streams.values()) {
            until = Math.min(until, stream.restUntil());
        }
        return until;
    }

    void written(int id, int size, boolean passedFilter) {
        StreamStats stream = id == ExtraData.RAW ? null : streams.get(id);
        if (stream != null) {
            stream.payloads++;
            stream.bytes += size;
        }
        lastFailed = false;
        payloads += passedFilter ? 1 : 0;
        bytes += passedFilter ? size : 0;
        filtered += passedFilter ? 0 : 1;
    }

    JsonObject toJson() {
        return new JsonObject()
                .put("payloads", payloads)
                .put("bytes", bytes)
                .put("filtered", filtered)
                .put("late", late)
                .put("transitMicros", transit.toJson())
                .put(
                        "failed",
                        failedByCause.values().stream()
                                .mapToLong(Long::longValue)
                                .sum())
                .put("failedByCause", new JsonObject(new TreeMap<>(failedByCause)))
                .put("missedByReaders", missedByReaders);
    }
}
