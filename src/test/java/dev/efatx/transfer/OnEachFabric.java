package dev.efatx.transfer;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.Libfabric;
import dev.efatx.strict.StrictFabric;
import dev.efatx.testing.Providers;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs each test on the provider under test. On tcp it runs again under the rules that no provider enforces. */
@Tag("transport")
@ParameterizedClass(name = "on {0}")
@MethodSource("kinds")
abstract class OnEachFabric extends Rig {
    private final StrictFabric strict = new StrictFabric(2);

    @Parameter
    String kind;

    static List<String> kinds() {
        return Providers.onEfa() ? List.of(Providers.UNDER_TEST) : List.of("tcp", "strict");
    }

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
