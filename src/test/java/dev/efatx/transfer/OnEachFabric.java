package dev.efatx.transfer;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.Libfabric;
import dev.efatx.strict.StrictFabric;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs each test on the plain tcp provider, and again under EFA's rules. */
@ParameterizedClass(name = "on {0}")
@ValueSource(strings = {"tcp", "strict"})
abstract class OnEachFabric extends Rig {
    private final StrictFabric strict = new StrictFabric(2);

    @Parameter
    String kind;

    @Override
    Fabric fabric() {
        return kind.equals("strict") ? strict : Libfabric.instance();
    }

    @Override
    void checkFabric() {
        assertClean(strict);
    }

    /** Every channel gets closed, and no rule was broken. */
    static void assertClean(StrictFabric fabric) {
        assertThat(fabric.violations()).isEmpty();
        eventually().until(() -> fabric.openChannels() == 0);
        assertThat(fabric.violations()).isEmpty();
    }
}
