package dev.efatx.tx.input;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class StagingTest {
    private final Staging staging = new Staging(null);
    private final AtomicInteger drains = new AtomicInteger();

    @Test
    void whoeverIsToldThatItIsFullIsToldOnceThatItHasDrained() {
        staging.onDrain(_ -> drains.incrementAndGet(), null);
        staging.add(100);
        staging.limit(80);
        assertThat(staging.isFull()).isTrue();

        staging.remove(50);
        assertThat(drains).hasValue(0);
        staging.remove(10);
        assertThat(drains).hasValue(1);
        staging.remove(40);
        assertThat(drains).hasValue(1);
    }

    @Test
    void aHandlerThatIsSetAfterTheDrainStillHearsOfIt() {
        staging.limit(80);
        staging.add(100);
        assertThat(staging.isFull()).isTrue();
        staging.remove(100);

        staging.onDrain(_ -> drains.incrementAndGet(), null);

        assertThat(drains).hasValue(1);
    }
}
