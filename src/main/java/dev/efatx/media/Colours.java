package dev.efatx.media;

import dev.efatx.config.Format;

/** A stream's components, to and from red, green and blue between 0 and 1. */
final class Colours {
    private final boolean rgb;
    private final double redWeight;
    private final double blueWeight;
    private final int black;
    private final int levelSpan;
    private final int differenceSpan;
    private final int middle;

    Colours(Format.Video video) {
        rgb = video.sampling().equals(Format.Video.RGB);
        double[] weights = switch (video.colorimetry()) {
            case "BT601" -> new double[] {0.299, 0.114};
            case "BT2020", "BT2100" -> new double[] {0.2627, 0.0593};
            default -> new double[] {0.2126, 0.0722};
        };
        redWeight = weights[0];
        blueWeight = weights[1];
        boolean full = video.range() != null && video.range().startsWith("FULL");
        int scale = 1 << (video.depth() - 8);
        black = full ? 0 : 16 * scale;
        levelSpan = full ? 256 * scale - 1 : 219 * scale;
        differenceSpan = full ? levelSpan : 224 * scale;
        middle = 128 * scale;
    }

    /** Cb, Y and Cr, or R, G and B. */
    int[] components(double red, double green, double blue) {
        double luma = redWeight * red + (1 - redWeight - blueWeight) * green + blueWeight * blue;
        return rgb
                ? new int[] {level(red), level(green), level(blue)}
                : new int[] {
                    difference((blue - luma) / (2 - 2 * blueWeight)),
                    level(luma),
                    difference((red - luma) / (2 - 2 * redWeight))
                };
    }

    /** The reverse, in eight bits each. */
    int rgb(int first, int second, int third) {
        double luma = value(second);
        double red = rgb ? value(first) : luma + (2 - 2 * redWeight) * (third - middle) / differenceSpan;
        double blue = rgb ? value(third) : luma + (2 - 2 * blueWeight) * (first - middle) / differenceSpan;
        double green = rgb ? luma : (luma - redWeight * red - blueWeight * blue) / (1 - redWeight - blueWeight);
        return octet(red) << 16 | octet(green) << 8 | octet(blue);
    }

    private int level(double value) {
        return black + (int) Math.round(value * levelSpan);
    }

    private double value(int level) {
        return (double) (level - black) / levelSpan;
    }

    private int difference(double value) {
        return middle + (int) Math.round(value * differenceSpan);
    }

    private static int octet(double value) {
        return Math.clamp(Math.round(255 * value), 0, 255);
    }
}
