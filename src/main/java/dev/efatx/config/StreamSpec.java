package dev.efatx.config;

import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.stream.Stream;

/**
 * One video, audio or ancillary stream of an endpoint.
 *
 * @param profile the baseline profile's version, which decides how its configuration is spelt
 * @param configEvery the configuration goes with every so many payloads; 0 for only the first after connecting
 */
public record StreamSpec(Format format, String profile, int configEvery) {
    private static final int AUDIO_DEFAULT_MILLIS = 20;
    private static final int AUDIO_MAX_MILLIS = 50;

    static StreamSpec read(Fields fields) {
        fields.only("video", "audio", "ancillary", "profile", "configEvery");
        List<String> kinds = Stream.of("video", "audio", "ancillary")
                .filter(fields.json()::containsKey)
                .toList();
        if (kinds.size() != 1) {
            throw fields.invalid("video", "or audio or ancillary must be given, and only one of them");
        }
        Fields kind = fields.object(kinds.getFirst());
        Format format = switch (kinds.getFirst()) {
            case "video" -> Format.Video.read(kind);
            case "audio" -> Format.Audio.read(kind);
            default -> {
                kind.only();
                yield new Format.Ancillary();
            }
        };
        return new StreamSpec(
                format,
                fields.get(
                        "profile",
                        text -> "0"
                                + Values.matching(text, "0?[12](\\.00?)?", "01.00 or 02.00")
                                        .replaceAll("[^12]", "") + ".00",
                        "02.00"),
                fields.integer("configEvery", 0, Integer.MAX_VALUE, 1));
    }

    /** Reads a stream's id. */
    public static int id(String text) {
        return (int) Values.integer(text, 0, 0xffff);
    }

    /** The size that a long body is cut into; 0 if the format has none. */
    public int usualSize() {
        return switch (format) {
            case Format.Video video -> video.frameBytes();
            case Format.Audio audio -> audio.bytes(AUDIO_DEFAULT_MILLIS);
            case Format.Ancillary _ -> 0;
        };
    }

    /** Whether payloads follow one another in time, so that two writers would garble the stream. */
    public boolean isContinuous() {
        return !(format instanceof Format.Ancillary);
    }

    /** Refuses a payload that cannot be of this format. */
    public void checkSize(int id, long size) {
        boolean whole = size % format.groupBytes() == 0;
        String expected = switch (format) {
            case Format.Video video ->
                size == video.frameBytes()
                        ? ""
                        : video.frameBytes() + " bytes, one " + video.width() + "x" + video.height() + " "
                                + video.sampling() + " " + video.depth() + "-bit frame";
            case Format.Audio audio ->
                whole && size <= audio.bytes(AUDIO_MAX_MILLIS)
                        ? ""
                        : "a multiple of " + audio.groupBytes() + " bytes, one sample of each channel, and at most "
                                + audio.bytes(AUDIO_MAX_MILLIS) + " (50 ms)";
            case Format.Ancillary _ -> whole ? "" : "a multiple of 4 bytes";
        };
        if (!expected.isEmpty()) {
            throw Problem.WRONG_SIZE.because(
                    "a payload of stream " + id + " must be " + expected + ", not " + size + " bytes");
        }
    }

    JsonObject toJson() {
        return format.toJson().put("profile", profile).put("configEvery", configEvery);
    }
}
