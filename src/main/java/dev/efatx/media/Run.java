package dev.efatx.media;

import dev.efatx.config.StreamSpec;
import dev.efatx.core.Rate;
import dev.efatx.wire.ExtraData;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One writer's payloads on a {@link Timeline}. Each stream counts frames or samples from the origin, so nothing drifts. */
public final class Run {
    /** How a run stands to its stream's last. */
    public enum Sequel {
        NONE,
        /** It follows without a gap if that has only just ended. */
        IF_RECENT,
        /** It has waited for that, and follows without a gap. */
        WAITED
    }

    /** How far counted ancillary data may fall behind the current frame. */
    private static final long ANCILLARY_LAG = TimeUnit.MILLISECONDS.toNanos(100);

    /** How long a run whose first bytes came late has to catch up. */
    private static final long CATCH_UP = TimeUnit.SECONDS.toNanos(1);

    /** A stream's next payload lies {@code count} frames or samples after {@code anchor}, which counts from the origin. */
    private static final class Place {
        final Timeline.Lane lane;
        final @Nullable Rate rate;
        final int sampleBytes;
        long anchor;
        long count;
        boolean used;

        Place(Timeline.Lane lane, @Nullable Rate rate) {
            this.lane = lane;
            this.rate = rate;
            sampleBytes = lane.spec != null && lane.spec.audio() != null
                    ? lane.spec.audio().groupBytes()
                    : 0;
        }

        long offset() {
            return rate == null ? 0 : anchor + rate.nanosAt(count);
        }

        boolean isOnGrid() {
            return lane.spec != null && sampleBytes == 0;
        }

        boolean isAncillary() {
            return lane.spec != null && !lane.spec.isContinuous();
        }
    }

    private final Timeline timeline;
    private final List<Integer> streams;
    private final @Nullable Rate rate;
    private final boolean paced;
    private final Map<Integer, Place> places = new HashMap<>();
    private Timeline.Group group;
    private Sequel sequel = Sequel.NONE;
    private @Nullable Place placed;
    private long timestamp;
    private long startedAt = -1;

    /** The container's time at the origin, and whether its frames have been laid on the grid. */
    private @Nullable Long zero;

    private boolean phased;

    /** The latest offset of any payload, and where that one ends. */
    private long latest;

    private long head;

    // For a rate that is not the stream's own.
    private long pacedFrom;
    private long payloads;

    Run(Timeline timeline, Timeline.Group group, List<Integer> streams, @Nullable Rate rate, boolean paced) {
        this.timeline = timeline;
        this.group = group;
        this.streams = streams;
        this.rate = rate;
        this.paced = paced;
    }

    public void follow(Sequel how) {
        sequel = how;
    }

    public boolean isPaced(@Nullable StreamSpec spec) {
        return paced && (rate != null || (spec != null && (spec.isContinuous() || timeline.fields() != null)));
    }

    /**
     * Finds the time of a stream's next payload, and returns when it is due; 0 if it need not wait. It may be asked again.
     *
     * @param pts its time in its container, if it has one
     */
    public long place(int stream, @Nullable StreamSpec spec, @Nullable Long pts, long now, long tai) {
        if (spec == null && rate == null) {
            placed = null;
            timestamp = tai;
            return 0;
        }
        timeline.followClock(now, tai);
        Place place = places.get(stream);
        if (place == null || !Objects.equals(place.lane.spec, spec)) {
            place = new Place(
                    timeline.lane(stream, spec),
                    spec == null
                            ? rate
                            : spec.isContinuous()
                                    ? spec.rate()
                                    : streams.size() == 1 && !streams.contains(ExtraData.RAW)
                                            ? timeline.fields()
                                            : null);
            place.anchor =
                    pts != null ? 0 : places.containsKey(stream) ? head : latest > Timeline.TOLERANCE ? latest : 0;
            places.put(stream, place);
        }
        placed = place;
        if (startedAt < 0) {
            start(now, tai);
        }
        if (place.rate == null) {
            timestamp = timeline.ancillary(place.lane, 0, now, tai);
        } else {
            if (pts != null) {
                seek(place, pts);
            }
            settle(place, now);
            timestamp = time(place);
        }
        if (!paced || (rate == null && place.rate == null)) {
            return 0;
        }
        if (rate == null || spec == null) { // Never 0, and never before the run began: catching up is not being late.
            return Math.max(
                    Math.max(1, startedAt),
                    now + timestamp - timeline.present(now) - (timeline.isLive() ? 0 : group.lead));
        }
        long late = now - pacedFrom - rate.nanosAt(payloads);
        pacedFrom += timeline.isLive() && late > Timeline.TOLERANCE ? late : 0;
        return pacedFrom + rate.nanosAt(payloads);
    }

