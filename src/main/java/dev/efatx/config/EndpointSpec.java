package dev.efatx.config;

import dev.efatx.api.EfatxException;
import dev.efatx.core.Address;
import dev.efatx.core.Problem;
import dev.efatx.core.Rate;
import dev.efatx.core.Values;
import dev.efatx.memory.Heap;
import dev.efatx.wire.ExtraData;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a user asked an endpoint to be: the body of its PUT.
 *
 * @param packetSize null for the best for provider and peer
 * @param streams by id; empty for raw payloads
 */
public record EndpointSpec(
        Address remote,
        Transport transport,
        @Nullable Integer packetSize,
        Batching batch,
        int queueSize,
        Duration timeout,
        boolean live,
        @Nullable Duration deadline,
        boolean dropLate,
        boolean checksum,
        @Nullable String tag,
        Map<Integer, StreamSpec> streams,
        @Nullable SourceSpec source) {

    /** The largest queue, and so the largest payload. */
    public static final int LARGEST_QUEUE = 1 << 30;

    /** The smallest packet that has room for a body beside its header. */
    public static final int SMALLEST_PACKET = 128;

    /** One 1920x1080 frame of 10-bit 4:2:2, which is what raw colour bars are. */
    public static final Format.Video RAW_BARS = new Format.Video(
            1920, 1080, Format.Video.YCBCR_422, 10, new Rate(60, 1), "BT709", false, false, null, null, null);

    private static final int RAW_CUT = 1 << 20;

    /**
     * How packets go to the fabric.
     *
     * @param more whether to set FI_MORE within a batch; null for wherever that is safe
     */
    public record Batching(
            int packets, Duration linger, @Nullable Boolean more) {
        static Batching read(Fields fields) {
            fields.only("packets", "linger", "more");
            return new Batching(
                    fields.integer("packets", 1, 1024, 16),
                    fields.duration("linger", Duration.ZERO, Duration.ofMillis(1)),
                    fields.optional("more", Values::flag));
        }
    }

    public static EndpointSpec read(Fields fields) {
        fields.only(
                "remote",
                "provider",
                "device",
                "packetSize",
                "batch",
                "queueSize",
                "timeout",
                "live",
                "peerTimeout",
                "deadline",
                "dropLate",
                "checksum",
                "tag",
                "streams",
                "source");
        Map<Integer, StreamSpec> streams =
                Collections.unmodifiableMap(new TreeMap<>(fields.entries("streams", StreamSpec::id, StreamSpec::read)));
        int smallest = SMALLEST_PACKET + (streams.isEmpty() ? 0 : ExtraData.WITH_CONFIG);
        EndpointSpec spec = new EndpointSpec(
                fields.required("remote", Address::parseRemote),
                Transport.read(fields),
                fields.has("packetSize") ? (int) fields.size("packetSize", smallest, 4 << 20, 0) : null,
                Batching.read(fields.object("batch")),
                (int) fields.size("queueSize", 1, LARGEST_QUEUE, 64 << 20),
                fields.duration("timeout", Duration.ofMillis(1), Duration.ofSeconds(10)),
                fields.flag("live", false),
                fields.optionalDuration("deadline", Duration.ofNanos(1000)),
                fields.flag("dropLate", false),
                fields.flag("checksum", true),
                fields.text("tag"),
                streams,
                fields.has("source") ? SourceSpec.read(fields.object("source"), streams) : null);
        spec.check(fields);
        return spec;
    }

    public Map<String, DestinationSpec> resolvedDestinations() {
        return Map.of("default", new DestinationSpec(remote, transport, packetSize, checksum));
    }

    /** A packet must have room for a stream's configuration. */
    public int smallestPacket() {
        return SMALLEST_PACKET + (streams.isEmpty() ? 0 : ExtraData.WITH_CONFIG);
    }

    /** Whether one destination's success is a payload's. */
    public boolean requiresAny() {
        return false;
    }

    /** The id of the stream that a caller means. The only stream needs no naming. */
    public int stream(@Nullable Integer named) {
        if (named == null && streams.size() <= 1) {
            return streams.isEmpty()
                    ? ExtraData.RAW
                    : streams.keySet().iterator().next();
        }
        if (named == null || !streams.containsKey(named)) {
            throw Problem.INVALID.because(
                    streams.isEmpty()
                            ? "stream " + named
                                    + " was named, but this endpoint has no streams: declare it under `streams`, or leave `stream` out"
                            : "`stream` must name one of this endpoint's streams: " + streams.keySet());
        }
        return named;
    }

    /** The size that a long input for the stream is cut into, unless the caller asked for another. */
    public int cutSize(int stream, @Nullable Integer asked) {
        StreamSpec spec = streams.get(stream);
        int size = asked != null ? asked : spec == null ? Math.min(RAW_CUT, queueSize) : spec.usualSize();
        if (size == 0) {
            throw Problem.INVALID.because("ancillary stream " + stream + " has no size of its own: give payloadSize");
        }
        checkSize(stream, size);
        return size;
    }

    /** The size of the source's payloads on a stream. Its payloadSize is for the streams that have none. */
    public int sourceSize(SourceSpec from, int stream) {
        StreamSpec spec = streams.get(stream);
        Integer asked = from.payloadSize();
        if (spec != null && spec.isContinuous() && from.streamsFed(streams).size() > 1) {
            asked = null;
        } else if (asked == null && from.pattern() != null && spec != null && !spec.isContinuous()) {
            asked = Integer.BYTES;
        } else if (asked == null && from.pattern() == SourceSpec.Pattern.BARS && spec == null) {
            asked = RAW_BARS.frameBytes();
        }
        return cutSize(stream, asked);
    }

    /** Refuses a payload that is empty, larger than the queue, or wrong for its stream. */
    public void checkSize(int stream, long size) {
        if (size == 0) {
            throw Problem.EMPTY_PAYLOAD.because("the payload is empty: CDI needs at least one byte");
        }
        if (size > queueSize) {
            throw Problem.TOO_LARGE.because("a payload of " + size + " bytes is too large for the queue of " + queueSize
                    + " bytes: raise queueSize, or send it to /stream to be cut up");
        }
        StreamSpec spec = streams.get(stream);
        if (spec != null) {
            spec.checkSize(stream, size);
        }
    }

    /** The spec with its defaults filled in, fit to be read again. */
    public JsonObject toJson() {
        JsonObject streamsJson = new JsonObject();
        streams.forEach((id, stream) -> streamsJson.put(id.toString(), stream.toJson()));
        return Values.present(new JsonObject()
                .put("remote", remote.toString())
                .put("provider", transport.providerName())
                .put("device", transport.device())
                .put("packetSize", packetSize)
                .put(
                        "batch",
                        Values.present(new JsonObject()
                                .put("packets", batch.packets())
                                .put("linger", Values.format(batch.linger()))
                                .put("more", batch.more())))
                .put("queueSize", queueSize)
                .put("timeout", Values.format(timeout))
                .put("live", live)
                .put("peerTimeout", Values.text(transport.peerTimeout()))
                .put("deadline", Values.text(deadline))
                .put("dropLate", dropLate)
                .put("checksum", checksum)
                .put("tag", tag)
                .put("streams", streams.isEmpty() ? null : streamsJson)
                .put("source", source == null ? null : source.toJson()));
    }

    private void check(Fields fields) {
        if (dropLate && deadline == null) {
            throw fields.invalid("dropLate", "needs a deadline");
        }
        streams.forEach((id, stream) -> {
            if (stream.usualSize() > queueSize) {
                throw fields.invalid(
                        "queueSize",
                        "must hold a payload of stream " + id + ", which is " + stream.usualSize() + " bytes");
            }
        });
        if (source != null) {
            try {
                long needed = source.streamsFed(streams).stream()
                        .mapToLong(id -> Heap.cost(sourceSize(source, id)))
                        .sum();
                if (needed > Heap.cost(queueSize)) {
                    throw Problem.TOO_LARGE.because(
                            "one payload of each stream takes " + needed + " bytes: raise queueSize");
                }
            } catch (EfatxException e) {
                throw fields.invalid("source", "does not suit the endpoint: " + e.getMessage());
            }
        }
    }
}
