package dev.efatx.http;

import dev.efatx.core.VertxInternals;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.http.websocketx.WebSocketFrameDecoder;
import io.vertx.core.http.HttpConnection;
import java.util.List;

/**
 * Cuts large WebSocket frames into fragments ahead of Netty's decoder, which would gather each one whole. So a message is read no faster than the endpoint takes it, as a body is. It validates nothing: that is left to the decoder.
 */
final class FrameSplitter extends ByteToMessageDecoder {
    /** A multiple of four, so that every fragment keeps the frame's mask, and short enough for a length of 16 bits. */
    private static final int FRAGMENT = 0xfffc;

    private static final int FINAL = 0x80;
    private static final int MASKED = 0x80;

    /** Of the frame that is being cut. */
    private long remaining;

    private int firstByte;
    private int mask;

    /** Call it as soon as the connection has become a WebSocket. */
    static void install(HttpConnection connection) {
        ChannelPipeline pipeline = VertxInternals.handlerContext(connection).pipeline();
        pipeline.addBefore(pipeline.context(WebSocketFrameDecoder.class).name(), "efatx-splitter", new FrameSplitter());
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        if (remaining > 0) {
            cut(context, in, out);
            return;
        }
        int at = in.readerIndex();
        int code = in.readableBytes() < 2 ? 0 : in.getUnsignedByte(at + 1);
        int header = 2 + (code == (MASKED | 127) ? 8 : code == (MASKED | 126) ? 2 : 0) + (code >= MASKED ? 4 : 0);
        if (in.readableBytes() < header) {
            return;
        }
        long length = header == 14 ? in.getLong(at + 2) : header == 8 ? in.getUnsignedShort(at + 2) : code & ~MASKED;
        if (code < MASKED || length < 0) {
            // The decoder will refuse it, and close.
            out.add(in.readRetainedSlice(in.readableBytes()));
        } else if (length > FRAGMENT) {
            firstByte = in.getUnsignedByte(at);
            mask = in.getInt(at + header - 4);
            remaining = length;
            in.skipBytes(header);
        } else if (in.readableBytes() >= header + length) {
            out.add(in.readRetainedSlice(header + (int) length));
        }
    }

    private void cut(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        int length = (int) Math.min(remaining, FRAGMENT);
        if (in.readableBytes() < length) {
            return;
        }
        remaining -= length;
        ByteBuf fragment =
                context.alloc().buffer(8 + length).writeByte(remaining == 0 ? firstByte : firstByte & ~FINAL);
        if (length < 126) {
            fragment.writeByte(MASKED | length);
        } else {
            fragment.writeByte(MASKED | 126).writeShort(length);
        }
        out.add(fragment.writeInt(mask).writeBytes(in, length));
        firstByte &= FINAL;
    }
}
