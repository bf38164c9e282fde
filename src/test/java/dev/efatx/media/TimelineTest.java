package dev.efatx.media;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.core.Rate;
import dev.efatx.media.Timeline.Track;
import org.junit.jupiter.api.Test;

class TimelineTest {
    private static final long MS = 1_000_000;
    private static final long SECOND = 1000 * MS;
    private static final long START = 500 * SECOND;
    private static final long TAI = 1_800_000_000 * SECOND;
    private static final int RAW = -1;
    private static final int VIDEO = 1;
    private static final int AUDIO = 2;
    private static final int ANCILLARY = 3;
    private static final int SAMPLE = 6;
    private static final long FRAME = 16_683_333;

    private final Timeline timeline = new Timeline(
            Specs.streams("'1':{'video':{'width':2,'height':2,'rate':'59.94'}},'2':{'audio':{}},'3':{'ancillary':{}}"));

    /** Time since the test began. */
    private long elapsed;

    @Test
    void anHourOfFramesHasNoDriftThoughEveryOneIsSentLate() {
        Track video = started(VIDEO);
        long frames = 0;
        long timestamp = 0;
        for (; video.dueAt() < START + 3600 * SECOND; frames++) {
            elapsed = video.dueAt() - START + 3 * MS;
            timestamp = next(video, 10);
        }

        assertThat(frames).isEqualTo(215_785);
        assertThat(timestamp).isEqualTo(3_599_996_400_000L);
    }

    @Test
    void streamsThatBeginTogetherShareAnOriginAndMeetAgainExactly() {
        Track video = started(VIDEO);
        elapsed = 700 * MS;
        Track audio = started(AUDIO);
        Track ancillary = started(ANCILLARY);

        assertThat(new long[] {next(video, 10), next(audio, 800 * SAMPLE), next(ancillary, 4)})
                .containsOnly(0);
        for (int frame = 1; frame < 5; frame++) {
            assertThat(next(ancillary, 4)).isEqualTo(next(video, 10));
            next(audio, 801 * SAMPLE);
        }
        assertThat(new long[] {next(video, 10), next(audio, SAMPLE)})
                .as("five frames are 4004 samples")
                .containsOnly(83_416_666);
    }

    @Test
    void aStreamThatJoinsLaterStartsAtThePresentOnTheSameGrid() {
        next(started(AUDIO), SAMPLE);
        elapsed = 10 * SECOND;

        Track video = started(VIDEO);

        assertThat(video.dueAt()).isEqualTo(START + 10_010 * MS);
        assertThat(next(video, 10)).as("frame 600").isEqualTo(10_010 * MS);
    }

    @Test
    void afterAPauseOfAllStreamsNothingIsCaughtUp() {
        Track video = started(VIDEO);
        next(video, 10);
        video.stop();
        elapsed = SECOND;

        video.start(START + elapsed, TAI + elapsed);

        assertThat(next(video, 10)).isEqualTo(SECOND);
        assertThat(video.dueAt()).isEqualTo(START + SECOND + FRAME);
    }

    @Test
    void timestampsDoNotGoBackAfterAnUnpacedRun() {
        Track flatOut = timeline.track(VIDEO, null, false);
        flatOut.start(START, TAI);
        for (int frame = 0; frame < 600; frame++) {
            assertThat(flatOut.dueAt()).isZero();
            next(flatOut, 10);
        }
        flatOut.stop();
        elapsed = SECOND;

        Track paced = started(VIDEO);

        assertThat(paced.dueAt()).isEqualTo(START + SECOND);
        assertThat(next(paced, 10)).isEqualTo(10_010 * MS);
    }

    @Test
    void aGivenRatePacesAStreamButDoesNotStampIt() {
        Track video = timeline.track(VIDEO, Rate.parse("2"), true);
        video.start(START, TAI);
        next(video, 10);

        assertThat(video.dueAt()).isEqualTo(START + 500 * MS);
        assertThat(next(video, 10)).isEqualTo(FRAME);
    }

    @Test
    void rawPayloadsAreStampedByTheirRateOrElseByTheClock() {
        Track paced = timeline.track(RAW, Rate.parse("3"), true);
        paced.start(START, TAI);
        Track flatOut = started(RAW);
        elapsed = 7;

        assertThat(new long[] {next(paced, 1), next(paced, 1), next(paced, 1), next(paced, 1)})
                .containsExactly(0, 333_333_333, 666_666_666, SECOND);
        assertThat(flatOut.isPaced()).isFalse();
        assertThat(next(flatOut, 1)).isEqualTo(7);
    }

    @Test
    void singlePayloadsFollowOneAnotherUnlessTheLastWasLongAgo() {
        assertThat(stamp(VIDEO, 10)).isZero();
        elapsed = 25 * MS;
        assertThat(stamp(AUDIO, 48 * SAMPLE)).isZero();
        assertThat(stamp(VIDEO, 10)).isEqualTo(FRAME);
        assertThat(stamp(AUDIO, SAMPLE)).isEqualTo(MS);
        elapsed = 60 * SECOND;
        assertThat(stamp(VIDEO, 10)).isEqualTo(60 * SECOND);
        elapsed += 5 * MS;
        assertThat(stamp(AUDIO, SAMPLE)).isEqualTo(60 * SECOND);
    }

    private Track started(int stream) {
        Track track = timeline.track(stream, null, true);
        track.start(START + elapsed, TAI + elapsed);
        return track;
    }

    private long next(Track track, int size) {
        return track.next(size, START + elapsed, TAI + elapsed) - TAI;
    }

    private long stamp(int stream, int size) {
        return timeline.stamp(stream, size, START + elapsed, TAI + elapsed) - TAI;
    }
}
