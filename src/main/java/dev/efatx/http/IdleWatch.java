package dev.efatx.http;

import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.core.VertxInternals;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http.websocketx.CloseWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PingWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.json.Json;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Closes a connection whose client is silent when it is its turn: before a request, or within a body that the service
 * is ready to read. Vert.x's own idle timeout cannot tell that from a client that is held back or awaits an answer.
 */
public final class IdleWatch extends ChannelDuplexHandler {
    private static final Logger LOG = LoggerFactory.getLogger(IdleWatch.class);

    /** How often it looks within one timeout. Counting looks keeps the clock off the path of an upload's chunks. */
    private static final int LOOKS = 8;

    private final Duration timeout;
    private @Nullable Future<?> timer;
    private int silentLooks;
    private long requestsBegun;
    private long requestsEnded;
    private long answersBegun;
    private long answersEnded;
    private boolean webSocket;

    IdleWatch(Duration timeout) {
        this.timeout = timeout;
    }

    /** Watches a new HTTP/1 connection, from between the codec and Vert.x. */
    public static void install(HttpConnection connection, Duration timeout) {
        ChannelHandlerContext vertx = VertxInternals.handlerContext(connection);
        vertx.pipeline().addBefore(vertx.name(), "efatx-idle", new IdleWatch(timeout));
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        long period = timeout.toNanos() / LOOKS;
        timer = context.executor().scheduleWithFixedDelay(() -> look(context), period, period, TimeUnit.NANOSECONDS);
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        if (timer != null) {
            timer.cancel(false);
        }
    }

    /** Only decoded messages get here, so a request's head that trickles in does not keep its connection open. */
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        silentLooks = 0;
        if (message instanceof HttpRequest) {
            requestsBegun++;
        }
        if (message instanceof LastHttpContent) {
            requestsEnded++;
        }
        context.fireChannelRead(message);
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        if (message instanceof HttpResponse head && head.status().code() < 200) {
            webSocket |= head.status().equals(HttpResponseStatus.SWITCHING_PROTOCOLS);
        } else {
            if (message instanceof HttpResponse) {
                answersBegun++;
            }
            if (message instanceof LastHttpContent) {
                answersEnded++;
                silentLooks = 0;
            }
        }
        var _ = context.write(message, promise);
    }

    private void look(ChannelHandlerContext context) {
        boolean heldBack = !context.channel().config().isAutoRead();
        if (heldBack || (!webSocket && answersEnded < requestsEnded)) {
            silentLooks = 0;
        } else if (++silentLooks > LOOKS) {
            close(context);
        } else if (webSocket && silentLooks == LOOKS / 2) {
            // A client that awaits outcomes is reading, and so its library answers this.
            var _ = context.writeAndFlush(new PingWebSocketFrame());
        }
    }

    private void close(ChannelHandlerContext context) {
        String why = "nothing came for " + Values.format(timeout) + ": keep sending, or raise limits.idleTimeout";
        if (webSocket || answersBegun < requestsBegun) {
            LOG.info("closed the upload from {}: {}", context.channel().remoteAddress(), why);
            var _ = context.writeAndFlush(
                    webSocket ? new CloseWebSocketFrame(WebSocketCloseStatus.POLICY_VIOLATION, why) : refusal(why));
        }
        var _ = context.close();
    }

    private static FullHttpResponse refusal(String why) {
        Answer answer = Answer.refusal(Problem.IDLE.because(why));
        byte[] body = (Json.encode(Objects.requireNonNull(answer.json())) + "\n").getBytes(StandardCharsets.UTF_8);
        FullHttpResponse response = new DefaultFullHttpResponse(
                HttpVersion.HTTP_1_1, HttpResponseStatus.valueOf(answer.status()), Unpooled.wrappedBuffer(body));
        response.headers()
                .set(HttpHeaderNames.CONTENT_TYPE, "application/problem+json")
                .set(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE)
                .setInt(HttpHeaderNames.CONTENT_LENGTH, body.length);
        return response;
    }
}
