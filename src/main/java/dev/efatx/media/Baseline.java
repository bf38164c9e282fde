package dev.efatx.media;

import dev.efatx.api.EfatxException;
import dev.efatx.config.Binder;
import dev.efatx.config.Format;
import dev.efatx.config.StreamSpec;
import dev.efatx.wire.ExtraData.Config;
import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Spells a stream's configuration as CDI's baseline profiles do, and reads it back. */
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

    /** What a transmitter's configuration declares; null if it is none, or is nothing that efatx could declare. */
    public static @Nullable StreamSpec parse(@Nullable Config config) {
        if (config == null || !config.uri().startsWith(URI)) {
            return null;
        }
        String kind = config.uri().substring(URI.length()).replace("ancillary-data", "ancillary");
        JsonObject fields = new JsonObject();
        for (String item : config.text().split(";", -1)) {
            String name = item.replaceFirst("=.*", "").strip().toLowerCase(Locale.ROOT);
            String given =
                    item.contains("=") ? item.substring(item.indexOf('=') + 1).strip() : "true";
            String value = PROFILE_1.entrySet().stream()
                    .filter(entry -> entry.getValue().equals(given))
                    .map(Map.Entry::getKey)
                    .findFirst()
                    .orElse(given);
            switch (name) {
                case "exactframerate" -> fields.put("rate", value);
                case "rate" -> fields.put("sampleRate", value.replace("kHz", "000"));
                case "order" -> fields.put(name, value.replaceAll("SMPTE2110\\.|[()]", ""));
                case "width",
                        "height",
                        "sampling",
                        "depth",
                        "colorimetry",
                        "interlace",
                        "segmented",
                        "tcs",
                        "range",
                        "par",
                        "language" -> fields.put(name, value);
                default -> {}
            }
        }
        try {
            return Binder.read(JsonObject.of(kind, fields), StreamSpec.class);
        } catch (EfatxException e) {
            return null;
        }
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
