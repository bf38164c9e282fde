package dev.efatx.media;

import dev.efatx.api.EfatxException;
import dev.efatx.config.Binder;
import dev.efatx.config.Format;
import dev.efatx.config.PayloadFormat;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.Problem;
import dev.efatx.core.Rate;
import dev.efatx.core.Values;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.vertx.core.json.JsonObject;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One stream of a NUT: what its header says, and what that is in CDI's terms. */
public final class NutTrack {
    private final ByteBuf header;
    private final boolean video;
    private final PayloadFormat format;
    private final int width;
    private final int height;
    private final String par;
    private final int sampleRate;
    private final int channels;
    final int timeBase;
    final int ptsShift;
    long lastPts;
    private @Nullable Rate rate;
    private @Nullable String language;

    /** Reads a stream header, after its id. */
    NutTrack(ByteBuf in, int timeBases) {
        header = Unpooled.copiedBuffer(in);
        long kind = Nut.unsigned(in);
        if (kind > 1) {
            throw Problem.WRONG_FORMAT.because(
                    "the NUT has subtitles or data, and efatx takes video and audio from it: add -sn -dn");
        }
        video = kind == 0;
        ByteBuf fourcc = Nut.bytes(in);
        format = Nut.FOURCCS.entrySet().stream()
                .filter(entry ->
                        entry.getKey().isPixels() == video && entry.getValue().equals(ByteBufUtil.hexDump(fourcc)))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElseThrow(() -> Problem.WRONG_FORMAT.because("the NUT's " + kind() + " is "
                        + Values.quote(
                                fourcc.toString(StandardCharsets.US_ASCII).replaceAll("[^ -~]", "?"))
                        + ", which is compressed or is not a format that efatx takes: add "
                        + (video ? "-c:v v210, or -c:v rawvideo -pix_fmt uyvy422" : "-c:a pcm_s24le")));
        timeBase = Nut.bounded(in, 0, timeBases - 1, "a stream's time base");
        ptsShift = Nut.bounded(in, 0, 15, "a stream's pts shift");
        for (int unused = 0; unused < 3; unused++) {
            Nut.unsigned(in);
        }
        Nut.bytes(in);
        width = video ? Nut.bounded(in, 1, 16384, "the width") : 0;
        height = video ? Nut.bounded(in, 1, 16384, "the height") : 0;
        par = video ? Nut.unsigned(in) + ":" + Nut.unsigned(in) : "";
        sampleRate = video
                ? 0
                : Nut.bounded(in, 1, Integer.MAX_VALUE, "the sample rate")
                        / Nut.bounded(in, 1, Integer.MAX_VALUE, "the sample rate's divisor");
        channels = video ? 0 : Nut.bounded(in, 1, 1024, "the number of channels");
    }

    public boolean isVideo() {
        return video;
    }

    public String kind() {
        return video ? "video" : "audio";
    }

    public PayloadFormat format() {
        return format;
    }

    /** The stream that it would be on an endpoint that declares none. */
    public StreamSpec adopt() {
        if (!video) {
            return StreamSpec.of(WavReader.audio("NUT", sampleRate, channels, language));
        }
        if (rate == null) {
            throw Problem.WRONG_FORMAT.because("the NUT does not give its frame rate: add -r, or declare the stream");
        }
        JsonObject fields = JsonObject.of(
                "width",
                width,
                "height",
                height,
                "sampling",
                PixelRepacker.sampling(format),
                "depth",
                PixelRepacker.depth(format),
                "rate",
                rate.toString(),
                "par",
                par.matches("(?!1:1$)[1-9]\\d{0,4}:[1-9]\\d{0,4}") ? par : null);
        try {
            return Binder.read(JsonObject.of("video", fields), StreamSpec.class);
        } catch (EfatxException e) {
            throw Problem.WRONG_FORMAT.because("the NUT's " + e.getMessage() + ": change it with -s");
        }
    }

    /** Refuses a declared stream of its kind that it does not match. */
    public void check(int id, StreamSpec declared) {
        Format.Video wanted = declared.video();
        if (wanted == null) {
            WavReader.check("NUT", sampleRate, channels, id, Objects.requireNonNull(declared.audio()));
        } else if (wanted.width() != width || wanted.height() != height) {
            throw Problem.WRONG_FORMAT.because(
                    "the NUT's video is " + width + "x" + height + ", and stream " + id + " is " + wanted.width() + "x"
                            + wanted.height() + ": add -s " + wanted.width() + "x" + wanted.height());
        } else if (rate != null && !rate.equals(wanted.rate())) {
            throw Problem.WRONG_FORMAT.because("the NUT's video has " + rate + " frames a second, and stream " + id
                    + " has " + wanted.rate() + ": add -r " + wanted.rate());
        }
    }

    boolean hasHeader(ByteBuf other) {
        return header.equals(other);
    }

    void info(String name, String text) {
        if (name.equals("r_frame_rate") && text.matches("[1-9]\\d{0,7}/[1-9]\\d{0,7}")) {
            rate = Rate.parse(text);
        } else if (name.equals("X-Language") && text.matches("(?!und)[a-z]{2,3}")) {
            language = text;
        }
    }
}
