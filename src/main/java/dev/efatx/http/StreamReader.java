package dev.efatx.http;

import dev.efatx.api.EfatxException;
import dev.efatx.config.Fields;
import dev.efatx.config.PayloadFormat;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.Problem;
import dev.efatx.core.VertxInternals;
import dev.efatx.media.Encoded;
import dev.efatx.media.Encoder;
import dev.efatx.memory.Heap;
import dev.efatx.rx.ReceiverHandle;
import dev.efatx.rx.output.Handover;
import dev.efatx.rx.output.Output;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client of a receiver's payloads. It copies from the receiver's buffer a slice at a time, as its socket takes them. */
final class StreamReader implements Output {
    private static final Logger LOG = LoggerFactory.getLogger(StreamReader.class);
    private static final int SLICE_BYTES = 64 * 1024;

    private final Context context;
    private final HttpServerRequest request;
    private final ReceiverHandle receiver;
    private final @Nullable Integer stream;
    private final PayloadFormat format;
    private final boolean lossless;
    private final String name;
    private final Runnable onGone;
    private final AtomicLong written = new AtomicLong();

    // These belong to the context.
    private @Nullable ReaderConnection connection;
    private Encoder encoder;
    private @Nullable Handover payloads;
    private @Nullable Encoded current;
    private @Nullable String refusal;
    private int next;
    private boolean gone;
    private boolean closed;

    StreamReader(RoutingContext routing, ReceiverHandle receiver, Fields query, Runnable onGone) {
        this.receiver = receiver;
        this.onGone = onGone;
        context = routing.vertx().getOrCreateContext();
        request = routing.request();
        stream = query.optional("stream", StreamSpec::id);
        format = query.get("format", PayloadFormat::parse, PayloadFormat.CDI);
        lossless = query.flag("lossless", false);
        name = "the " + (lossless ? "lossless " : "") + "reader at " + request.remoteAddress();
        encoder = new Encoder(format, true);
        if (lossless) {
            // With the megabytes that the kernel would allow, a slow reader's progress would show too seldom.
            VertxInternals.handlerContext(request.connection())
                    .channel()
                    .config()
                    .setOption(io.netty.channel.ChannelOption.SO_SNDBUF, 2 * SLICE_BYTES);
        }
    }

    Future<Void> attach() {
        return receiver.attach(this);
    }

    void start(ReaderConnection opened) {
        connection = opened;
        if (opened.hasMessages() && (format == PayloadFormat.CDI || format == PayloadFormat.RECORDS)) {
            // Its lines tell of a change of format.
            encoder = new Encoder(PayloadFormat.CDI, false);
        }
        if (closed) {
            opened.end("the receiver has closed");
        }
        pump();
    }

    /** The client has gone, or was refused. */
    void leave() {
        if (!gone) {
            gone = true;
            onGone.run();
            receiver.detach(this, name + " has left");
        }
    }

    @Override
    public boolean isLossless() {
        return lossless;
    }

    @Override
    public @Nullable Integer stream() {
        return stream;
    }

    @Override
    public PayloadFormat format() {
        return format;
    }

    @Override
    public String client() {
        return name;
    }

    @Override
    public void write(Handover some) {
        context.runOnContext(_ -> {
            payloads = some;
            next = 0;
            pump();
        });
    }

    @Override
    public long progress() {
        return written.get();
    }

    /** A response that cannot end on a payload's boundary is broken off, so that its client can tell. */
    @Override
    public Future<Void> close() {
        Promise<Void> stopped = Promise.promise();
        context.runOnContext(_ -> {
            closed = true;
            if (payloads != null) {
                finish(name + " has left");
                var _ = VertxInternals.handlerContext(request.connection()).close();
            } else if (connection != null) {
                if (!gone && !connection.hasMessages()) {
                    connection.add(null, encoder.trailer(), true);
                    connection.flush();
                }
                connection.end(Objects.requireNonNullElse(refusal, "the receiver has closed"));
            }
            stopped.complete();
        });
        return stopped.future();
    }

    private void pump() {
        Handover some = payloads;
        ReaderConnection to = connection;
        if (some == null || to == null || gone) {
            return;
        }
        if (refusal != null || (current == null && next == some.size())) {
            finish(refusal == null ? null : name + " was ended: " + refusal);
            if (refusal != null) {
                receiver.detach(this, name + " was ended: " + refusal);
            }
            return;
        }
        int first = next;
        int length = fill(some, to);
        int whole = next;
        to.flush()
                .onSuccess(_ -> context.runOnContext(_ -> {
                    if (some.equals(payloads)) {
                        written.addAndGet(length);
                        IntStream.range(first, whole)
                                .filter(i -> !some.isCancelled(i))
                                .forEach(some::written);
                        pump();
                    }
                }));
    }

    /** Adds about a slice, and returns how much. */
    private int fill(Handover some, ReaderConnection to) {
        int length = 0;
        while (length < SLICE_BYTES && next < some.size()) {
            String line = null;
            if (current == null && lossless && some.isCancelled(next)) {
                next++;
                continue;
            }
            if (current == null) {
                try {
                    current = some.encode(next, encoder);
                } catch (EfatxException e) {
                    refusal = Problem.detail(e);
                    LOG.info("ended {}: {}", name, refusal);
                    break;
                }
                line = to.hasMessages()
                        ? encoder.line(some.info(next), some.transmitter(next), some.missed(next), current.remaining())
                        : null;
            }
            ByteBuffer part = ByteBuffer.allocate(Math.min(current.remaining(), SLICE_BYTES));
            current.read(part);
            length += Math.max(part.position(), Heap.MIN_BLOCK);
            to.add(line, part.flip(), current.remaining() == 0);
            if (current.remaining() == 0) {
                current = null;
                next++;
            }
        }
        return length;
    }

    private void finish(@Nullable String error) {
        Objects.requireNonNull(payloads).finish(error);
        payloads = null;
    }
}
