package dev.efatx.tx.queue;

import static dev.efatx.tx.queue.OutcomeLog.KEPT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.api.Outcome.Status;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OutcomeLogTest {
    private static final Verdicts ONE = new Verdicts(List.of("default"), 1);

    private final OutcomeLog log = new OutcomeLog();

    @Test
    void neighboursThatDifferInAnyWayKeepTheirOwnOutcomes() {
        List<Result> outcomes = List.of(
                new Result("", Status.DELIVERED, null, 10, 1, 5, false, ONE),
                new Result("", Status.DELIVERED, null, 10, 1, 5, false, ONE),
                new Result("", Status.DELIVERED, null, 11, 1, 5, false, ONE),
                new Result("", Status.DELIVERED, null, 11, 2, 5, false, ONE),
                new Result("", Status.DELIVERED, null, 11, 2, 6, false, ONE),
                new Result("", Status.DELIVERED, null, 11, 2, 6, true, ONE),
                new Result("", Status.SENT, null, 11, 2, 6, true, ONE),
                new Result("", Status.FAILED, Failure.LATE, 11, 2, 6, true, ONE),
                new Result("", Status.FAILED, Failure.DROPPED, 11, 2, 6, true, ONE));
        for (int number = 0; number < outcomes.size(); number++) {
            assertThat(log.find(number, "")).isNull();
            record(number, outcomes.get(number));
        }

        for (int number = 0; number < outcomes.size(); number++) {
            assertThat(log.find(number, "")).isEqualTo(outcomes.get(number));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 1000, 1_000_000})
    void exactlyTheLastOnesAreKeptHoweverLongTheirRuns(int run) {
        int count = 2 * KEPT + 17;
        for (int number = 0; number < count; number++) {
            record(number, delivered(number / run));
        }

        assertThat(log.find(count - KEPT - 1, "")).isNull();
        assertThat(log.find(count - KEPT, "")).isEqualTo(delivered((count - KEPT) / run));
        assertThat(log.find(count - 1, "")).isEqualTo(delivered((count - 1) / run));
        assertThat(log.find(count, "")).isNull();
    }

    @Test
    void aPayloadThatManyDroppedOnesOvertookStillGetsItsOutcome() {
        for (int number = 1; number <= 2 * KEPT; number++) {
            record(number, new Result("", Status.FAILED, Failure.DROPPED, 10, 0, 0, false, ONE));
        }
        assertThat(log.find(0, "")).isNull();

        record(0, delivered(7));

        assertThat(log.find(0, "")).isEqualTo(delivered(7));
    }

    private static Result delivered(long latencyMicros) {
        return new Result("", Status.DELIVERED, null, 10, 1, latencyMicros, false, ONE);
    }

    private void record(long number, Result outcome) {
        log.record(
                number,
                1,
                outcome.status(),
                outcome.failure(),
                outcome.bytes(),
                outcome.packets(),
                outcome.latencyMicros(),
                outcome.late(),
                outcome.verdicts());
    }
}
