package dev.efatx.http;

import dev.efatx.core.VertxInternals;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.LastHttpContent;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerRequest;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes an upload's chunks as they were read from the socket. Vert.x would copy each to the heap first. */
public final class BodyTap extends ChannelInboundHandlerAdapter {
    /** Fewer, larger chunks mean fewer reads, and fewer hand-offs to an endpoint's thread. */
    public static final int CHUNK_BYTES = 256 * 1024;

    /** Those of the request that is being read, until Vert.x has been given some of its body. */
    private @Nullable HttpHeaders untouched;

    private @Nullable Consumer<ByteBuf> taker;

    private BodyTap() {}

    /** Goes into a new HTTP/1 connection, just before Vert.x. */
    public static void install(HttpConnection connection) {
        ChannelHandlerContext vertx = VertxInternals.handlerContext(connection);
        vertx.channel().config().setRecvByteBufAllocator(new AdaptiveRecvByteBufAllocator(1024, 2048, CHUNK_BYTES));
        vertx.pipeline().addBefore(vertx.name(), "efatx-body", new BodyTap());
    }

    /** Gives each chunk of the body to the taker, which must release it. The request's own handlers tell of its end. */
    static void take(HttpServerRequest request, Consumer<ByteBuf> taker) {
        // A pipelined request may have waited in Vert.x, and its body with it.
        request.handler(chunk -> taker.accept(VertxInternals.bytes(chunk)));
        BodyTap tap =
                VertxInternals.handlerContext(request.connection()).pipeline().get(BodyTap.class);
        if (tap != null && tap.isReading(request)) {
            tap.taker = taker;
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        untouched = message instanceof HttpRequest head ? head.headers() : null;
        Consumer<ByteBuf> to = taker;
        if (to == null
                || !(message instanceof HttpContent content)
                || content.decoderResult().isFailure()) {
            taker = null;
            context.fireChannelRead(message);
            return;
        }
        if (content.content().isReadable()) {
            to.accept(compact(content.content()));
        } else {
            content.release();
        }
        if (content instanceof LastHttpContent) {
            taker = null;
            context.fireChannelRead(LastHttpContent.EMPTY_LAST_CONTENT);
        }
    }

    @SuppressWarnings("ReferenceEquality") // Vert.x's request has the very headers that were decoded.
    private boolean isReading(HttpServerRequest request) {
        return (Object) request.headers() == untouched;
    }

    /** A chunk keeps all of the buffer that it was read into, so a small part of one is copied out. */
    private static ByteBuf compact(ByteBuf chunk) {
        ByteBuf whole = chunk.unwrap();
        if (whole == null || chunk.readableBytes() >= whole.capacity() / 4) {
            return chunk;
        }
        try {
            return Unpooled.wrappedBuffer(ByteBufUtil.getBytes(chunk));
        } finally {
            chunk.release();
        }
    }
}
