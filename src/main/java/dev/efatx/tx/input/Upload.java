package dev.efatx.tx.input;

import dev.efatx.api.EfatxException;
import dev.efatx.api.Outcome.Status;
import dev.efatx.api.SendOptions;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.PayloadFormat;
import dev.efatx.core.Problem;
import dev.efatx.core.Rate;
import dev.efatx.core.VertxInternals;
import dev.efatx.tx.queue.Failure;
import dev.efatx.tx.queue.Payload;
import dev.efatx.tx.queue.Result;
import dev.efatx.tx.queue.SendQueue;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A run of payloads from one {@link Writer}, and the count of their outcomes. The public methods are the caller's. */
public final class Upload {
    /** What kind of run it is. */
    enum Kind {
        /** One payload, which ends it. */
        SINGLE,
        /** An embedder's whole. It, and a stream, end at a failure unless the endpoint is live. */
        PARTS,
        STREAM,
        /** A file source, which outlasts failures and waits for as long as it takes. */
        SOURCE
    }

    /**
     * When a stream's payloads go.
     *
     * @param rate payloads a second; null for the stream's own, if it has one
     */
    public record Pacing(@Nullable Rate rate, boolean paced) {}

    private static final int PIPE_CHUNK = 256 * 1024;

    final Kind kind;
    final Framing framing;
    final SendOptions options;

    /** The settings that it was checked against. */
    final EndpointSpec spec;

    final @Nullable Pacer pacer;
    final Payload.Origin origin = new Outcomes();

    /** The caller has written all of it. */
    volatile boolean ended;

    /** Why the caller will write no more of it. */
    volatile @Nullable EfatxException brokenOff;

    long discarded;

    /** What will end it, after the payloads that are ready. */
    @Nullable
    EfatxException refusal;

    /** Until it has seen how the body begins. */
    @Nullable
    Sniffer sniffer;

    /** Whether its one payload must wait for the body's end, to be sure that there is no second. */
    boolean awaitsEnd;

    private final Writer writer;
    private final SendQueue queue;
    private final Promise<String> accepted;
    private final Promise<UploadStats> result;
    private final AtomicLong settled = new AtomicLong();
    private volatile boolean closed;
    private volatile @Nullable EfatxException error;
    private volatile @Nullable Failure failure;
    private @Nullable Result last;
    private long payloads;
    private long delivered;
    private long failed;
    private long unbroken;
    private long bytes;

    Upload(Writer writer, Kind kind, Framing framing, @Nullable Pacer pacer, SendOptions options) {
        this.writer = writer;
        this.kind = kind;
        this.framing = framing;
        this.options = options;
        this.pacer = pacer;
        queue = writer.inputs().queue;
        spec = writer.inputs().admission.spec();
        sniffer = kind == Kind.PARTS
                        || framing.format().isContainer()
                        || spec.streams().isEmpty()
                ? null
                : new Sniffer();
        awaitsEnd = kind == Kind.SINGLE && framing.format() != PayloadFormat.CDI;
        accepted = writer.promise();
        result = writer.promise();
    }

    /** Hands over a chunk, which must not change afterwards. */
    public void write(Buffer chunk) {
        write(VertxInternals.bytes(chunk));
    }

    /** The same, and releases it once it has been read. */
    public void write(ByteBuf chunk) {
        writer.mailbox().post(this, chunk);
    }

    /**
     * Writes a blocking input, as fast as the endpoint takes it, until that ends, {@code limit} bytes have gone or the upload has closed. Returns how many. It needs a thread without a Vert.x context.
     */
    public long pipe(InputStream in, long limit) throws IOException {
        Semaphore drained = new Semaphore(0);
        writer.onDrain(_ -> drained.release());
        long total = 0;
        while (total < limit && !closed) {
            byte[] chunk = new byte[(int) Math.min(Math.clamp(in.available(), 4096, PIPE_CHUNK), limit - total)];
            int length = in.read(chunk);
            if (length < 0) {
                break;
            }
            write(Unpooled.wrappedBuffer(chunk, 0, length));
            total += length;
            while (writer.isFull()) {
                drained.acquireUninterruptibly();
            }
        }
        return total;
    }

    public void end() {
        ended = true;
        writer.mailbox().post(this, Mailbox.Signal.END);
    }

