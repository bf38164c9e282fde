package dev.efatx.tx.input;

import dev.efatx.api.EfatxException;
import dev.efatx.api.SendOptions;
import dev.efatx.config.EndpointSpec;
import dev.efatx.core.Problem;
import dev.efatx.core.VertxInternals;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.memory.Region;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The one way into an endpoint: one caller's uploads, which are accepted, and end, in the order written. What can be refused without asking the endpoint's thread is refused at once, by an exception. One thread at a time may use it.
 */
public final class Writer {
    private final Inputs inputs;
    private final Admission admission;
    private final Staging staging;
    private final Intake intake;
    private final @Nullable Context callbacks;

    /**
     * Makes one.
     *
     * @param callbacks for an embedder, where its futures complete if its thread has no context; null for a client
     */
    public Writer(Inputs inputs, @Nullable Context callbacks) {
        this.inputs = inputs;
        this.callbacks = callbacks;
        admission = inputs.admission;
        staging = new Staging(callbacks == null ? inputs.staged : null);
        intake = new Intake(inputs, staging);
    }

    /** Begins one payload, whose length may be {@link Framer#UNTIL_END}. */
    public Upload payload(long length, SendOptions options) {
        Upload upload = single(length, options);
        intake.post(new Intake.Item(upload, Intake.Signal.BEGIN, null));
        return upload;
    }

    /** Sends a buffer, which must not change until it is accepted. */
    public Upload send(Buffer payload, SendOptions options) {
        Upload upload = single(payload.length(), options);
        upload.write(payload);
        return upload;
    }

    /** Sends part of a region, without a copy. */
    public Future<Upload> send(Region region, long offset, long length, SendOptions options) {
        if (!Objects.equals(region.tag(), admission.spec().tag())) {
            throw Problem.WRONG_TAG.because("region " + region.name()
                    + " and the endpoint do not have the same protection tag: give both the same `tag`");
        }
        if (offset > region.length() || length > region.length() - offset) {
            throw Problem.OUT_OF_BOUNDS.because("offset " + offset + " and length " + length
                    + " reach past the end of region " + region.name() + ", which has " + region.length() + " bytes");
        }
        Upload upload = single(length, options);
        return LoopVerticle.blocking(() -> {
            Region.Slice slice = region.slice(offset, (int) length);
            if (slice == null) {
                throw Problem.NOT_FOUND.because("region " + region.name() + " has been deleted");
            }
            intake.post(new Intake.Item(upload, slice, null));
            return upload;
        });
    }

    /**
     * Begins a body that is cut into payloads. It is the only writer of a video or audio stream until it ends.
     *
     * @param payloadSize null for the stream's own, or the default
     */
    public Upload stream(@Nullable Integer payloadSize, Upload.Pacing pacing, SendOptions options) {
        EndpointSpec spec = admission.spec();
        int stream = spec.stream(options.stream());
        int size = spec.sizes().cut(stream, payloadSize);
        if (payloadSize == null && spec.streams().isEmpty()) {
            size = (int) Math.min(size, admission.largestPayload(stream));
        }
        claim(options);
        try {
            admission.checkSize(stream, size);
        } catch (EfatxException e) {
            close();
            throw e;
        }
        return begin(Upload.Kind.STREAM, Framer.cut(spec, stream, size), pacing, options);
    }

    /** Begins a whole whose parts are each a payload: see {@link #append}. */
    public Upload parts() {
        int stream = admission.spec().stream(null);
        return new Upload(
                this,
                Upload.Kind.PARTS,
                input -> new Framer.Piece(stream, input.readableBytes(), 0),
                null,
                SendOptions.DEFAULT);
    }

    /** Writes the next part, and completes when it has been accepted. */
    public Future<Void> append(Upload parts, Buffer part) {
        int stream = admission.spec().stream(null);
        admission.checkOpen(stream, this);
        admission.checkSize(stream, part.length());
        Promise<Void> accepted = promise();
        intake.post(new Intake.Item(parts, VertxInternals.bytes(part), accepted));
        return accepted.future();
    }

    /** Sends what is held, after the payloads written so far. */
    public void flush() {
        intake.post(new Intake.Item(null, Intake.Signal.FLUSH, null));
    }

    /** Whether the caller should wait for {@link #onDrain} before it writes more. */
    public boolean isFull() {
        return staging.isFull();
    }

    public void onDrain(@Nullable Handler<Void> handler) {
        Context own = Vertx.currentContext();
        staging.onDrain(handler, own != null ? own : callbacks);
    }

    /** How many bytes may wait for room in the queue before it {@link #isFull}. */
    public void limit(int bytes) {
        staging.limit(bytes);
    }

    /** Makes it the only writer of a video or audio stream, until {@link #close}. */
    public void claim(SendOptions options) {
        int stream = admission.spec().stream(options.stream());
        admission.checkOpen(stream, this);
        admission.claim(stream, this);
    }

    /** What has been written is still sent. */
    public void close() {
        admission.unclaim(this);
    }

    Upload begin(Upload.Kind kind, Framer framer, Upload.Pacing pacing, SendOptions options) {
        Upload upload = new Upload(this, kind, framer, pacing, options);
        intake.post(new Intake.Item(upload, Intake.Signal.BEGIN, null));
        return upload;
    }

    Inputs inputs() {
        return inputs;
    }

    Intake intake() {
        return intake;
    }

    <T> Promise<T> promise() {
        return VertxInternals.promise(callbacks);
    }

    private Upload single(long length, SendOptions options) {
        int stream = admission.spec().stream(options.stream());
        if (length != Framer.UNTIL_END) {
            admission.checkSize(stream, length);
        }
        admission.checkOpen(stream, this);
        Framer.Piece piece = new Framer.Piece(stream, (int) length, 0);
        return new Upload(this, Upload.Kind.SINGLE, _ -> piece, null, options);
    }
}
