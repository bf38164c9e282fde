package dev.efatx.media;

import dev.efatx.api.EfatxException;
import dev.efatx.core.Problem;
import io.netty.buffer.ByteBuf;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads NUT as it comes, in pieces of any size. It never resynchronises: damage is refused. */
public final class NutReader {
    /** A frame's head. Its bytes come next, and are the caller's to take. */
    public record Frame(int track, long nanos, int size) {}

    private static final int MAX_TRACKS = 64;
    private static final int MAX_PACKET = 64 * 1024;

    // A frame's flags.
    private static final int CODED_PTS = 8;
    private static final int STREAM_ID = 16;
    private static final int SIZE = 32;
    private static final int CHECKSUM = 64;
    private static final int RESERVED = 128;
    private static final int ELISION = 1024;
    private static final int MATCH_TIME = 2048;
    private static final int CODED_FLAGS = 4096;
    private static final int INVALID = 8192;

    /** What a frame's first byte stands for. */
    private record Code(
            long flags, long ptsDelta, long multiplier, long track, long size, long reserved, long elision) {}

    private record TimeBase(int numerator, int denominator) {}

    private final Lookahead lookahead = new Lookahead();
    private final List<Code> codes = new ArrayList<>();
    private final List<TimeBase> timeBases = new ArrayList<>();
    private final List<NutTrack> tracks = new ArrayList<>();
    private int trackCount;
    private boolean identified;
    private boolean indexed;
    private long skipping;

    /** Complete once there has been a frame. */
    public List<NutTrack> tracks() {
        return tracks;
    }

    /** Whether the input could end here. */
    public boolean isBetweenFrames() {
        return lookahead.isEmpty() && skipping == 0;
    }

    /** Null if it has taken all the input, and needs more. */
    public @Nullable Frame next(ByteBuf input) {
        while (input.isReadable()) {
            int skipped = (int) Math.min(skipping, input.readableBytes());
            input.skipBytes(skipped);
            skipping -= skipped;
            if (lookahead.read(input, this::item) instanceof Frame frame && frame.size() > 0) {
                return frame;
            }
        }
        return null;
    }

    private Object item(ByteBuf in) {
        if (!identified) {
            for (char expected : Nut.FILE_ID.toCharArray()) {
                if (in.readByte() != expected) {
                    throw Nut.damaged("it does not begin as one");
                }
            }
            identified = true;
        } else if (in.getByte(0) == 'N') {
            packet(in);
        } else {
            return frame(in);
        }
        return this;
    }

    private void packet(ByteBuf in) {
        long type = in.readLong();
        long length = Nut.unsigned(in);
        if (length > Nut.LONG_PACKET) {
            verify(in, 0);
        }
        boolean needed = type == Nut.MAIN || type == Nut.STREAM || type == Nut.SYNCPOINT;
        if (length < 4 || (needed && length > MAX_PACKET)) {
            throw Nut.damaged("a header has " + length + " bytes");
        }
        if (!needed && (type != Nut.INFO || length > MAX_PACKET)) {
            skipping = length;
            indexed |= type == Nut.INDEX;
            return;
        }
        int start = in.readerIndex();
        ByteBuf body = in.slice(start, (int) length - 4);
        verify(in.skipBytes((int) length - 4), start);
        try {
            if (type == Nut.MAIN) {
                main(body);
            } else if (type == Nut.STREAM) {
                stream(body);
            } else if (type == Nut.INFO) {
                info(body);
            } else {
                syncpoint(body);
            }
        } catch (IndexOutOfBoundsException e) {
            throw Nut.damaged("a header is too short, or out of place");
        }
    }

    private static void verify(ByteBuf in, int from) {
        int to = in.readerIndex();
        if (in.readInt() != Nut.checksum(in, from, to)) {
            throw Nut.damaged("a checksum is wrong");
        }
    }

    private void main(ByteBuf in) {
        if (!codes.isEmpty()) {
            return;
        }
        Nut.bounded(in, Nut.VERSION, Nut.VERSION, "its version");
        trackCount = Nut.bounded(in, 1, MAX_TRACKS, "its number of streams");
        Nut.unsigned(in);
        for (int count = Nut.bounded(in, 1, MAX_TRACKS, "its number of time bases"); count > 0; count--) {
            timeBases.add(new TimeBase(
                    Nut.bounded(in, 1, Integer.MAX_VALUE, "a time base"),
                    Nut.bounded(in, 1, Integer.MAX_VALUE, "a time base")));
        }
        // A run's fields: pts delta, size multiplier, stream, size, reserved count, length, match time, elision.
        long[] run = {0, 1, 0, 0, 0, 0, 0, 0};
        while (codes.size() < 256) {
            long flags = Nut.unsigned(in);
            int given = Nut.bounded(in, 0, 255, "a frame code's number of fields");
            run[3] = 0;
            run[4] = 0;
            for (int i = 0; i < given; i++) {
                long value = i == 0 || i == 6 ? Nut.signed(in) : Nut.unsigned(in);
                if (i < run.length) {
                    run[i] = value;
                }
            }
            long length = given > 5 ? run[5] : run[1] - run[3];
            if (length < 1 || length > 256 - codes.size() - (codes.size() <= 'N' ? 1 : 0)) {
                throw Nut.damaged("its table of frame codes does not add up");
            }
            for (int i = 0; i < length; i++) {
                if (codes.size() == 'N') {
                    codes.add(new Code(INVALID, 0, 0, 0, 0, 0, 0));
                }
                codes.add(new Code(flags, run[0], run[1], run[2], run[3] + i, run[4], run[7]));
            }
        }
    }

