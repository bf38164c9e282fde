package dev.efatx.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class OpeningTest {
    @Test
    void anOpenGivesUpOnAnotherThatHangsAndTheNextOneWorks() {
        Fabric.Request request = new Fabric.Request(Provider.TCP, null, "127.0.0.1", 0, 16, 0, false);
        Libfabric.OPENING.lock();
        try {
            assertThatThrownBy(() -> CompletableFuture.supplyAsync(
                                    () -> Libfabric.instance().open(request))
                            .join())
                    .hasMessageContaining("another has been opening for 10s");
        } finally {
            Libfabric.OPENING.unlock();
        }

        try (Channel channel = Libfabric.instance().open(request)) {
            assertThat(channel.offer().provider()).isEqualTo(Provider.TCP);
        }
    }
}
