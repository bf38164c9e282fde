package dev.efatx.config;

import dev.efatx.core.Rate;
import dev.efatx.core.Values;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a stream's payloads hold, in the terms of CDI's baseline profiles. */
public sealed interface Format {
    /** The fewest bytes that hold whole pixels, samples or words. Packets split on these. */
    int groupBytes();

    JsonObject toJson();

    /** Frames of SMPTE ST 2110-20 pixel groups. The optional parameters are null where they were not given. */
    record Video(
            int width,
            int height,
            String sampling,
            int depth,
            Rate rate,
            String colorimetry,
            boolean interlace,
            boolean segmented,
            @Nullable String tcs,
            @Nullable String range,
            @Nullable String par)
            implements Format {
        public static final String YCBCR_422 = "YCbCr-4:2:2";
        public static final String RGB = "RGB";

        static Video read(Fields fields) {
            fields.only(
                    "width",
                    "height",
                    "sampling",
                    "depth",
                    "rate",
                    "colorimetry",
                    "interlace",
                    "segmented",
                    "tcs",
                    "range",
                    "par");
            Video video = new Video(
                    fields.required("width", text -> (int) Values.integer(text, 1, 16384)),
                    fields.required("height", text -> (int) Values.integer(text, 1, 16384)),
                    fields.get(
                            "sampling", text -> Values.choice(text, List.of(YCBCR_422, "YCbCr-4:4:4", RGB)), YCBCR_422),
                    fields.get("depth", text -> Values.choice(text, List.of(8, 10, 12)), 10),
                    fields.required("rate", Rate::parse),
                    fields.get(
                            "colorimetry",
                            text -> Values.choice(
                                    text, List.of("BT601", "BT709", "BT2020", "BT2100", "ST2065-1", "ST2065-3", "XYZ")),
                            "BT709"),
                    fields.flag("interlace", false),
                    fields.flag("segmented", false),
                    fields.optional(
                            "tcs",
                            text -> Values.choice(
                                    text,
                                    List.of(
                                            "SDR",
                                            "PQ",
                                            "HLG",
                                            "LINEAR",
                                            "BT2100LINPQ",
                                            "BT2100LINHLG",
                                            "ST2065-1",
                                            "ST428-1",
                                            "DENSITY"))),
                    fields.optional("range", text -> Values.choice(text, List.of("NARROW", "FULLPROTECT", "FULL"))),
                    fields.optional(
                            "par",
                            text -> Values.matching(text, "[1-9]\\d{0,4}:[1-9]\\d{0,4}", "a ratio, such as 4:3")));
            if (video.width % video.groupPixels() != 0) {
                throw fields.invalid(
                        "width",
                        "must be a multiple of " + video.groupPixels()
                                + ", the pixels in a group at this sampling and depth");
            }
            return video;
        }

        public int groupPixels() {
            return sampling.equals(YCBCR_422) || depth == 12 ? 2 : depth == 10 ? 4 : 1;
        }

        @Override
        public int groupBytes() {
            return groupPixels() * (sampling.equals(YCBCR_422) ? 2 : 3) * depth / Byte.SIZE;
        }

        public int lineBytes() {
            return width / groupPixels() * groupBytes();
        }

        public int frameBytes() {
            return lineBytes() * height;
        }

        @Override
        public JsonObject toJson() {
            return JsonObject.of(
                    "video",
                    Values.present(new JsonObject()
                            .put("width", width)
                            .put("height", height)
                            .put("sampling", sampling)
                            .put("depth", depth)
                            .put("rate", rate.toString())
                            .put("colorimetry", colorimetry)
                            .put("interlace", interlace)
                            .put("segmented", segmented)
                            .put("tcs", tcs)
                            .put("range", range)
                            .put("par", par)));
        }
    }

    /** Interleaved signed 24-bit big-endian samples. */
    record Audio(String order, int sampleRate, @Nullable String language) implements Format {
        public static final int SAMPLE_BYTES = 3;

        private static final Map<String, Integer> CHANNELS =
                Map.of("M", 1, "DM", 2, "ST", 2, "LtRt", 2, "SGRP", 4, "51", 6, "71", 8, "222", 24);

        static Audio read(Fields fields) {
            fields.only("order", "sampleRate", "language");
            return new Audio(
                    fields.get(
                            "order",
                            text -> Values.choice(
                                    text, CHANNELS.keySet().stream().sorted().toList()),
                            "ST"),
                    fields.get("sampleRate", text -> Values.choice(text, List.of(48_000, 96_000)), 48_000),
                    fields.optional(
                            "language",
                            text -> Values.matching(
                                    text.toLowerCase(Locale.ROOT), "[a-z]{2,3}", "two or three letters, such as eng")));
        }

        @Override
        public int groupBytes() {
            return SAMPLE_BYTES * Objects.requireNonNull(CHANNELS.get(order));
        }

        /** The size of so many milliseconds. */
        public int bytes(int millis) {
            return sampleRate / 1000 * millis * groupBytes();
        }

        @Override
        public JsonObject toJson() {
            return JsonObject.of(
                    "audio",
                    Values.present(new JsonObject()
                            .put("order", order)
                            .put("sampleRate", sampleRate)
                            .put("language", language)));
        }
    }

    /** RFC 8331 ancillary packets, in 32-bit words. */
    record Ancillary() implements Format {
        @Override
        public int groupBytes() {
            return Integer.BYTES;
        }

        @Override
        public JsonObject toJson() {
            return JsonObject.of("ancillary", new JsonObject());
        }
    }
}
