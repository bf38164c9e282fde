package dev.efatx.tx;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.config.Format;
import dev.efatx.config.StreamSpec;
import dev.efatx.media.Timeline;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InputRateTest {
    private static final long MS = 1_000_000;

    /** Payloads of 20 ms come for a minute, at a given interval. */
    @ParameterizedTest
    @CsvSource({"20, true, 0", "22, true, 1", "22, false, 0"})
    void pacedInputThatFallsBehindIsReportedOnce(int intervalMillis, boolean paced, int expected) {
        StreamSpec audio = new StreamSpec(new Format.Audio("ST", 48_000, null), "02.00", 1);
        Timeline.Track track = new Timeline(Map.of(2, audio)).track(2, null, paced);
        List<String> warnings = new ArrayList<>();
        InputRate rate = new InputRate(new Stream(2, audio), new BodyInlet.Listener() {
            @Override
            public void warn(String code, String detail) {
                warnings.add(code + ": " + detail);
            }

            @Override
            public void consumed(int bytes) {}

            @Override
            public void accepted(String id) {}

            @Override
            public void closed() {}

            @Override
            public void finished(Tally tally) {}
        });

        for (long now = MS; now < 60_000 * MS; now += intervalMillis * MS) {
            track.start(now, now);
            rate.observe(track, now);
            track.next(audio.usualSize(), now, now);
        }

        assertThat(warnings).hasSize(expected).allMatch(warning -> warning.startsWith("off-rate: stream 2 "));
    }
}
