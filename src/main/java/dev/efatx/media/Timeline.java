package dev.efatx.media;

import dev.efatx.config.Format;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.Rate;
import dev.efatx.wire.ExtraData;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's one time line, which stamps and paces all its streams. Video lies on the SMPTE ST 2059 frame grid.
 * It reads no clock: {@code now} is monotonic nanoseconds, and {@code tai} the host's time of day at that moment.
 */
public final class Timeline {
    /** How close uploads must begin to share an origin, and how far a live time line may be from the clock. */
    public static final long TOLERANCE = TimeUnit.MILLISECONDS.toNanos(500);

    /** Times that differ by less are the same: containers round theirs to a millisecond. */
    public static final long JITTER = TimeUnit.MILLISECONDS.toNanos(2);

    /** Fill is cut to the nearest sample, so it may end this much late. */
    private static final long FILL_ROUNDING = TimeUnit.MICROSECONDS.toNanos(15);

    /** One stream's place, whoever writes it. */
    static final class Lane {
        final @Nullable StreamSpec spec;

        /** The timestamp of its last payload, the time at which that ends, and when it was stamped. */
        long last;

        long end;
        long usedAt;

        /** How far before that end the next payload may begin. */
        long slack;

        /** Stamps payloads that come one by one. */
        @Nullable
        Run singles;

        Lane(@Nullable StreamSpec spec) {
            this.spec = spec;
        }
    }

    /** Runs that count from one origin. */
    static final class Group {
        final long askedAt;
        final Set<Integer> streams = new HashSet<>();

        /** 0 until the first of them has a payload. */
        long origin;

        /** How far ahead of the time line's present it is paced, because an unpaced run went there before it. */
        long lead;

        boolean follows;

        Group(long askedAt) {
            this.askedAt = askedAt;
        }
    }

    private final Map<Integer, Lane> lanes = new TreeMap<>();
    private final List<Run> runs = new ArrayList<>();
    private final LongConsumer onDiscontinuity;
    private @Nullable Group newest;
    private @Nullable Lane video;
    private boolean live;
    private boolean held;

    /** TAI less the monotonic time, as of the last start or step. */
    private long clock;

    /** How far an unpaced run has left the time line ahead of the clock. */
    private long lead;

    /** The listener hears by how much a live time line has jumped. */
    public Timeline(LongConsumer onDiscontinuity) {
        this.onDiscontinuity = onDiscontinuity;
    }

    public void live(boolean now) {
        live = now;
        lead = now ? 0 : lead;
    }

    /** Makes streams known ahead of their payloads. The video stream with the lowest id gives the frame grid. */
    public void declare(Map<Integer, StreamSpec> streams) {
        lanes.keySet().retainAll(streams.keySet());
        newest = null;
        video = null;
        new TreeMap<>(streams).forEach(this::lane);
    }

    /**
     * Begins one writer's payloads, at the time of its request.
     *
     * @param rate payloads a second; null for the streams' own
     * @param paced false to send without waiting; timestamps advance all the same
     */
    public Run begin(List<Integer> streams, @Nullable Rate rate, boolean paced, long now) {
        Group group = newest;
        if (group == null || now - group.askedAt > TOLERANCE || !Collections.disjoint(group.streams, streams)) {
            group = new Group(now);
        }
        newest = group;
        group.streams.addAll(streams);
        Run run = new Run(this, group, streams, rate, paced);
        runs.add(run);
        return run;
    }

    /**
     * The timestamp of a payload that comes on its own. Video and audio follow the stream's last, unless that was long ago.
     *
     * @param field 1 or 2 if ancillary data says which it is for, else 0
     */
    public long stamp(int stream, @Nullable StreamSpec spec, int size, int field, long now, long tai) {
        if (spec == null) {
            return tai;
        }
        Lane lane = lane(stream, spec);
        if (!spec.isContinuous()) {
            return ancillary(lane, field, now, tai);
        }
        endIdleSingles(now);
        if (lane.singles == null) {
            lane.singles = begin(List.of(stream), null, false, now);
        }
        Run singles = lane.singles;
        singles.place(stream, spec, null, now, tai);
        return singles.take(size, now);
    }

    /** There is no peer, and so no clock. The next payload brings all streams to the present, so that they do not catch up. */
    public void hold() {
        held = true;
    }

    /** The time line's present. */
    public long present(long now, long tai) {
        followClock(now, tai);
        return present(now);
    }

    /** Somebody else has sent a stream's payloads up to this time. */
    public void occupy(int stream, StreamSpec spec, long timestamp, int size, long now) {
        Lane lane = lane(stream, spec);
        lane.last = timestamp;
        lane.end = timestamp + spec.nanos(size);
        lane.usedAt = now;
        lane.slack = FILL_ROUNDING;
    }

    long present(long now) {
        return now + clock + lead;
    }

    boolean isLive() {
        return live;
    }

    Lane lane(int stream, @Nullable StreamSpec spec) {
        Lane lane = lanes.get(stream);
        if (spec == null) {
            return new Lane(null);
        }
        if (lane == null || !spec.equals(lane.spec)) {
            lane = new Lane(spec);
            lanes.put(stream, lane);
            video = null;
        }
        if (video == null) {
            video = lanes.values().stream()
                    .filter(each -> each.spec != null && each.spec.video() != null)
                    .findFirst()
                    .orElse(null);
        }
        return lane;
    }

    /** The rate of the frame grid, if there is video. */
    @Nullable
    Rate frames() {
        return video == null || video.spec == null ? null : video.spec.rate();
    }