    /** Ends it with an error, after its whole payloads. What there is of the last one is not sent. */
    public void breakOff(EfatxException why) {
        brokenOff = why;
        writer.mailbox().post(this, why);
    }

    public void breakOff() {
        breakOff(Problem.MALFORMED.because("the upload broke off"));
    }

    /** Whether the endpoint wants no more of it. */
    public boolean isClosed() {
        return closed;
    }

    /** Why it has closed early; null if it has not. */
    public @Nullable EfatxException error() {
        Failure first = failure;
        return first != null ? first.toException() : error;
    }

    /** How many of its payloads have their outcomes. */
    public long settled() {
        return settled.get();
    }

    /** Completes when it has closed and every accepted payload has its outcome. It never fails. */
    public Future<UploadStats> result() {
        return result.future();
    }

    /** How many of its payloads were accepted, once it has closed. */
    public long payloads() {
        return payloads;
    }

    /** For one payload: its id, or the refusal. For others it completes when the last has been accepted. */
    public Future<String> accepted() {
        return accepted.future();
    }

    /** For one payload: its outcome, or the refusal. */
    public Future<Result> outcome() {
        return result().compose(stats -> stats.last() != null
                ? Future.succeededFuture(stats.last())
                : Future.failedFuture(Objects.requireNonNull(stats.error())));
    }

    /** Gives a whole payload to the queue, which fails it if a failure is given. */
    void accept(Payload payload, @Nullable Failure refusal, long at) {
        payload.flush = options.flush();
        payloads += payload.count();
        writer.inputs().accept(payload, refusal, at);
        if (kind == Kind.SINGLE) {
            accepted.tryComplete(queue.stats().id(payload));
        }
    }

    <T> Promise<T> promise() {
        return writer.promise();
    }

    @Nullable
    Failure failure() {
        return failure;
    }

    void close(@Nullable EfatxException why) {
        error = failure != null ? failure.toException() : why;
        closed = true;
        if (pacer != null) {
            pacer.stop();
            if (!options.flush()) {
                queue.flush();
            }
        }
        if (error != null) {
            accepted.tryFail(error);
        } else {
            accepted.tryComplete("");
        }
        // ffmpeg never reads its answer. A failed payload has been reported already, unless it was stopped.
        boolean stop = error != null && (Problem.of(error) == Problem.STOPPED || Problem.of(error) == Problem.DRAINING);
        if (error != null
                && (kind == Kind.STREAM
                        ? failure == null || failure.cause() == Failure.Cause.STOPPED
                        : kind == Kind.SOURCE && !stop && why != null)) {
            writer.inputs()
                    .report(
                            failure == null ? Problem.of(error).code() : Problem.STOPPED.code(),
                            kind == Kind.SOURCE ? "source" : "upload",
                            (stop || failure != null ? "an upload was ended: " : "") + Problem.detail(error));
        }
    }

    /** Gives a closed upload its result, unless outcomes are still to come. */
    boolean finish() {
        if (settled.get() < payloads) {
            return false;
        }
        result.complete(new UploadStats(
                payloads,
                bytes,
                delivered,
                payloads - delivered - failed,
                failed,
                unbroken,
                discarded,
                last,
                failure != null ? failure.toException() : error));
        return true;
    }

    private final class Outcomes implements Payload.Origin {
        @Override
        public void settled(int count, int size, Status status, @Nullable Failure why) {
            if (failed == 0 && (kind == Kind.SINGLE || why != null)) {
                last = queue.stats().lastOutcome();
            }
            delivered += status == Status.DELIVERED ? count : 0;
            failed += why == null ? 0 : 1;
            unbroken += failed == 0 ? count : 0;
            bytes += why == null ? (long) count * size : 0;
            if (why != null) {
                doomed(why);
            }
            // Last, so that a writer who sees the count sees the failure.
            settled.setRelease(settled.getPlain() + count);
            if (closed) {
                writer.intake().finish();
            }
        }

        @Override
        public void released(Payload payload) {
            queue.memory().release(payload);
        }

        @Override
        public void doomed(Failure why) {
            if (failure == null
                    && (kind == Kind.PARTS || kind == Kind.STREAM)
                    && !queue.spec().live()) {
                failure = why;
                writer.intake().interrupt(Upload.this);
            }
        }

        @Override
        public @Nullable Failure abandoned() {
            return failure;
        }
    }
}
