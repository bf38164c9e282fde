package dev.efatx.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpVersion;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The edge of the limit, on a clock that the test moves. */
class IdleWatchTest {
    private final EmbeddedChannel channel = new EmbeddedChannel();

    @BeforeEach
    void beginAnUpload() {
        channel.freezeTime();
        channel.pipeline().addLast(new IdleWatch(Duration.ofSeconds(80)));
        channel.writeInbound(new DefaultHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.PUT, "/"));
    }

    @Test
    void pausesJustBelowTheLimitAreBorneAndOneAnEighthAboveIsNot() {
        for (int i = 0; i < 12; i++) {
            pass(79);
            assertThat(channel.isOpen()).isTrue();
            channel.writeInbound(new DefaultHttpContent(Unpooled.EMPTY_BUFFER));
        }
        pass(90);
        assertThat(channel.isOpen()).isFalse();
    }

    @Test
    void timeThatAnUploadIsHeldBackDoesNotCount() {
        pass(79);
        channel.config().setAutoRead(false);
        pass(1001);
        channel.config().setAutoRead(true);
        pass(79);
        assertThat(channel.isOpen()).isTrue();
        pass(11);
        assertThat(channel.isOpen()).isFalse();
    }

    private void pass(int seconds) {
        for (int i = 0; i < seconds; i++) {
            channel.advanceTimeBy(1, TimeUnit.SECONDS);
            channel.runScheduledPendingTasks();
        }
    }
}