    /** Ancillary data has a payload for each field. */
    @Nullable
    Rate fields() {
        Format.Video format = video == null || video.spec == null ? null : video.spec.video();
        return format == null
                ? null
                : new Rate(
                        format.rate().numerator() * (format.interlace() ? 2 : 1),
                        format.rate().denominator());
    }

    /** Rounded away from zero, so that video which moves by it stays on the grid. */
    long wholeFrames(long nanos) {
        Rate frames = frames();
        return frames == null ? nanos : Long.signum(nanos) * frames.nanosAt(frames.countAt(Math.abs(nanos) - 1));
    }

    /** The frame or field that is current: that of the video if it is running, else the clock's. */
    long ancillary(Lane lane, int field, long now, long tai) {
        Rate fields = fields();
        if (video == null || fields == null) {
            return tai;
        }
        if (isIdle(video, now)) {
            return fields.nanosAt(fields.current(tai));
        }
        boolean second = !fields.equals(frames())
                && (field == 0 ? lane.last >= video.last && lane.last < video.end : field == 2);
        lane.last = fields.nanosAt(fields.nearest(video.last) + (second ? 1 : 0));
        return lane.last;
    }

    /** The video's last frame, unless that is ahead of the present or long past. */
    long currentFrame(long now) {
        return video == null || isIdle(video, now) ? present(now) : Math.min(video.last, present(now));
    }

    /** Gives a group its origin. One that follows a predecessor begins where that ended. */
    void start(Group group, boolean paced, Run.Sequel sequel, long now, long tai) {
        endIdleSingles(now);
        boolean idle = runs.stream().noneMatch(Run::isStarted);
        group.follows = follows(group.streams, sequel, now);
        List<Lane> considered = idle && !group.follows ? List.copyOf(lanes.values()) : lanes(group.streams);
        long end = considered.stream().mapToLong(lane -> lane.end).max().orElse(0);
        long free = considered.stream()
                .mapToLong(lane -> lane.end - lane.slack)
                .max()
                .orElse(0);
        if (idle && !group.follows) {
            clock = tai - now;
            lead = 0;
        }
        Rate frames =
                group.follows && considered.stream().noneMatch(lane -> lane.spec != null && lane.spec.video() != null)
                        ? null
                        : frames();
        long from = group.follows ? end : Math.max(end, present(now));
        group.origin = frames == null
                ? from
                : frames.nanosAt(Math.max(
                        frames.countAt(free), group.follows ? 0 : paced ? frames.countAt(from) : frames.current(from)));
        long ahead = live || end - present(now) <= TOLERANCE + wholeFrames(JITTER) ? 0 : group.origin - present(now);
        if (idle) {
            lead += ahead;
        } else {
            group.lead = ahead;
        }
    }

    /** Whether a run on these streams has a predecessor to follow. */
    boolean follows(Collection<Integer> streams, Run.Sequel sequel, long now) {
        return sequel != Run.Sequel.NONE
                && lanes(streams).stream()
                        .anyMatch(lane ->
                                lane.end > 0 && (sequel == Run.Sequel.WAITED || lane.end > present(now) - TOLERANCE));
    }

    /** An endpoint that declares no streams has whatever its uploads brought. */
    private List<Lane> lanes(Collection<Integer> streams) {
        return streams.contains(ExtraData.RAW)
                ? List.copyOf(lanes.values())
                : streams.stream().map(lanes::get).filter(Objects::nonNull).toList();
    }

    /** Whether a hold has just ended. */
    boolean resume() {
        boolean was = held;
        held = false;
        return was;
    }

    /** Moves all streams together, or one run alone if another is on time and would be pushed off it. */
    void move(Run run, long nanos, boolean alone, long now) {
        long delta = wholeFrames(nanos);
        if (alone && runs.stream().anyMatch(other -> other != run && other.isOnTime(now))) {
            Group own = new Group(now);
            own.origin = run.group().origin + delta;
            run.regroup(own);
            run.lanes().forEach(lane -> lane.end += Math.min(0, delta));
        } else {
            shift(delta, Math.min(0, delta));
        }
    }

    void jumped(long nanos) {
        onDiscontinuity.accept(nanos);
    }

    void ended(Run run) {
        runs.remove(run);
        held &= !runs.isEmpty();
    }

    /** A step of the host's clock moves a live or idle time line with it. Any other keeps counting until it is idle. */
    void followClock(long now, long tai) {
        long step = tai - now - clock;
        if (Math.abs(step) <= TOLERANCE) {
            return;
        }
        endIdleSingles(now);
        boolean running = runs.stream().anyMatch(Run::isStarted);
        if (live || !running) {
            shift(wholeFrames(step), wholeFrames(step));
            clock += step;
            if (running) {
                jumped(step);
            }
        }
    }

    private void shift(long origins, long ends) {
        runs.stream()
                .map(Run::group)
                .distinct()
                .filter(group -> group.origin != 0)
                .forEach(group -> group.origin += origins);
        for (Lane lane : lanes.values()) {
            lane.end += lane.end == 0 ? 0 : ends;
            lane.last += lane.last == 0 ? 0 : ends;
        }
    }

    private void endIdleSingles(long now) {
        for (Lane lane : lanes.values()) {
            if (lane.singles != null && lane.singles.isStarted() && isIdle(lane, now)) {
                runs.remove(lane.singles);
                lane.singles = null;
            }
        }
    }

    private static boolean isIdle(Lane lane, long now) {
        return lane.end == 0 || now - lane.usedAt > TOLERANCE + lane.end - lane.last;
    }
}
