package dev.efatx.http;

import dev.efatx.core.VertxInternals;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.ServerWebSocket;
import io.vertx.core.http.WebSocketFrame;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a reader's payloads travel: in a response's body, or as messages. */
sealed interface ReaderConnection {
    /** Whether each payload is a message, which its record's line announces. */
    boolean hasMessages();

    /** Adds part of a payload. The line is given with its first. */
    void add(@Nullable String line, ByteBuffer part, boolean last);

    /** Completes when all that has been added is in the socket. */
    Future<Void> flush();

    /** Ends it between payloads. */
    void end(String why);

    /** Small payloads share a chunk. */
    record Body(HttpServerResponse response, List<ByteBuffer> parts) implements ReaderConnection {
        Body(HttpServerResponse response) {
            this(response, new ArrayList<>());
        }

        @Override
        public boolean hasMessages() {
            return false;
        }

        @Override
        public void add(@Nullable String line, ByteBuffer part, boolean last) {
            parts.add(part);
        }

        @Override
        public Future<Void> flush() {
            ByteBuf chunk = Unpooled.wrappedBuffer(parts.toArray(ByteBuffer[]::new));
            parts.clear();
            return chunk.isReadable() ? response.write(VertxInternals.buffer(chunk)) : Future.succeededFuture();
        }

        @Override
        public void end(String why) {
            if (!response.closed() && !response.ended()) {
                response.end();
            }
        }
    }

    /** A large payload is a message of several frames. */
    final class Socket implements ReaderConnection {
        private final ServerWebSocket socket;
        private Future<Void> written = Future.succeededFuture();

        Socket(ServerWebSocket socket) {
            this.socket = socket;
        }

        @Override
        public boolean hasMessages() {
            return true;
        }

        @Override
        public void add(@Nullable String line, ByteBuffer part, boolean last) {
            Buffer bytes = VertxInternals.buffer(Unpooled.wrappedBuffer(part));
            if (line != null) {
                socket.writeTextMessage(line);
            }
            written = socket.writeFrame(
                    line != null
                            ? WebSocketFrame.binaryFrame(bytes, last)
                            : WebSocketFrame.continuationFrame(bytes, last));
        }

        @Override
        public Future<Void> flush() {
            return written;
        }

        @Override
        public void end(String why) {
            if (!socket.isClosed()) {
                SocketRoutes.close(socket, WebSocketCloseStatus.NORMAL_CLOSURE, why);
            }
        }
    }
}
