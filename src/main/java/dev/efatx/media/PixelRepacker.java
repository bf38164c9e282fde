package dev.efatx.media;

import dev.efatx.config.Format;
import dev.efatx.config.PayloadFormat;
import dev.efatx.core.Problem;
import io.netty.buffer.ByteBuf;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Frames as ffmpeg lays them out, to and from CDI's pixel groups, row by row. Interlaced frames are woven, top field first. */
final class PixelRepacker implements Repacker {
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle HALVES =
            MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle BITS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    /** A plane holds every {@code stride}th component of CDI's row, from {@code first} on. */
    private record Plane(int first, int stride, int rowBytes) {}

    private final Format.Video video;
    private final boolean v210;
    private final List<Plane> planes;
    private final int lineBytes;
    private final int frameBytes;

    /** One row in the other format, and one in CDI's with room for v210's padding. */
    private final byte[] row;

    private final byte[] line;

    /** The line as the earlier planes left it. A load from what has just been stored in part would stall. */
    private final byte[] earlier;

    // Where a position lies.
    private int planeIndex;
    private int lineAt;
    private int column;

    private PixelRepacker(PayloadFormat format, Format.Video video) {
        this.video = video;
        v210 = format == PayloadFormat.V210;
        lineBytes = video.lineBytes();
        int full = video.width() * (video.depth() > 8 ? 2 : 1);
        planes = switch (format) {
            case V210 -> List.of(new Plane(0, 1, Math.ceilDiv(video.width(), 48) * 128));
            case YUV422P, YUV422P10LE ->
                List.of(new Plane(1, 2, full), new Plane(0, 4, full / 2), new Plane(2, 4, full / 2));
            case GBRP10LE -> List.of(new Plane(1, 3, full), new Plane(2, 3, full), new Plane(0, 3, full));
            default -> List.of(new Plane(0, 1, lineBytes));
        };
        frameBytes = planes.stream().mapToInt(Plane::rowBytes).sum() * video.height();
        row = new byte[planes.getFirst().rowBytes];
        line = new byte[lineBytes + 128];
        earlier = new byte[line.length];
    }

    static @Nullable Repacker of(PayloadFormat format, Format.Video video) {
        if (!sampling(format).equals(video.sampling()) || depth(format) != video.depth()) {
            PayloadFormat right = suited(video);
            throw Problem.WRONG_FORMAT.because(
                    format + " is " + sampling(format) + " at " + depth(format) + " bits, and the stream is "
                            + video.sampling() + " at " + video.depth() + ", and efatx converts no colour: "
                            + (right == null
                                    ? "only format cdi holds that"
                                    : "use format " + right + " (ffmpeg's -pix_fmt " + right + ")"));
        }
        return (format == PayloadFormat.UYVY422 || format == PayloadFormat.RGB24) && !video.interlace()
                ? null
                : new PixelRepacker(format, video);
    }

    static String sampling(PayloadFormat format) {
        return format == PayloadFormat.GBRP10LE || format == PayloadFormat.RGB24
                ? Format.Video.RGB
                : Format.Video.YCBCR_422;
    }

    static int depth(PayloadFormat format) {
        return format == PayloadFormat.V210 || format == PayloadFormat.YUV422P10LE || format == PayloadFormat.GBRP10LE
                ? 10
                : 8;
    }

    /** The usual pixel format for a stream; null if none holds it. */
    static @Nullable PayloadFormat suited(Format.Video video) {
        return java.util.stream.Stream.of(
                        PayloadFormat.YUV422P10LE, PayloadFormat.UYVY422, PayloadFormat.GBRP10LE, PayloadFormat.RGB24)
                .filter(format -> sampling(format).equals(video.sampling()) && depth(format) == video.depth())
                .findFirst()
                .orElse(null);
    }

    @Override
    public int externalSize(int payloadSize) {
        return frameBytes;
    }

    @Override
    public int payloadSize(int externalSize) {
        return video.frameBytes();
    }

    @Override
    public void pack(ByteBuf in, int position, int length, ByteBuffer payload, int at) {
        for (int done = 0; done < length; ) {
            Plane plane = locate(position + done);
            int some = Math.min(length - done, plane.rowBytes - column);
            in.readBytes(row, column, some);
            done += some;
            if (column + some < plane.rowBytes) {
                return;
            }
            if (v210) {
                packV210();
            } else if (video.depth() == 10 && plane.stride != 3) {
                packPairs(plane, payload, at + lineAt);
            } else {
                // Each plane adds its components to what the earlier ones have left in the payload.
                if (planeIndex == 0) {
                    Arrays.fill(line, (byte) 0);
                } else {
                    payload.get(at + lineAt, line, 0, lineBytes);
                }
                packPlane(plane);
            }
            payload.put(at + lineAt, line, 0, lineBytes);
        }
    }

