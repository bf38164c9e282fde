package dev.efatx.config;

import dev.efatx.core.Problem;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The sizes of an endpoint's payloads, which follow from its streams and its queue. */
public record Sizes(Map<Integer, StreamSpec> streams, int queueSize) {
    private static final int RAW_CUT = 1 << 20;

    /** The size that a long input for the stream is cut into, unless the caller asked for another. */
    public int cut(int stream, @Nullable Integer asked) {
        StreamSpec spec = streams.get(stream);
        int size = asked != null ? asked : spec == null ? Math.min(RAW_CUT, queueSize) : spec.usualSize();
        if (size == 0) {
            throw Problem.INVALID.because("ancillary stream " + stream + " has no size of its own: give payloadSize");
        }
        check(stream, size);
        return size;
    }

    /** The size of a source's payloads on a stream. Its payloadSize is for the streams that have none. */
    public int ofSource(SourceSpec from, int stream) {
        StreamSpec spec = streams.get(stream);
        Integer asked = from.payloadSize();
        if (spec != null && spec.isContinuous() && from.streamsFed(streams).size() > 1) {
            asked = null;
        } else if (asked == null && from.pattern() != null && spec != null && !spec.isContinuous()) {
            asked = Integer.BYTES;
        } else if (asked == null && from.pattern() == SourceSpec.Pattern.BARS && spec == null) {
            asked = EndpointSpec.RAW_BARS.frameBytes();
        }
        return cut(stream, asked);
    }

    /** Refuses a payload that is empty, larger than the queue, or wrong for its stream. */
    public void check(int stream, long size) {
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
}
