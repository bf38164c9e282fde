package dev.efatx.config;

import dev.efatx.core.Problem;
import dev.efatx.core.Rate;
import dev.efatx.core.Values;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One video, audio or ancillary stream of an endpoint.
 *
 * @param profile the baseline profile's version, which decides how its configuration is spelt
 * @param configEvery the configuration goes with every so many payloads; 0 for only the first after connecting
 */
public record StreamSpec(
        @Setting(bare = true) Format.@Nullable Video video,
        @Setting(bare = true) Format.@Nullable Audio audio,
        @Setting(bare = true) Format.@Nullable Ancillary ancillary,
        @Setting(reader = "profile", or = "02.00") String profile,
        @Setting(or = "1") int configEvery) {
    private static final int AUDIO_DEFAULT_MILLIS = 20;
    private static final int AUDIO_MAX_MILLIS = 50;

    public StreamSpec {
        if (java.util.stream.Stream.of(video, audio, ancillary)
                        .filter(Objects::nonNull)
                        .count()
                != 1) {
            throw Binder.invalid("video", "or audio or ancillary must be given, and only one of them");
        }
    }

    /** A stream of this format, with the defaults. */
    public static StreamSpec of(Format format) {
        return new StreamSpec(
                format instanceof Format.Video video ? video : null,
                format instanceof Format.Audio audio ? audio : null,
                format instanceof Format.Ancillary ancillary ? ancillary : null,
                "02.00",
                1);
    }

    static String profile(String text) {
        return "0" + Values.matching(text, "0?[12](\\.00?)?", "01.00 or 02.00").replaceAll("[^12]", "") + ".00";
    }

    public Format format() {
        return video != null ? video : audio != null ? audio : Objects.requireNonNull(ancillary);
    }

    /** Reads a stream's id. */
    public static int id(String text) {
        return (int) Values.integer(text, 0, 0xffff);
    }

    /** The size that a long body is cut into; 0 if the format has none. */
    public int usualSize() {
        return video != null ? video.frameBytes() : audio != null ? audio.bytes(AUDIO_DEFAULT_MILLIS) : 0;
    }

    /** The size of the largest payload; 0 if the format sets none. */
    public int largestSize() {
        return audio != null ? audio.bytes(AUDIO_MAX_MILLIS) : usualSize();
    }

    /** Frames or samples a second; null for ancillary data. */
    public @Nullable Rate rate() {
        return video != null ? video.rate() : audio != null ? new Rate(audio.sampleRate(), 1) : null;
    }

    /** How long a payload of this size lasts; 0 for ancillary data. */
    public long nanos(int size) {
        Rate rate = rate();
        return rate == null ? 0 : rate.nanosAt(audio == null ? 1 : size / audio.groupBytes());
    }

    /** Whether payloads follow one another in time, so that two writers would garble the stream. */
    public boolean isContinuous() {
        return ancillary == null;
    }

    /** Refuses a payload that cannot be of this format. */
    public void checkSize(int id, long size) {
        boolean whole = size % format().groupBytes() == 0;
        String expected = video != null
                ? (size == video.frameBytes()
                        ? ""
                        : video.frameBytes() + " bytes, one " + video.width() + "x" + video.height() + " "
                                + video.sampling() + " " + video.depth() + "-bit frame")
                : audio != null
                        ? (whole && size <= audio.bytes(AUDIO_MAX_MILLIS)
                                ? ""
                                : "a multiple of " + audio.groupBytes()
                                        + " bytes, one sample of each channel, and at most "
                                        + audio.bytes(AUDIO_MAX_MILLIS) + " (50 ms)")
                        : whole ? "" : "a multiple of 4 bytes";
        if (!expected.isEmpty()) {
            throw Problem.WRONG_SIZE.because(
                    "a payload of stream " + id + " must be " + expected + ", not " + size + " bytes");
        }
    }
}