    /** Of the payload that was placed. */
    public long timestamp() {
        return timestamp;
    }

    /** How far into the run that payload is, which no move of the time line changes. */
    public long elapsed() {
        return placed == null || placed.rate == null ? timestamp - group.origin : placed.offset();
    }

    /** The payload that was placed goes. Returns its timestamp. */
    public long take(int size, long now) {
        Place place = placed;
        payloads++;
        if (place != null && place.rate != null) {
            latest = Math.max(latest, place.offset());
            place.count += place.sampleBytes == 0 ? 1 : size / place.sampleBytes;
            place.used = true;
            head = Math.max(head, place.offset());
            place.lane.last = timestamp;
            place.lane.end = time(place);
            place.lane.usedAt = now;
            place.lane.slack = Timeline.JITTER;
        }
        return timestamp;
    }

    public void end() {
        timeline.ended(this);
    }

    boolean isStarted() {
        return startedAt >= 0;
    }

    boolean isOnTime(long now) {
        return isStarted()
                && head > 0
                && Math.abs(timeline.present(now) - group.origin - head) <= Timeline.TOLERANCE / 2 + head - latest;
    }

    Timeline.Group group() {
        return group;
    }

    void regroup(Timeline.Group own) {
        group = own;
    }

    List<Timeline.Lane> lanes() {
        return places.values().stream().map(place -> place.lane).toList();
    }

    private void start(long now, long tai) {
        if (group.origin != 0 && !group.follows && timeline.follows(streams, sequel, now)) {
            group = new Timeline.Group(now);
            group.streams.addAll(streams);
        }
        if (group.origin == 0) {
            timeline.start(group, paced, sequel, now, tai);
        }
        startedAt = now;
        pacedFrom = now;
    }

    private long time(Place place) {
        long time = group.origin + place.offset();
        return place.rate != null && place.isOnGrid() ? place.rate.nanosAt(place.rate.nearest(time)) : time;
    }

    /** Counts frames and samples, and follows the container's times only where they jump. */
    private void seek(Place place, long pts) {
        Rate frames = timeline.frames();
        if (zero == null) {
            zero = frames == null ? pts : frames.nanosAt(frames.current(pts));
        }
        long jump = pts - zero - place.offset();
        if (!place.used
                || jump > (place.isOnGrid() ? Objects.requireNonNull(place.rate).nanosAt(1) / 2 : Timeline.JITTER)
                || jump < -Timeline.TOLERANCE) {
            place.anchor = pts - zero;
            place.count = 0;
        }
        if (place.isOnGrid() && !phased) {
            // The grid has moved the picture, so the sound moves too.
            phased = true;
            long error = time(place) - group.origin - place.offset();
            group.origin += Math.abs(error) > 1000 ? error : 0;
        }
    }

    /** Applies the rules that move a run: holds, payloads that are in its way, and a live endpoint's clock. */
    private void settle(Place place, long now) {
        if (timeline.resume() && timeline.present(now) > time(place)) {
            timeline.move(this, timeline.present(now) - time(place), false, now);
            pacedFrom = rate == null ? now : now - rate.nanosAt(payloads);
        }
        if (place.isAncillary()) {
            long lag = timeline.currentFrame(now) - time(place);
            place.anchor += lag > ANCILLARY_LAG ? lag : 0;
            return;
        }
        long overlap = place.lane.end - time(place);
        if (overlap > Timeline.TOLERANCE) {
            timeline.move(this, overlap, true, now);
        } else if (overlap > place.lane.slack) {
            group.origin += timeline.wholeFrames(overlap);
        }
        long lag = timeline.present(now) - group.origin - Math.max(latest, place.offset());
        boolean behind = lag > Timeline.TOLERANCE && (now - startedAt > CATCH_UP || group.follows);
        if (timeline.isLive()
                && (behind
                        || -lag
                                > Timeline.TOLERANCE
                                        + Math.max(head - latest, timeline.wholeFrames(Timeline.JITTER)))) {
            timeline.move(this, lag, true, now);
            timeline.jumped(lag);
        }
    }
}