    @Override
    public void unpack(ByteBuffer payload, int position, ByteBuffer out) {
        for (int next = position; next < frameBytes; ) {
            Plane plane = locate(next);
            if (out.remaining() < plane.rowBytes) {
                return;
            }
            payload.get(lineAt, line, 0, lineBytes);
            if (v210) {
                unpackV210();
            } else {
                unpackPlane(plane);
            }
            out.put(row, 0, plane.rowBytes);
            next += plane.rowBytes;
        }
    }

    private Plane locate(int position) {
        int rest = position;
        for (planeIndex = 0; rest >= planes.get(planeIndex).rowBytes * video.height(); planeIndex++) {
            rest -= planes.get(planeIndex).rowBytes * video.height();
        }
        Plane plane = planes.get(planeIndex);
        int y = rest / plane.rowBytes;
        column = rest % plane.rowBytes;
        lineAt = lineBytes * (video.interlace() ? y / 2 + (y % 2) * ((video.height() + 1) / 2) : y);
        return plane;
    }

    /** Six pixels are four words of three components there, and 15 bytes here. */
    private void packV210() {
        for (int from = 0, to = 0; from < row.length; from += 16, to += 15) {
            long third = reversed((int) WORDS.get(row, from + 8));
            BITS.set(
                    line,
                    to,
                    reversed((int) WORDS.get(row, from)) << 34
                            | reversed((int) WORDS.get(row, from + 4)) << 4
                            | third >>> 26);
            BITS.set(line, to + 8, third << 38 | reversed((int) WORDS.get(row, from + 12)) << 8);
        }
    }

    private void unpackV210() {
        for (int to = 0, from = 0; to < row.length; to += 16, from += 15) {
            long high = (long) BITS.get(line, from);
            long low = (long) BITS.get(line, from + 8);
            WORDS.set(row, to, (int) reversed((int) (high >>> 34)));
            WORDS.set(row, to + 4, (int) reversed((int) (high >>> 4)));
            WORDS.set(row, to + 8, (int) reversed((int) (high << 26 | low >>> 38)));
            WORDS.set(row, to + 12, (int) reversed((int) (low >>> 8)));
        }
    }

    /** Three components of 10 bits, in the other order. */
    private static long reversed(int word) {
        return (word & 0x3ffL) << 20 | (word & 0xffc00) | (word >>> 20 & 0x3ff);
    }

    /** Two pixels of 4:2:2 are 40 bits, so a plane's share of them takes one store. Luma comes first. */
    private void packPairs(Plane plane, ByteBuffer payload, int at) {
        if (planeIndex == 0) {
            for (int from = 0, to = 0; from < plane.rowBytes; from += 4, to += 5) {
                int two = (int) WORDS.get(row, from);
                BITS.set(line, to, (two & 0x3ffL) << 44 | (two & 0x3ff0000L) << 8);
            }
            return;
        }
        payload.get(at, earlier, 0, lineBytes);
        int shift = 54 - 10 * plane.first;
        for (int from = 0, to = 0; from < plane.rowBytes; from += 2, to += 5) {
            BITS.set(line, to, (long) BITS.get(earlier, to) | ((short) HALVES.get(row, from) & 0x3ffL) << shift);
        }
    }

    private void packPlane(Plane plane) {
        if (video.depth() == 8) {
            for (int from = 0, to = plane.first; from < plane.rowBytes; from++, to += plane.stride) {
                line[to] = row[from];
            }
            return;
        }
        for (int from = 0, bit = 10 * plane.first; from < plane.rowBytes; from += 2, bit += 10 * plane.stride) {
            int shifted = ((short) HALVES.get(row, from) & 0x3ff) << (6 - (bit & 7));
            line[bit >> 3] |= (byte) (shifted >> 8);
            line[(bit >> 3) + 1] |= (byte) shifted;
        }
    }

    private void unpackPlane(Plane plane) {
        if (video.depth() == 8) {
            for (int to = 0, from = plane.first; to < plane.rowBytes; to++, from += plane.stride) {
                row[to] = line[from];
            }
            return;
        }
        for (int to = 0, bit = 10 * plane.first; to < plane.rowBytes; to += 2, bit += 10 * plane.stride) {
            HALVES.set(row, to, (short) ((long) BITS.get(line, bit >> 3) >>> (54 - (bit & 7)) & 0x3ff));
        }
    }
}
