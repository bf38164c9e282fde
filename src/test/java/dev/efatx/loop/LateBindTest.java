package dev.efatx.loop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.core.Address;
import dev.efatx.fabric.Libfabric;
import dev.efatx.testing.Samples;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import org.junit.jupiter.api.Test;

class LateBindTest {
    /** Changes to resources run one at a time, so one that was never answered would hold up all the rest. */
    @Test
    void aPortThatCannotEvenBeCreatedIsRefusedAndNotLeftWaiting() {
        Vertx vertx = Vertx.vertx();
        try {
            LoopVerticle loop = new LoopVerticle(Libfabric.instance(), false);
            vertx.deployVerticle(loop).await();
            loop.retire().await();
            Future<Host.ControlPort> bound = loop.bind(new Address("127.0.0.1", 0), (_, _) -> {});
            Samples.eventually().until(bound::isComplete);
            assertThat(bound.cause()).hasMessageContaining("cannot listen on 127.0.0.1:0");
        } finally {
            vertx.close().await();
        }
    }
}
