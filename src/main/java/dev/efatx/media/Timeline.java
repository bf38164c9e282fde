package dev.efatx.media;

import dev.efatx.config.Format;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.Rate;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The one time origin of an endpoint's streams. Each counts frames or samples from it, so sound stays with picture
 * and nothing drifts. Times called {@code now} are monotonic nanoseconds; timestamps are TAI.
 */
public final class Timeline {
    /** Streams that begin this close together begin at the same instant. */
    private static final long TOGETHER_NANOS = TimeUnit.SECONDS.toNanos(3);

    /** One stream's place. */
    private static final class Lane {
        final Rate rate;

        /** The bytes of one sample of every channel; 0 where a payload is one unit. */
        final int sampleBytes;

        long position;
        long usedAt;
        int writers;

        Lane(Rate rate, int sampleBytes) {
            this.rate = rate;
            this.sampleBytes = sampleBytes;
        }

        long nanos() {
            return rate.nanosAt(position);
        }
    }

    private final Map<Integer, Lane> lanes = new HashMap<>();
    private boolean started;
    private long origin;
    private long taiOrigin;

    /** Ancillary data counts the frames of the first video stream, if there is one. */
    public Timeline(Map<Integer, StreamSpec> streams) {
        Rate frames = streams.values().stream()
                .map(StreamSpec::format)
                .filter(Format.Video.class::isInstance)
                .map(video -> ((Format.Video) video).rate())
                .findFirst()
                .orElse(null);
        streams.forEach((id, stream) -> {
            switch (stream.format()) {
                case Format.Video video -> lanes.put(id, new Lane(video.rate(), 0));
                case Format.Audio audio -> lanes.put(id, new Lane(new Rate(audio.sampleRate(), 1), audio.groupBytes()));
                case Format.Ancillary _ -> {
                    if (frames != null) {
                        lanes.put(id, new Lane(frames, 0));
                    }
                }
            }
        });
    }

    /**
     * A clock for a run of payloads on one stream.
     *
     * @param rate payloads a second; null for the stream's own, if it has one
     * @param paced false to send without waiting; timestamps advance all the same
     */
    public Track track(int stream, @Nullable Rate rate, boolean paced) {
        return new Track(lanes.get(stream), rate, paced);
    }

    /** The timestamp of a payload that comes on its own. It follows the stream's last, unless that was long ago. */
    public long stamp(int stream, int size, long now, long taiNow) {
        Lane lane = lanes.get(stream);
        if (lane == null) {
            return taiNow;
        }
        if (lane.position == 0 || now - lane.usedAt > TOGETHER_NANOS) {
            join(
                    lane,
                    now,
                    taiNow,
                    lanes.values().stream()
                            .anyMatch(other ->
                                    other.writers > 0 || (other.position > 0 && now - other.usedAt <= TOGETHER_NANOS)));
        }
        return advance(lane, size, now);
    }

    private void join(Lane lane, long now, long taiNow, boolean othersRunning) {
        if (started && lane.position == 0 && now - origin <= TOGETHER_NANOS) {
            return;
        }
        if (started && othersRunning) {
            lane.position = Math.max(lane.position, lane.rate.countAt(now - origin));
            return;
        }
        // Timestamps never go back, even if an unpaced run has taken them past the present.
        taiOrigin = Math.max(
                taiNow,
                taiOrigin + lanes.values().stream().mapToLong(Lane::nanos).max().orElse(0));
        origin = now;
        started = true;
        lanes.values().forEach(each -> each.position = 0);
    }

    private long advance(Lane lane, int size, long now) {
        long timestamp = taiOrigin + lane.nanos();
        lane.position += lane.sampleBytes == 0 ? 1 : size / lane.sampleBytes;
        lane.usedAt = now;
        return timestamp;
    }

    /** The times of one writer's payloads. */
    public final class Track {
        private final @Nullable Lane lane;
        private final @Nullable Rate rate;
        private final boolean paced;
        private boolean running;
        private long start;
        private long taiStart;
        private long count;

        private Track(@Nullable Lane lane, @Nullable Rate rate, boolean paced) {
            this.lane = lane;
            this.rate = rate;
            this.paced = paced;
        }

        public boolean isPaced() {
            return paced && (rate != null || lane != null);
        }

        /** Starts the clock, unless it is running: call it when a payload is ready. */
        public void start(long now, long taiNow) {
            if (running) {
                return;
            }
            running = true;
            start = now;
            taiStart = taiNow;
            count = 0;
            if (lane != null) {
                join(lane, now, taiNow, lanes.values().stream().anyMatch(other -> other.writers > 0));
                lane.writers++;
            }
        }

        /** Stops the clock. After the next {@link #start}, payloads follow the present and do not catch up. */
        public void stop() {
            if (running && lane != null) {
                lane.writers--;
            }
            running = false;
        }

        /** When the next payload is due; 0 if it need not wait. */
        public long dueAt() {
            if (!paced || !running) {
                return 0;
            }
            return rate != null ? start + rate.nanosAt(count) : lane != null ? origin + lane.nanos() : 0;
        }

        /** Takes the next payload's timestamp. */
        public long next(int size, long now, long taiNow) {
            long number = count++;
            return lane != null ? advance(lane, size, now) : rate != null ? taiStart + rate.nanosAt(number) : taiNow;
        }
    }
}
