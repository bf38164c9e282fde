package dev.efatx.media;

import dev.efatx.config.Format;
import java.math.BigInteger;
import java.nio.ByteBuffer;

/** 75% colour bars, with a band near the bottom in which they scroll, so that a frozen picture shows. */
final class Bars implements Generator {
    /** Red, green and blue of white, yellow, cyan, green, magenta, red, blue and black. */
    private static final int[] COLOURS = {0b111, 0b110, 0b011, 0b010, 0b101, 0b100, 0b001, 0b000};

    private static final double LEVEL = 0.75;

    private final Format.Video video;
    private final int size;
    private final int lineBytes;
    private final int fields;

    /** Two lines of bars end to end, so that any scrolled line is one slice. */
    private final byte[] twoLines;

    /** Bars for payloads of {@code size} bytes: one frame, or for raw payloads as many lines as fit. */
    Bars(Format.Video video, int size, boolean black) {
        this.video = video;
        this.size = size;
        lineBytes = video.lineBytes();
        fields = video.interlace() && video.height() > 1 ? 2 : 1;
        twoLines = new byte[2 * lineBytes];
        for (int at = 0; at < twoLines.length; at += video.groupBytes()) {
            int pixel = at % lineBytes / video.groupBytes() * video.groupPixels();
            System.arraycopy(
                    group(black ? 0 : COLOURS[pixel * COLOURS.length / video.width()]),
                    0,
                    twoLines,
                    at,
                    video.groupBytes());
        }
    }

    @Override
    public void prepare(ByteBuffer out, int at) {
        for (int offset = 0; offset < size; offset += lineBytes) {
            out.put(at + offset, twoLines, 0, Math.min(lineBytes, size - offset));
        }
    }

    @Override
    public void stamp(ByteBuffer out, int at, long number) {
        int groups = lineBytes / video.groupBytes();
        int scroll = (int) (number * Math.max(1, groups / 240) % groups) * video.groupBytes();
        int fieldLines = Math.ceilDiv(size, lineBytes) / fields;
        int first = fieldLines * 7 / 8;
        for (int field = 0; field < fields; field++) {
            for (int line = first; line < first + Math.ceilDiv(fieldLines, 16); line++) {
                int offset = (field * fieldLines + line) * lineBytes;
                out.put(at + offset, twoLines, scroll, Math.min(lineBytes, size - offset));
            }
        }
    }

    /** One pixel group of a colour, most significant bit first. */
    private byte[] group(int colour) {
        int[] pixel = new Colours(video)
                .components((colour >> 2 & 1) * LEVEL, (colour >> 1 & 1) * LEVEL, (colour & 1) * LEVEL);
        int[] samples = video.sampling().equals(Format.Video.YCBCR_422)
                ? new int[] {pixel[0], pixel[1], pixel[2], pixel[1]}
                : pixel;
        BigInteger bits = BigInteger.ZERO;
        for (int i = 0; i < video.groupBytes() * Byte.SIZE / video.depth(); i++) {
            bits = bits.shiftLeft(video.depth()).or(BigInteger.valueOf(samples[i % samples.length]));
        }
        byte[] group = new byte[video.groupBytes()];
        for (int i = 0; i < group.length; i++) {
            group[i] = bits.shiftRight((group.length - 1 - i) * Byte.SIZE).byteValue();
        }
        return group;
    }
}
