package dev.efatx.config;

import dev.efatx.core.Rate;
import dev.efatx.core.Values;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a stream's payloads hold, in the terms of CDI's baseline profiles. */
public sealed interface Format {
    /** The fewest bytes that hold whole pixels, samples or words. Packets split on these. */
    int groupBytes();

    /** Frames of SMPTE ST 2110-20 pixel groups. The optional parameters are null where they were not given. */
    record Video(
            @Setting(min = "1", max = "16384") int width,
            @Setting(min = "1", max = "16384") int height,

            @Setting(
                    oneOf = {Video.YCBCR_422, "YCbCr-4:4:4", Video.RGB},
                    or = Video.YCBCR_422)
            String sampling,

            @Setting(
                    oneOf = {"8", "10", "12"},
                    or = "10")
            int depth,

            Rate rate,

            @Setting(
                    oneOf = {"BT601", "BT709", "BT2020", "BT2100", "ST2065-1", "ST2065-3", "XYZ"},
                    or = "BT709")
            String colorimetry,

            @Setting(or = "false") boolean interlace,
            @Setting(or = "false") boolean segmented,

            @Setting(
                    oneOf = {
                        "SDR",
                        "PQ",
                        "HLG",
                        "LINEAR",
                        "BT2100LINPQ",
                        "BT2100LINHLG",
                        "ST2065-1",
                        "ST428-1",
                        "DENSITY"
                    })
            @Nullable
            String tcs,

            @Setting(oneOf = {"NARROW", "FULLPROTECT", "FULL"}) @Nullable
            String range,

            @Setting(reader = "ratio") @Nullable String par)
            implements Format {
        public static final String YCBCR_422 = "YCbCr-4:2:2";
        public static final String RGB = "RGB";

        public Video {
            if (width % groupPixels(sampling, depth) != 0) {
                throw Binder.invalid(
                        "width",
                        "must be a multiple of " + groupPixels(sampling, depth)
                                + ", the pixels in a group at this sampling and depth");
            }
        }

        static String ratio(String text) {
            return Values.matching(text, "[1-9]\\d{0,4}:[1-9]\\d{0,4}", "a ratio, such as 4:3");
        }

        public int groupPixels() {
            return groupPixels(sampling, depth);
        }

        private static int groupPixels(String sampling, int depth) {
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
    }

    /** Interleaved signed 24-bit big-endian samples. */
    record Audio(
            @Setting(
                    oneOf = {"222", "51", "71", "DM", "LtRt", "M", "SGRP", "ST"},
                    or = "ST")
            String order,

            @Setting(
                    oneOf = {"48000", "96000"},
                    or = "48000")
            int sampleRate,

            @Setting(reader = "language") @Nullable String language)
            implements Format {
        public static final int SAMPLE_BYTES = 3;

        private static final Map<String, Integer> CHANNELS =
                Map.of("M", 1, "DM", 2, "ST", 2, "LtRt", 2, "SGRP", 4, "51", 6, "71", 8, "222", 24);

        static String language(String text) {
            return Values.matching(text.toLowerCase(Locale.ROOT), "[a-z]{2,3}", "two or three letters, such as eng");
        }

        @Override
        public int groupBytes() {
            return SAMPLE_BYTES * Objects.requireNonNull(CHANNELS.get(order));
        }

        /** The usual order for so many channels; null if CDI has none. */
        public static @Nullable String order(int channels) {
            return channels == 2
                    ? "ST"
                    : CHANNELS.keySet().stream()
                            .filter(order -> Objects.equals(CHANNELS.get(order), channels))
                            .findFirst()
                            .orElse(null);
        }

        public int channels() {
            return groupBytes() / SAMPLE_BYTES;
        }

        /** The size of so many milliseconds. */
        public int bytes(int millis) {
            return sampleRate / 1000 * millis * groupBytes();
        }
    }

    /** SMPTE ST 291 packets, in 32-bit words. */
    record Ancillary() implements Format {
        @Override
        public int groupBytes() {
            return Integer.BYTES;
        }
    }
}
