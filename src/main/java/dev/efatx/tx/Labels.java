package dev.efatx.tx;

import dev.efatx.config.Fields;
import dev.efatx.config.StreamSpec;
import dev.efatx.wire.Timestamps;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a caller says of a payload.
 *
 * @param stream the stream's id; null for raw payloads, or the endpoint's only stream
 * @param timestamp TAI nanoseconds; null to take it from the endpoint's time line. For a long body, its first payload's
 */
public record Labels(
        @Nullable Integer stream, boolean flush, @Nullable Long timestamp, long userData) {
    public static final Labels DEFAULT = new Labels(null, true, null, 0);

    /** The names that {@link #read} looks at. */
    public static final List<String> NAMES = List.of("flush", "stream", "timestamp", "userData");

    /** Reads them from a query, or a message's headers. */
    public static Labels read(Fields fields) {
        return new Labels(
                fields.optional("stream", StreamSpec::id),
                fields.flag("flush", true),
                fields.optional("timestamp", Timestamps::parse),
                fields.get("userData", Labels::unsigned, 0L));
    }

    private static long unsigned(String text) {
        try {
            return Long.parseUnsignedLong(text);
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException("a whole number from 0 to " + Long.toUnsignedString(-1), e);
        }
    }
}