    private void stream(ByteBuf in) {
        int id = Nut.bounded(in, 0, Math.min(tracks.size(), trackCount - 1), "a stream's id");
        if (id == tracks.size()) {
            tracks.add(new NutTrack(in, timeBases.size()));
        } else if (!tracks.get(id).hasHeader(in)) {
            throw changes("a stream is declared anew");
        }
    }

    private void info(ByteBuf in) {
        long track = Nut.unsigned(in) - 1;
        for (int unused = 0; unused < 3; unused++) {
            Nut.unsigned(in);
        }
        for (long count = Nut.unsigned(in); count > 0; count--) {
            String name = Nut.bytes(in).toString(StandardCharsets.UTF_8);
            long kind = Nut.signed(in);
            if (kind == -1 || kind == -2) {
                String text = Nut.bytes(in).toString(StandardCharsets.UTF_8);
                if (kind == -2) {
                    Nut.bytes(in);
                } else if (track >= 0 && track < tracks.size()) {
                    tracks.get((int) track).info(name, text);
                }
            } else if (kind < 0) {
                Nut.unsigned(in);
            }
        }
    }

    private void syncpoint(ByteBuf in) {
        long time = Nut.unsigned(in);
        int bases = Math.max(1, timeBases.size());
        TimeBase from = timeBases.get((int) (time % bases));
        for (NutTrack track : tracks) {
            TimeBase to = timeBases.get(track.timeBase);
            track.lastPts =
                    scale(time / bases, (long) from.numerator * to.denominator, (long) from.denominator * to.numerator);
        }
    }

    private Frame frame(ByteBuf in) {
        if (indexed) {
            throw changes("another file follows the NUT's end");
        }
        if (codes.isEmpty() || tracks.size() < trackCount) {
            throw Nut.damaged("a frame comes before the headers");
        }
        Code code = codes.get(in.readUnsignedByte());
        long flags = code.flags ^ ((code.flags & CODED_FLAGS) != 0 ? Nut.unsigned(in) : 0);
        long index = (flags & STREAM_ID) != 0 ? Nut.unsigned(in) : code.track;
        if ((flags & INVALID) != 0 || index >= trackCount) {
            throw Nut.damaged("a frame's code or stream is not valid");
        }
        NutTrack track = tracks.get((int) index);
        long pts = track.lastPts + code.ptsDelta;
        if ((flags & CODED_PTS) != 0) {
            long coded = Nut.unsigned(in);
            long range = 1L << track.ptsShift;
            long low = track.lastPts - (range - 1) / 2;
            pts = coded >= range ? coded - range : low + Math.floorMod(coded - low, range);
        }
        double size = code.size + ((flags & SIZE) != 0 ? (double) code.multiplier * Nut.unsigned(in) : 0);
        if ((flags & MATCH_TIME) != 0) {
            Nut.unsigned(in);
        }
        long elision = (flags & ELISION) != 0 ? Nut.unsigned(in) : code.elision;
        long reserved = (flags & RESERVED) != 0 ? Nut.unsigned(in) : code.reserved;
        if (reserved > 255
                || size < 0
                || size > Integer.MAX_VALUE
                || pts < 0
                || (elision > 0 && size <= Nut.LONG_PACKET)) {
            throw Nut.damaged("a frame's head is not that of raw video or PCM");
        }
        for (; reserved > 0; reserved--) {
            Nut.unsigned(in);
        }
        if ((flags & CHECKSUM) != 0) {
            verify(in, 0);
        }
        track.lastPts = pts;
        TimeBase base = timeBases.get(track.timeBase);
        return new Frame((int) index, scale(pts, base.numerator * 1_000_000_000L, base.denominator), (int) size);
    }

    /** For a body whose format is not the same throughout. */
    public static EfatxException changes(String sign) {
        return Problem.WRONG_FORMAT.because("the format changes within the body (" + sign
                + "): send each part on its own with whenBusy=wait, or have ffmpeg join them, with -f concat and -s");
    }

    private static long scale(long value, long times, long over) {
        BigInteger scaled =
                BigInteger.valueOf(value).multiply(BigInteger.valueOf(times)).divide(BigInteger.valueOf(over));
        if (scaled.bitLength() > 61) {
            throw Nut.damaged("a time is out of range");
        }
        return scaled.longValue();
    }
}
