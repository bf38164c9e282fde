package dev.efatx.tx.input;

import dev.efatx.config.EndpointSpec;
import dev.efatx.config.PayloadFormat;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.Problem;
import dev.efatx.media.Repacker;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How one upload is read: its format, the streams that it writes, and its framer.
 *
 * @param exclusive whether a second writer would garble those streams
 * @param largest the size that it is cut into; 0 if the body says
 */
record Framing(PayloadFormat format, List<Integer> streams, boolean exclusive, int largest, Framer framer) {
    /** For {@link Parts}, which need no framer: an embedder's, and a relay's, whose sizes nobody has checked yet. */
    static final Framing PARTS = given(_ -> null);

    static final Framing RELAYED = new Framing(PayloadFormat.RECORDS, List.of(), false, 0, _ -> null);

    /** For payloads that the caller has measured and checked. */
    static Framing given(Framer framer) {
        return new Framing(PayloadFormat.CDI, List.of(), false, 0, framer);
    }

    /**
     * Refuses a format that does not suit the endpoint.
     *
     * @param named the stream that the caller named, if any
     * @param payloadSize null for the stream's own, or the default
     */
    static Framing of(EndpointSpec spec, PayloadFormat format, @Nullable Integer named, @Nullable Integer payloadSize) {
        if (format == PayloadFormat.NUT || format == PayloadFormat.RECORDS) {
            if (payloadSize != null) {
                throw Problem.INVALID.because(
                        "payloadSize does not go with format " + format + ", which gives each payload's size");
            }
            List<Integer> streams = named != null || spec.streams().isEmpty()
                    ? List.of(spec.stream(named))
                    : spec.streams().keySet().stream()
                            .filter(id -> format == PayloadFormat.RECORDS || isContinuous(spec, id))
                            .toList();
            return format == PayloadFormat.NUT
                    ? new Framing(format, streams, true, 0, new NutFramer(spec, streams))
                    : new Framing(
                            format,
                            streams,
                            streams.stream().anyMatch(id -> isContinuous(spec, id)),
                            0,
                            new RecordFramer(spec, named));
        }
        int stream = spec.stream(named != null ? named : only(spec, format));
        StreamSpec declared = spec.streams().get(stream);
        if (format == PayloadFormat.JSON) {
            return new Framing(format, List.of(stream), false, 0, new JsonFramer(stream, declared));
        }
        if (format == PayloadFormat.WAV) {
            return new Framing(format, List.of(stream), true, 0, new WavFramer(spec, stream, payloadSize));
        }
        Repacker repacker = Repacker.of(format, declared);
        int size = spec.sizes().cut(stream, payloadSize);
        Piece piece = new Piece(
                stream,
                size,
                declared == null
                        ? 1
                        : declared.video() != null ? 0 : declared.format().groupBytes(),
                repacker);
        return new Framing(format, List.of(stream), isContinuous(spec, stream), size, _ -> piece);
    }

    /** The one stream that a format can mean, if there is just one. */
    static @Nullable Integer only(EndpointSpec spec, PayloadFormat format) {
        List<Integer> suited = spec.streams().entrySet().stream()
                .filter(entry -> format.holds(entry.getValue()))
                .map(Map.Entry::getKey)
                .toList();
        return suited.size() == 1 ? suited.getFirst() : null;
    }

    private static boolean isContinuous(EndpointSpec spec, int stream) {
        StreamSpec declared = spec.streams().get(stream);
        return declared != null && declared.isContinuous();
    }
}
