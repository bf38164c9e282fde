package dev.efatx.http;

import dev.efatx.core.VertxInternals;
import io.netty.channel.ChannelConfig;
import io.vertx.core.http.HttpServerRequest;

/**
 * Stops and starts reading a connection's socket. Pausing the request would do the same, but Vert.x then drops what it
 * has buffered if the client closes, and ffmpeg closes as soon as it has written its last byte.
 */
final class Valve {
    private final ChannelConfig socket;

    Valve(HttpServerRequest request) {
        socket = VertxInternals.handlerContext(request.connection()).channel().config();
    }

    void set(boolean open) {
        socket.setAutoRead(open);
    }
}
