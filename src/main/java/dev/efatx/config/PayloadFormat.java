package dev.efatx.config;

import dev.efatx.core.Values;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How payloads are laid out in a body or an output: the values of {@code format}. */
public enum PayloadFormat {
    /** The payloads' own bytes. */
    CDI,
    V210,
    YUV422P10LE,
    UYVY422,
    YUV422P,
    GBRP10LE,
    RGB24,
    S16LE,
    S24LE,
    S32LE,
    F32LE,
    WAV,
    NUT,
    RECORDS,
    /** Ancillary packets, one object for each payload. */
    JSON;

    public static PayloadFormat parse(String text) {
        return Values.choice(text, List.of(values()));
    }

    public boolean isPixels() {
        return compareTo(V210) >= 0 && compareTo(RGB24) <= 0;
    }

    public boolean isSamples() {
        return compareTo(S16LE) >= 0 && compareTo(F32LE) <= 0;
    }

    /** Whether it has headers of its own, and so cannot be cut at any payload. */
    public boolean isContainer() {
        return compareTo(WAV) >= 0;
    }

    /** Whether a stream of this kind can be in it. A raw one is null. */
    public boolean holds(@Nullable StreamSpec stream) {
        return this == CDI
                || this == RECORDS
                || (stream != null
                        && (this == NUT
                                ? stream.isContinuous()
                                : this == JSON
                                        ? !stream.isContinuous()
                                        : isPixels() ? stream.video() != null : stream.audio() != null));
    }

    @Override
    public String toString() {
        return Values.word(this);
    }
}
