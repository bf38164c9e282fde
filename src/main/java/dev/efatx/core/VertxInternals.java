package dev.efatx.core;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.EventLoop;
import io.vertx.core.Context;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.internal.ContextInternal;
import io.vertx.core.internal.buffer.BufferInternal;
import io.vertx.core.net.impl.ConnectionBase;
import org.jspecify.annotations.Nullable;

/** All that efatx needs of Vert.x's internal classes, which may change with any of its releases. */
public final class VertxInternals {
    private VertxInternals() {}

    /** A promise whose future completes on the calling thread's context, or else on the one given, if any. */
    public static <T> Promise<T> promise(@Nullable Context otherwise) {
        ContextInternal caller = ContextInternal.current();
        ContextInternal context = caller != null ? caller : (ContextInternal) otherwise;
        return context == null ? Promise.promise() : context.promise();
    }

    /** A new context whose tasks run in order on the worker pool. */
    public static Context workerContext(Vertx vertx) {
        return ((io.vertx.core.internal.VertxInternal) vertx).createWorkerContext();
    }

    public static EventLoop eventLoop(Context context) {
        return ((ContextInternal) context).nettyEventLoop();
    }

    /** Vert.x's own place in an HTTP/1 connection's pipeline. */
    public static ChannelHandlerContext handlerContext(HttpConnection connection) {
        return ((ConnectionBase) connection).channelHandlerContext();
    }

    /** A view of a buffer's bytes, with a reader index of its own. */
    public static ByteBuf bytes(Buffer buffer) {
        return ((BufferInternal) buffer).getByteBuf();
    }

    /** A buffer that shares the bytes. */
    public static Buffer buffer(ByteBuf bytes) {
        return BufferInternal.buffer(bytes);
    }
}
