package dev.efatx.rx.output;

import dev.efatx.core.PayloadInfo;
import dev.efatx.loop.Latencies;
import dev.efatx.wire.ExtraData;
import dev.efatx.wire.Timestamps;
import io.vertx.core.json.JsonObject;
import java.util.Map;
import java.util.TreeMap;

/** What has become of a receiver's payloads. */
public final class PayloadStats {
    /** A transmitter could name 65,536 streams, each with a kilobyte of configuration. */
    public static final int MAX_STREAMS = 256;

    /** One stream's part, and what its last payload said of itself. */
    private static final class StreamStats {
        long payloads;
        long bytes;
        PayloadInfo last;

        StreamStats(PayloadInfo first) {
            last = first;
        }
    }

    long missedByReaders;

    /** From the transmitter's send time, by its own clock, until the payload is whole. */
    private final Latencies transit = new Latencies();

    private final Map<Integer, StreamStats> streams = new TreeMap<>();
    private final Map<String, Long> failedByCause = new TreeMap<>();
    private long payloads;
    private long bytes;
    private long filtered;
    private long late;

    public void failed(String cause) {
        failedByCause.merge(cause, 1L, Long::sum);
    }

    public void transit(long micros, long limitMicros, long now) {
        transit.record(Math.max(0, micros), now);
        late += limitMicros > 0 && micros > limitMicros ? 1 : 0;
    }

    public JsonObject streamsJson() {
        JsonObject json = new JsonObject();
        streams.forEach((id, stream) -> {
            ExtraData.Config config = stream.last.config();
            json.put(
                    id.toString(),
                    new JsonObject()
                            .put("uri", config == null ? null : config.uri())
                            .put("config", config == null ? null : config.text())
                            .put("payloads", stream.payloads)
                            .put("bytes", stream.bytes)
                            .put("timestamp", Timestamps.format(stream.last.timestamp()))
                            .put("userData", Long.toUnsignedString(stream.last.userData())));
        });
        return json;
    }

    void arrived(PayloadInfo info) {
        if (info.stream() != ExtraData.RAW && (streams.size() < MAX_STREAMS || streams.containsKey(info.stream()))) {
            streams.computeIfAbsent(info.stream(), _ -> new StreamStats(info)).last = info;
        }
    }

    void written(int id, int size, boolean passedFilter) {
        StreamStats stream = id == ExtraData.RAW ? null : streams.get(id);
        if (stream != null) {
            stream.payloads++;
            stream.bytes += size;
        }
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
