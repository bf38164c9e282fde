package dev.efatx.media;

import dev.efatx.config.Setting;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.wire.Timestamps;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * The line of JSON ahead of a payload in format {@code records}. Only {@code bytes} is required.
 *
 * @param missed how many payloads a reader missed just before
 */
public record RecordLine(
        @Setting(min = "1") int bytes,
        @Setting(max = "65535") @Nullable Integer stream,
        @Setting(reader = "checkTimestamp") @Nullable String timestamp,
        @Setting(reader = "checkUserData") @Nullable String userData,
        @Nullable String transmitter,
        @Nullable String uri,
        @Nullable String config,
        @Nullable Long missed) {
    public RecordLine {
        if ((uri == null) != (config == null)
                || (uri != null
                        && config != null
                        && (uri.getBytes(StandardCharsets.UTF_8).length > 256
                                || config.getBytes(StandardCharsets.UTF_8).length > 1024))) {
            throw Problem.INVALID.because("uri and config go together, with up to 256 and 1024 bytes");
        }
    }

    public static String checkTimestamp(String text) {
        return Timestamps.format(Timestamps.parse(text));
    }

    public static String checkUserData(String text) {
        return Long.toUnsignedString(Values.unsigned(text));
    }
}
