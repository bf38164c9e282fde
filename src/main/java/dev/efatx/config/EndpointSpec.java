package dev.efatx.config;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.efatx.core.Address;
import dev.efatx.core.Problem;
import dev.efatx.core.Rate;
import dev.efatx.core.Values;
import dev.efatx.memory.Heap;
import dev.efatx.wire.ExtraData;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a user asked an endpoint to be: the body of its PUT.
 *
 * @param packetSize null for the best for provider and peer
 * @param streams by id; empty for raw payloads
 */
public record EndpointSpec(
        @Setting(reader = "remote") @Nullable Address remote,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, DestinationSpec.Given> destinations,
        @Setting(or = "all") Require require,
        @Setting(or = "auto") Transport.Choice provider,
        @Setting(reader = "device") @Nullable String device,

        @Setting(size = true, min = "128", max = "4MiB") @Nullable
        Integer packetSize,

        Batching batch,

        @Setting(size = true, min = "1", max = "1GiB", or = "64MiB")
        int queueSize,

        @Setting(min = "1ms", or = "10s") Duration timeout,
        @Setting(or = "false") boolean live,
        @Setting(min = "20ms") @Nullable Duration peerTimeout,
        @Setting(min = "1us") @Nullable Duration deadline,
        @Setting(or = "false") boolean dropLate,
        @Setting(or = "true") boolean checksum,
        @Nullable String tag,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<Integer, StreamSpec> streams,
        @Nullable SourceSpec source,
        @Nullable FallbackSpec fallback) {
    public static final int MAX_DESTINATIONS = 16;

    /** Which destinations must have a payload. */
    public enum Require {
        ALL,
        ANY;

        @Override
        public String toString() {
            return Values.word(this);
        }
    }

    /** The largest queue, and so the largest payload. */
    public static final int LARGEST_QUEUE = 1 << 30;

    /** The smallest packet that has room for a body beside its header. */
    public static final int SMALLEST_PACKET = 128;

    /** One 1920x1080 frame of 10-bit 4:2:2, which is what raw colour bars are. */
    public static final Format.Video RAW_BARS = new Format.Video(
            1920, 1080, Format.Video.YCBCR_422, 10, new Rate(60, 1), "BT709", false, false, null, null, null);

    /**
     * How packets go to the fabric.
     *
     * @param more whether to set FI_MORE within a batch; null for wherever that is safe
     */
    public record Batching(
            @Setting(min = "1", max = "1024", or = "16") int packets,
            @Setting(or = "1ms") Duration linger,
            @Nullable Boolean more) {}

    public EndpointSpec {
        if ((remote == null) == destinations.isEmpty()) {
            throw Binder.invalid(
                    "remote",
                    remote == null
                            ? "is required, or else destinations"
                            : "and destinations exclude each other: make it one of the destinations");
        }
        if (destinations.size() > MAX_DESTINATIONS) {
            throw Binder.invalid(
                    "destinations", "has " + destinations.size() + ", and the limit is " + MAX_DESTINATIONS);
        }
        destinations.forEach((name, to) -> {
            if (to.packetSize() != null && to.packetSize() < smallestPacket(streams)) {
                throw Binder.invalid(
                        "destinations." + name + ".packetSize",
                        "must be at least " + smallestPacket(streams) + ", to hold a stream's configuration");
            }
        });
        if (fallback != null && !(live && streams.values().stream().anyMatch(StreamSpec::isContinuous))) {
            throw Binder.invalid("fallback", "needs `live: true`, and video or audio under `streams`");
        }
        if (fallback != null
                && 3
                                * streams.values().stream()
                                        .mapToLong(stream -> Heap.cost(stream.usualSize()))
                                        .sum()
                        > queueSize) {
            throw Binder.invalid("queueSize", "must hold three payloads of each stream, since fallback keeps one");
        }
        if (packetSize != null && packetSize < smallestPacket(streams)) {
            throw Binder.invalid(
                    "packetSize", "must be at least " + smallestPacket(streams) + ", to hold a stream's configuration");
        }
        if (dropLate && deadline == null) {
            throw Binder.invalid("dropLate", "needs a deadline");
        }
        streams.forEach((id, stream) -> {
            if (stream.usualSize() > queueSize) {
                throw Binder.invalid(
                        "queueSize",
                        "must hold a payload of stream " + id + ", which is " + stream.usualSize() + " bytes");
            }
        });
        if (source != null) {
            source.check(new Sizes(streams, queueSize));
        }
    }

    public static EndpointSpec read(JsonObject document) {
        return Binder.read(document, EndpointSpec.class);
    }

    static Address remote(String text) {
        return Address.parseRemote(text);
    }

    static String device(String text) {
        return Transport.device(text);
    }

    /** This spec with a merge patch applied. A patch that gives destinations keeps {@code remote} as one of them. */
    public EndpointSpec patched(JsonObject patch) {
        JsonObject document = toJson();
        if (remote != null && patch.getValue("destinations") != null && !patch.containsKey("remote")) {
            document.put(
                    "destinations",
                    JsonObject.of(DestinationSpec.DEFAULT, JsonObject.of("remote", document.remove("remote"))));
        }
        return read(MergePatch.apply(document, patch));
    }

    public Sizes sizes() {
        return new Sizes(streams, queueSize);
    }

    public Map<String, DestinationSpec> resolvedDestinations() {
        Map<String, DestinationSpec> resolved = new LinkedHashMap<>();
        (remote == null
                        ? destinations
                        : Map.of(
                                DestinationSpec.DEFAULT,
                                new DestinationSpec.Given(remote, null, null, null, null, null)))
                .forEach((name, given) -> resolved.put(name, given.within(this)));
        return resolved;
    }

    /** A packet must have room for a stream's configuration. */
    public int smallestPacket() {
        return smallestPacket(streams);
    }

    private static int smallestPacket(Map<Integer, StreamSpec> streams) {
        return SMALLEST_PACKET + (streams.isEmpty() ? 0 : ExtraData.WITH_CONFIG);
    }

    /** Whether one destination's success is a payload's. */
    public boolean requiresAny() {
        return require == Require.ANY;
    }

    /** The receiver that it relays, if any. */
    public @Nullable String relayed() {
        return source == null ? null : source.receiver();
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
                            : "`stream` must name one of this endpoint's streams: " + streams.keySet()
                                    + (named == null ? ", unless the body has its own, as with format=nut" : ""));
        }
        return named;
    }

    /** The spec with its defaults filled in, fit to be read again. */
    public JsonObject toJson() {
        return Binder.write(this);
    }
}
