package dev.efatx.media;

import dev.efatx.config.Format;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.PayloadInfo;
import dev.efatx.core.Problem;
import dev.efatx.core.Rate;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Writes NUT's headers and the head of each frame. The streams keep their times relative to each other, gaps included. */
final class NutWriter {
    /** Only code 1 is valid: a key frame that gives its stream, pts, size and checksum. No elision headers follow. */
    private static final byte[] FRAME_CODES = HexFormat.of().parseHex("c000007900c000060001000000817d00");

    private static final class Track {
        final int index;
        final StreamSpec spec;
        final Rate rate;
        long next = -1;

        Track(int index, StreamSpec spec) {
            this.index = index;
            this.spec = spec;
            rate = Objects.requireNonNull(spec.rate());
        }
    }

    private final Map<Integer, Track> tracks = new HashMap<>();
    private final ByteBuf out = Unpooled.buffer();

    /** The timestamp of pts 0, which is one of a frame if there is video. */
    private long zero;

    private @Nullable Rate frames;
    private final int headerBytes;

    /** Given each stream's earliest payload that it may get. */
    NutWriter(List<PayloadInfo> streams) {
        Map<PayloadInfo, StreamSpec> specs = new LinkedHashMap<>();
        for (PayloadInfo info : streams) {
            StreamSpec spec = Baseline.parse(info.config());
            if (spec != null && spec.isContinuous()) {
                specs.put(info, spec);
                tracks.put(info.stream(), new Track(tracks.size(), spec));
            }
        }
        zero = specs.keySet().stream().mapToLong(PayloadInfo::timestamp).min().orElse(0);

        ByteBuf main = Nut.put(Unpooled.buffer(), Nut.VERSION, specs.size(), 65_536, specs.size());
        specs.forEach((info, spec) -> {
            Rate rate = Objects.requireNonNull(spec.rate());
            Nut.put(main, rate.denominator(), rate.numerator());
            if (frames == null && spec.video() != null) {
                frames = rate;
                zero = info.timestamp() - rate.nanosAt(rate.countAt(info.timestamp() - zero - 1));
            }
        });
        out.writeCharSequence(Nut.FILE_ID, StandardCharsets.US_ASCII);
        packet(Nut.MAIN, main.writeBytes(FRAME_CODES));
        List<StreamSpec> inOrder = List.copyOf(specs.values());
        for (int index = 0; index < inOrder.size(); index++) {
            packet(Nut.STREAM, header(index, inOrder.get(index)));
        }
        for (int index = 0; index < inOrder.size(); index++) {
            Format.Video video = inOrder.get(index).video();
            if (video != null) {
                ByteBuf info = text(Nut.put(Unpooled.buffer(), index + 1, 0, 0, 0, 1), "r_frame_rate");
                packet(
                        Nut.INFO,
                        text(
                                Nut.put(info, 2),
                                video.rate().numerator() + "/" + video.rate().denominator()));
            }
        }
        headerBytes = out.readableBytes();
    }

    /** An index of one syncpoint. It tells ffmpeg the duration, which it would otherwise search for and complain. */
    byte[] trailer() {
        Track longest =
                Collections.max(tracks.values(), Comparator.comparingLong(track -> track.rate.nanosAt(track.next)));
        ByteBuf index = Nut.put(
                Unpooled.buffer(), Math.max(0, longest.next) * tracks.size() + longest.index, 1, headerBytes / 16);
        // Each stream lists no key frame.
        tracks.forEach((_, _) -> Nut.put(index, 5));
        int length = index.readableBytes() + Long.BYTES + Integer.BYTES;
        packet(Nut.INDEX, index.writeLong(Long.BYTES + (length < 128 ? 1L : 2L) + length));
        return ByteBufUtil.getBytes(out);
    }

    /** What goes ahead of a payload: at first the headers, and always a syncpoint, without which ffmpeg drops large frames. */
    byte[] head(PayloadInfo info, StreamSpec spec, int size, @Nullable Repacker repacker) {
        Track track = tracks.get(info.stream());
        if (track == null) {
            throw Problem.WRONG_FORMAT.because(
                    "stream " + info.stream()
                            + " began after the NUT's header was written: start the streams together, or name one with `stream`");
        }
        if (!track.spec.equals(spec)) {
            throw Encoder.changed(info.stream());
        }
        long behind = track.rate.nanosAt(Math.max(0, track.next)) - (info.timestamp() - zero);
        if (behind > Timeline.TOLERANCE / 2) {
            // A NUT's times only rise, so a time line that has gone back is taken up where it was.
            zero -= frames == null ? behind : frames.nanosAt(frames.countAt(behind));
        }
        long pts = track.rate.nearest(Math.max(0, info.timestamp() - zero));
        boolean follows = track.next >= 0
                && (pts < track.next
                        || (spec.audio() != null && track.rate.nanosAt(pts - track.next) < Timeline.JITTER / 2));
        pts = follows ? track.next : pts;
        track.next = pts + (spec.audio() == null ? 1 : size / spec.audio().groupBytes());
        packet(Nut.SYNCPOINT, Nut.put(Unpooled.buffer(), pts * tracks.size() + track.index, 0));
        int start = out.writerIndex();
        Nut.put(out.writeByte(1), track.index, pts + 1, repacker == null ? size : repacker.externalSize(size));
        byte[] head = ByteBufUtil.getBytes(out.writeInt(Nut.checksum(out, start, out.writerIndex())));
        out.clear();
        return head;
    }

    private static ByteBuf header(int index, StreamSpec spec) {
        ByteBuf header = Nut.put(Unpooled.buffer(), index, spec.video() != null ? 0 : 1, 4)
                .writeBytes(HexFormat.of().parseHex(Nut.FOURCCS.get(Encoder.inContainer(spec))));
        Nut.put(header, index, 0, 1, 0, 0, 0);
        if (spec.audio() != null) {
            return Nut.put(header, spec.audio().sampleRate(), 1, spec.audio().channels());
        }
        Format.Video video = Objects.requireNonNull(spec.video());
        String[] par = Objects.requireNonNullElse(video.par(), "1:1").split(":", -1);
        return Nut.put(header, video.width(), video.height(), Long.parseLong(par[0]), Long.parseLong(par[1]), 0);
    }

    private static ByteBuf text(ByteBuf to, String text) {
        return Nut.put(to, text.length()).writeBytes(text.getBytes(StandardCharsets.US_ASCII));
    }

    private void packet(long type, ByteBuf body) {
        int checksum = Nut.checksum(body, 0, body.writerIndex());
        Nut.put(out.writeLong(type), body.readableBytes() + 4).writeBytes(body).writeInt(checksum);
    }
}
