package dev.efatx.media;

import dev.efatx.config.Format;
import dev.efatx.config.StreamSpec;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import javax.imageio.ImageIO;
import javax.imageio.stream.MemoryCacheImageOutputStream;
import org.jspecify.annotations.Nullable;

/** A little of one payload, copied quickly on a loop, and made into a picture or levels elsewhere. */
public final class Preview {
    private static final int WIDTH = 320;
    private static final int MAX_HEIGHT = 320;
    private static final double FULL_SCALE = 1 << 23;

    /** The level of silence: that of less than one bit in 24. */
    private static final double SILENCE = -144;

    private final StreamSpec stream;

    /** Some rows of a frame, or all the samples. */
    private final byte[] bytes;

    private Preview(StreamSpec stream, byte[] bytes) {
        this.stream = stream;
        this.bytes = bytes;
    }

    /** Null if the payload is no frame and no audio. */
    static @Nullable Preview of(StreamSpec stream, ByteBuffer payload) {
        Format.Video video = stream.video();
        if (video == null) {
            byte[] samples = new byte[Math.min(payload.remaining(), stream.largestSize())];
            payload.get(0, samples);
            return stream.audio() == null ? null : new Preview(stream, samples);
        }
        if (payload.remaining() < video.frameBytes()) {
            return null;
        }
        int rows = Math.clamp((long) video.height() * Math.min(WIDTH, video.width()) / video.width(), 1, MAX_HEIGHT);
        int firstField = video.interlace() ? (video.height() + 1) / 2 : video.height();
        byte[] some = new byte[rows * video.lineBytes()];
        for (int row = 0; row < rows; row++) {
            payload.get(row * firstField / rows * video.lineBytes(), some, row * video.lineBytes(), video.lineBytes());
        }
        return new Preview(stream, some);
    }

    public boolean isPicture() {
        return stream.video() != null;
    }

    /** The highest level of each channel. */
    public JsonObject levels() {
        double[] peaks = new double[Objects.requireNonNull(stream.audio()).channels()];
        for (int at = 0; at + 3 <= bytes.length; at += 3) {
            peaks[at / 3 % peaks.length] = Math.max(
                    peaks[at / 3 % peaks.length],
                    Math.abs(bytes[at] << 16 | (bytes[at + 1] & 0xff) << 8 | (bytes[at + 2] & 0xff)) / FULL_SCALE);
        }
        return JsonObject.of(
                "peakDbfs",
                new JsonArray(Arrays.stream(peaks)
                        .mapToObj(peak -> Math.rint(Math.max(SILENCE, 20 * Math.log10(peak)) * 10) / 10)
                        .toList()));
    }

    public byte[] png() throws IOException {
        Format.Video video = Objects.requireNonNull(stream.video());
        Colours colours = new Colours(video);
        BufferedImage image = new BufferedImage(
                Math.min(WIDTH, video.width()), bytes.length / video.lineBytes(), BufferedImage.TYPE_INT_RGB);
        boolean halved = video.sampling().equals(Format.Video.YCBCR_422);
        for (int y = 0; y < image.getHeight(); y++) {
            for (int x = 0; x < image.getWidth(); x++) {
                int pixel = x * video.width() / image.getWidth();
                int first = halved ? pixel / 2 * 4 : pixel * 3;
                image.setRGB(
                        x,
                        y,
                        colours.rgb(
                                component(video, y, first),
                                component(video, y, first + (halved ? 1 + pixel % 2 * 2 : 1)),
                                component(video, y, first + 2)));
            }
        }
        ByteArrayOutputStream png = new ByteArrayOutputStream();
        try (MemoryCacheImageOutputStream out = new MemoryCacheImageOutputStream(png)) {
            ImageIO.write(image, "png", out);
        }
        return png.toByteArray();
    }

    private int component(Format.Video video, int row, int index) {
        int bit = index * video.depth();
        int at = row * video.lineBytes() + bit / 8;
        int two = (bytes[at] & 0xff) << 8 | (at + 1 < bytes.length ? bytes[at + 1] & 0xff : 0);
        return two >> (16 - bit % 8 - video.depth()) & ((1 << video.depth()) - 1);
    }
}
