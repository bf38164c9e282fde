package dev.efatx.media;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.efatx.config.StreamSpec;
import dev.efatx.core.Rate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TimelineTest {
    private static final long MS = 1_000_000;
    private static final long SECOND = 1000 * MS;
    private static final int VIDEO = 1;
    private static final int AUDIO = 2;
    private static final int ANCILLARY = 3;
    private static final int SAMPLE = 6;
    private static final long FRAME = 40 * MS;

    private final List<Long> jumps = new ArrayList<>();
    private final Timeline timeline = new Timeline(jumps::add);
    private Map<Integer, StreamSpec> streams;
    private long now = 500 * SECOND;

    /** TAI less the monotonic time. */
    private long clock = 1_800_000_000 * SECOND - now;

    @BeforeEach
    void declare() {
        declare("'rate':25,'interlace':true");
    }

    @Test
    void videoLiesOnTheFrameGridAndAnHourOfLateFramesDoesNotDrift() {
        declare("'rate':'59.94'");
        Run video = begin(VIDEO);

        assertThat(send(video, VIDEO)).as("frame 107,892,107,893").isEqualTo(1_800_000_000_014_883_333L);
        long last = 0;
        for (int frame = 1; frame <= 216_000; frame++) {
            now += 3 * MS;
            last = send(video, VIDEO);
        }

        assertThat(last).isEqualTo(1_800_003_603_614_883_333L);
        assertThat(tai()).isEqualTo(last);
    }

    @ParameterizedTest
    @ValueSource(strings = {"25", "29.97", "50", "59.94"})
    void aContainersSoundStaysWithinASampleOfItsPictureForAnHour(String text) {
        declare("'rate':'" + text + "'");
        timeline.live(true);
        Rate rate = Rate.parse(text);
        Run film = timeline.begin(List.of(VIDEO, AUDIO), null, true, now);
        Set<Long> origins = new TreeSet<>();

        // Sound begins first, and its container rounds its times to a millisecond.
        for (long frame = 1, samples = 0; rate.nanosAt(frame) < 3600 * SECOND; ) {
            long sound = samples * SECOND / 48_000;
            if (sound < rate.nanosAt(frame)) {
                origins.add(send(film, AUDIO, sound / MS * MS, 1024 * SAMPLE) - sound);
                samples += 1024;
            } else {
                origins.add(send(film, VIDEO, rate.nanosAt(frame), 0) - rate.nanosAt(frame++));
            }
        }

        assertThat(Collections.max(origins) - Collections.min(origins)).isLessThan(10);
        assertThat(jumps).isEmpty();
    }

    @Test
    void aGapInAContainerStaysAGapAndAPictureOffTheGridTakesItsSoundAlong() {
        Run film = timeline.begin(List.of(VIDEO, AUDIO), null, true, now);

        long first = send(film, VIDEO, 1413 * MS, 0);

        assertThat(first % FRAME).isZero();
        assertThat(send(film, AUDIO, 1420 * MS, 48 * SAMPLE)).isEqualTo(first + 7 * MS);
        assertThat(send(film, VIDEO, 1533 * MS, 0)).isEqualTo(first + 3 * FRAME);
        assertThat(send(film, AUDIO, 1600 * MS, SAMPLE)).isEqualTo(first + 187 * MS);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void ancillaryDataForEachFieldStaysWithItsFrame(boolean inOneUpload) {
        Run video = begin(VIDEO);
        Run fields = inOneUpload ? begin(ANCILLARY) : null;

        for (int frame = 0; frame < 50; frame++) {
            long picture = send(video, VIDEO);
            for (long field : new long[] {0, 20 * MS}) {
                assertThat(inOneUpload ? send(fields, ANCILLARY) : stamp(ANCILLARY, 4))
                        .isEqualTo(picture + field);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void ancillaryDataEveryTwoSecondsTakesTheCurrentFrame(boolean inOneUpload) {
        Run video = begin(VIDEO);
        Run captions = inOneUpload ? begin(ANCILLARY) : null;

        for (int frame = 0; frame <= 300; frame++) {
            long picture = send(video, VIDEO);
            if (frame % 50 == 0) {
                assertThat(inOneUpload ? send(captions, ANCILLARY) : stamp(ANCILLARY, 4))
                        .isEqualTo(picture);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"false, 400, true", "true, 400, true", "false, 600, false", "true, 2000, false"})
    void uploadsShareAnOriginIfTheyAreAskedForTogetherHoweverLateTheirBytes(boolean live, int millis, boolean shared) {
        timeline.live(live);
        Run video = begin(VIDEO);
        long origin = send(video, VIDEO);
        play(video, millis);
        Run audio = begin(AUDIO);
        play(video, 800);

        assertThat(send(audio, AUDIO)).isEqualTo(shared ? origin : tai());
        assertThat(jumps).isEmpty();
    }

    @Test
    void aLiveProducerThatPausesComesBackToTheClockInOneMoveForAllItsStreams() {
        timeline.live(true);
        Run video = begin(VIDEO);
        Run audio = begin(AUDIO);
        for (int round = 0; round < 60; round++) {
            now += round == 50 ? 4 * SECOND : 0;

            long picture = send(video, VIDEO);

            assertThat(send(audio, AUDIO, null, 1920 * SAMPLE))
                    .isEqualTo(picture)
                    .isEqualTo(tai());
        }
        assertThat(jumps).singleElement().satisfies(jump -> assertThat(jump).isBetween(3900 * MS, 4 * SECOND));
    }

    @Test
    void oneLiveStreamThatPausesComesBackAlone() {
        timeline.live(true);
        Run video = begin(VIDEO);
        Run audio = begin(AUDIO);
        send(audio, AUDIO);
        long last = play(video, 4000);

        assertThat(send(audio, AUDIO)).isCloseTo(last, within(FRAME));
        assertThat(send(video, VIDEO)).isEqualTo(last + FRAME);
        assertThat(jumps).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"true, 3600", "true, -3600", "false, 3600", "false, -3600"})
    void aStepOfTheHostsClockMovesALiveTimeLineAndAnyOtherOnceItIsIdle(boolean live, long seconds) {
        timeline.live(live);
        Run video = begin(VIDEO);
        long last = play(video, 1000);
        long before = now;

        clock += seconds * SECOND;

        assertThat(send(video, VIDEO)).isEqualTo(last + FRAME + (live ? seconds * SECOND : 0));
        assertThat(now - before).as("the pace").isEqualTo(FRAME);
        assertThat(jumps).hasSize(live ? 1 : 0);
        video.end();
        assertThat(send(begin(VIDEO), VIDEO)).isEqualTo(tai());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anUnpacedRunGoesAheadOfTheClockUnlessItIsLive(boolean live) {
        timeline.live(live);
        Run flatOut = timeline.begin(List.of(VIDEO), null, false, now);
        long before = now;

        long last = play(flatOut, 10_000);
        flatOut.end();

        assertThat(now).isEqualTo(before);
        assertThat(last - tai()).isBetween(live ? 0 : 9960 * MS, live ? 540 * MS : 9960 * MS);
        assertThat(send(begin(VIDEO), VIDEO)).as("timestamps do not go back").isEqualTo(last + FRAME);
        assertThat(now - before).isLessThan(SECOND);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPacedRunDoesNotWaitForTheClockToCatchUpWithAnUnpacedOne(boolean beside) {
        if (beside) {
            send(begin(AUDIO), AUDIO);
        }
        Run flatOut = timeline.begin(List.of(VIDEO), null, false, now);
        long last = play(flatOut, 600_000);
        flatOut.end();
        long before = now;

        Run next = begin(VIDEO);
        next.follow(Run.Sequel.WAITED);

        assertThat(play(next, 1000)).isEqualTo(last + SECOND);
        assertThat(now - before).isEqualTo(SECOND - FRAME);
    }

    @Test
    void uploadsThatWouldFollowShareAnOriginWhenThereIsNothingToFollow() {
        Run video = begin(VIDEO);
        Run audio = begin(AUDIO);
        List.of(video, audio).forEach(run -> run.follow(Run.Sequel.IF_RECENT));
        long origin = send(video, VIDEO);
        play(video, 300);

        assertThat(send(audio, AUDIO)).isEqualTo(origin);
    }

    @Test
    void afterAHoldNothingIsCaughtUpAndSoundIsStillWithPicture() {
        Run video = begin(VIDEO);
        Run audio = begin(AUDIO);
        send(video, VIDEO);
        send(audio, AUDIO);

        timeline.hold();
        now += 7 * SECOND;

        long picture = send(video, VIDEO);
        assertThat(picture).isEqualTo(tai());
        assertThat(send(audio, AUDIO)).isEqualTo(picture - 20 * MS);
    }

    @Test
    void aGivenRatePacesAStreamWithoutStampingItAndStampsRawPayloads() {
        Run video = timeline.begin(List.of(VIDEO), Rate.parse("2"), true, now);
        long first = send(video, VIDEO);
        long before = now;
        assertThat(send(video, VIDEO)).isEqualTo(first + FRAME);
        assertThat(now - before).isEqualTo(500 * MS);
        video.end();
        timeline.declare(Map.of());

        Run raw = timeline.begin(List.of(-1), Rate.parse("3"), true, now);
        long origin = tai();
        assertThat(LongStream.range(0, 4).map(_ -> send(raw, -1, null, 1) - origin))
                .containsExactly(0L, 333_333_333L, 666_666_666L, SECOND);
    }

    @Test
    void singlePayloadsFollowOneAnotherUnlessTheLastWasLongAgo() {
        long origin = stamp(VIDEO, 0);
        now += 25 * MS;
        assertThat(stamp(AUDIO, 48 * SAMPLE)).isEqualTo(origin);
        assertThat(stamp(VIDEO, 0)).isEqualTo(origin + FRAME);
        assertThat(stamp(AUDIO, SAMPLE)).isEqualTo(origin + MS);

        now += 60 * SECOND;

        assertThat(stamp(VIDEO, 0)).isEqualTo(origin + 60 * SECOND).isEqualTo(stamp(AUDIO, SAMPLE));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 58, 96})
    void aProducerThatReturnsNeverOverlapsFilledSound(int samplesTooMany) {
        timeline.live(true);
        timeline.present(now, tai());
        long frame = tai();
        timeline.occupy(AUDIO, streams.get(AUDIO), frame, samplesTooMany * SAMPLE, now);
        Run film = timeline.begin(List.of(VIDEO, AUDIO), null, true, now);
        film.follow(Run.Sequel.IF_RECENT);

        assertThat(send(film, VIDEO, 0L, 0)).as("a new upload").isEqualTo(frame + FRAME);
        assertThat(send(film, AUDIO, 0L, 1920 * SAMPLE)).isEqualTo(frame + FRAME);

        timeline.occupy(AUDIO, streams.get(AUDIO), frame + 2 * FRAME, samplesTooMany * SAMPLE, now);

        assertThat(send(film, AUDIO, FRAME, 1920 * SAMPLE))
                .as("the same upload")
                .isEqualTo(frame + 3 * FRAME);
        assertThat(send(film, VIDEO, FRAME, 0)).isEqualTo(frame + 3 * FRAME);
    }

    private void declare(String video) {
        streams = Specs.streams(
                "'1':{'video':{'width':2,'height':2," + video + "}},'2':{'audio':{}},'3':{'ancillary':{}}");
        timeline.declare(streams);
    }

    private long tai() {
        return now + clock;
    }

    private Run begin(int stream) {
        return timeline.begin(List.of(stream), null, true, now);
    }

    private long play(Run video, int millis) {
        return LongStream.range(0, millis / 40).map(_ -> send(video, VIDEO)).reduce(0, (_, last) -> last);
    }

    private long send(Run run, int stream) {
        return send(run, stream, null, streams.get(stream).usualSize());
    }

    /** Waits until a payload is due, and gives its timestamp. */
    private long send(Run run, int stream, Long pts, int size) {
        now = Math.max(now, run.place(stream, streams.get(stream), pts, now, tai()));
        assertThat(run.place(stream, streams.get(stream), pts, now, tai())).isLessThanOrEqualTo(now);
        return run.take(size, now);
    }

    private long stamp(int stream, int size) {
        return timeline.stamp(stream, streams.get(stream), size, 0, now, tai());
    }
}
