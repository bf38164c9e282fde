package dev.efatx.media;

import dev.efatx.config.Format;
import dev.efatx.config.StreamSpec;
import dev.efatx.wire.ExtraData.Config;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Spells a stream's configuration as CDI's baseline profiles do. */
public final class Baseline {
    /** An identifier that receivers compare; nothing fetches it. */
    private static final String URI = "https://cdi.elemental.com/specs/baseline-";

    /** Where profile 01.00 spells a value differently from 02.00. */
    private static final Map<String, String> PROFILE_1 = Map.of(
            "YCbCr-4:2:2",
            "YCbCr422",
            "YCbCr-4:4:4",
            "YCbCr444",
            "LINEAR",
            "Linear",
            "DENSITY",
            "Density",
            "FULLPROTECT",
            "FullProtect",
            "FULL",
            "Full");

    private Baseline() {}

    public static Config config(StreamSpec stream) {
        boolean first = stream.profile().equals("01.00");
        List<String> items = new ArrayList<>(List.of("cdi_profile_version=" + stream.profile()));
        String kind = switch (stream.format()) {
            case Format.Video video -> {
                describe(video, first ? PROFILE_1 : Map.of(), items);
                yield "video";
            }
            case Format.Audio audio -> {
                items.add("order=" + (first ? audio.order() : "SMPTE2110.(" + audio.order() + ")"));
                // The SDK's format document says 48000, which its own parser rejects.
                items.add("rate=" + audio.sampleRate() / 1000 + "kHz");
                if (audio.language() != null) {
                    items.add("language=" + audio.language());
                }
                yield "audio";
            }
            case Format.Ancillary _ -> "ancillary-data";
        };
        return new Config(URI + kind, items.stream().collect(Collectors.joining("; ", "", ";")));
    }

    private static void describe(Format.Video video, Map<String, String> spelling, List<String> items) {
        items.add("sampling=" + spelling.getOrDefault(video.sampling(), video.sampling()));
        items.add("depth=" + video.depth());
        items.add("width=" + video.width());
        items.add("height=" + video.height());
        items.add("exactframerate=" + video.rate());
        items.add("colorimetry=" + video.colorimetry());
        if (video.interlace()) {
            items.add("interlace");
        }
        if (video.segmented()) {
            items.add("segmented");
        }
        if (video.tcs() != null && !video.tcs().equals("SDR")) {
            items.add("TCS=" + spelling.getOrDefault(video.tcs(), video.tcs()));
        }
        if (video.range() != null && !video.range().equals("NARROW")) {
            items.add("RANGE=" + spelling.getOrDefault(video.range(), video.range()));
        }
        if (video.par() != null) {
            items.add("PAR=" + video.par());
        }
    }
}
