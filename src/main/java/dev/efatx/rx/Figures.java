package dev.efatx.rx;

import dev.efatx.loop.Latencies;
import dev.efatx.wire.ExtraData;
import dev.efatx.wire.Timestamps;
import io.vertx.core.json.JsonObject;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a receiver has counted. */
final class Figures {
    /** A transmitter could name 65,536 streams, each with a kilobyte of configuration. */
    private static final int MAX_STREAMS = 256;

    /** One stream's part, and what its last payload said of itself. */
    static final class StreamFigures {
        long payloads;
        long bytes;
        long timestamp;
        long userData;
        ExtraData.@Nullable Config config;
    }

    /** From the transmitter's send time, by its own clock, until the payload is whole. */
    final Latencies transit = new Latencies();

    long packets;
    long late;

    // Packets and datagrams that were dropped.
    long duplicate;
    long stale;
    long malformed;
    long datagrams;

    private final Map<Integer, StreamFigures> streams = new TreeMap<>();
    private final StreamFigures unlisted = new StreamFigures();
    private final Map<String, Long> failedByCause = new TreeMap<>();
    private long payloads;
    private long bytes;

    /** The figures of a stream. Raw payloads, and streams beyond the limit, share some that are not shown. */
    StreamFigures stream(int id) {
        return id == ExtraData.RAW || (streams.size() >= MAX_STREAMS && !streams.containsKey(id))
                ? unlisted
                : streams.computeIfAbsent(id, _ -> new StreamFigures());
    }

    void delivered(int streamId, int size) {
        StreamFigures stream = stream(streamId);
        stream.payloads++;
        stream.bytes += size;
        payloads++;
        bytes += size;
    }

    long payloads() {
        return payloads;
    }

    void failed(String cause) {
        failedByCause.merge(cause, 1L, Long::sum);
    }

    JsonObject toJson() {
        JsonObject causes = new JsonObject();
        failedByCause.forEach(causes::put);
        return new JsonObject()
                .put("payloads", payloads)
                .put("bytes", bytes)
                .put("packets", packets)
                .put("late", late)
                .put("transitMicros", transit.toJson())
                .put(
                        "failed",
                        failedByCause.values().stream()
                                .mapToLong(Long::longValue)
                                .sum())
                .put("failedByCause", causes)
                .put(
                        "dropped",
                        new JsonObject()
                                .put("duplicate", duplicate)
                                .put("stale", stale)
                                .put("malformed", malformed)
                                .put("datagram", datagrams));
    }

    JsonObject streamsJson() {
        JsonObject json = new JsonObject();
        streams.forEach((id, stream) -> json.put(
                id.toString(),
                new JsonObject()
                        .put("uri", stream.config == null ? null : stream.config.uri())
                        .put("config", stream.config == null ? null : stream.config.text())
                        .put("payloads", stream.payloads)
                        .put("bytes", stream.bytes)
                        .put("timestamp", Timestamps.format(stream.timestamp))
                        .put("userData", Long.toUnsignedString(stream.userData))));
        return json;
    }
}
