package dev.efatx.tx.input;

import dev.efatx.api.SendOptions;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.Fields;
import dev.efatx.config.PayloadFormat;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.PayloadInfo;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.core.VertxInternals;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.memory.Region;
import dev.efatx.wire.ExtraData;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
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
    private @Nullable Claim claim;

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

    /**
     * Begins one payload, whose length may be {@link Framer#UNTIL_END}.
     *
     * @param waker runs the task that wakes the endpoint, and may put it off while further payloads are coming
     */
    public Upload payload(long length, SendOptions options, Executor waker) {
        Upload upload = single(length, options);
        mailbox().begin(upload, waker);
        return upload;
    }

    /** Sends a buffer, which must not change until it is accepted. */
    public Upload send(Buffer payload, SendOptions options) {
        Upload upload = single(payload.length(), options);
        upload.write(payload);
        if (!options.format().equals("cdi")) {
            upload.end();
        }
        return upload;
    }

    /** Sends part of a region, without a copy. */
    public Future<Upload> send(Region region, long offset, long length, SendOptions options) {
        if (format(options) != PayloadFormat.CDI) {
            throw Problem.WRONG_FORMAT.because(
                    "a region is sent as it lies, so its format must be cdi: send other formats in a body");
        }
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
            mailbox().post(upload, slice);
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
        PayloadFormat format = format(options);
        Claim.WhenBusy whenBusy = Fields.of(JsonObject.of("whenBusy", options.whenBusy()))
                .required("whenBusy", text -> Values.choice(text, List.of(Claim.WhenBusy.values())));
        boolean rawCut = payloadSize == null && spec.streams().isEmpty() && format == PayloadFormat.CDI;
        Framing framing = Framing.of(
                spec,
                format,
                options.stream(),
                rawCut
                        ? (Integer) (int)
                                Math.min(spec.sizes().cut(ExtraData.RAW, null), admission.largestPayload(ExtraData.RAW))
                        : payloadSize);
        admission.checkOpen();
        if (framing.largest() > 0) {
            admission.checkSize(framing.streams().getFirst(), framing.largest());
        }
        return begin(
                Upload.Kind.STREAM,
                framing,
                admission.claim(framing.streams(), framing.exclusive(), whenBusy),
                pacing,
                options);
    }

    /** Begins a whole whose parts are each a payload: see {@link #append}. */
    public Upload parts() {
        return new Upload(this, Upload.Kind.PARTS, Framing.PARTS, null, SendOptions.DEFAULT);
    }

    /** Sends payloads as they came to a receiver. Their bytes must stay until the upload has closed. */
    public Upload relay(List<PayloadInfo> infos, List<ByteBuffer> payloads) {
        admission.checkOpen();
        Upload upload = new Upload(this, Upload.Kind.PARTS, Framing.RELAYED, null, SendOptions.DEFAULT);
        for (int i = 0; i < infos.size(); i++) {
            ByteBuf bytes = Unpooled.wrappedBuffer(payloads.get(i));
            mailbox()
                    .post(
                            upload,
                            new Mailbox.Whole(
                                    bytes, Piece.of(infos.get(i), bytes.readableBytes()), null, Promise.promise()));
        }
        upload.end();
        return upload;
    }

    /** Writes the next part, and completes when it has been accepted. */
    public Future<Void> append(Upload parts, Buffer part) {
        EndpointSpec spec = admission.spec();
        int stream = spec.stream(null);
        admission.checkOpen();
        admission.checkFree(stream, claim);
        admission.checkSize(stream, part.length());
        if (stream == ExtraData.RAW && part.length() <= Parts.LARGEST) {
            return mailbox().copy(parts, part, admission.largestRun());
        }
        Promise<Void> accepted = promise();
        mailbox()
                .post(
                        parts,
                        new Mailbox.Whole(
                                VertxInternals.bytes(part), new Piece(stream, part.length(), 0, null), null, accepted));
        return accepted.future();
    }

    /** Sends what is held, after the payloads written so far. */
    public void flush() {
        mailbox().post(null, Mailbox.Signal.FLUSH);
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
        Framing framing = format(options) == PayloadFormat.CDI ? null : singleFraming(options);
        List<Integer> streams =
                framing != null ? framing.streams() : List.of(admission.spec().stream(options.stream()));
        admission.checkOpen();
        claim = streams.stream().anyMatch(admission::isContinuous)
                ? admission.claim(streams, true, Claim.WhenBusy.REFUSE)
                : null;
    }

    /** What has been written is still sent. */
    public void close() {
        if (claim != null) {
            inputs.release(claim);
        }
    }

    Upload begin(Upload.Kind kind, Framing framing, Claim own, Upload.Pacing pacing, SendOptions options) {
        Upload upload = new Upload(
                this,
                kind,
                framing,
                new Pacer(inputs, pacing, framing, own, kind == Upload.Kind.SOURCE, options.timestampNanos()),
                options);
        mailbox().post(upload, Mailbox.Signal.BEGIN);
        return upload;
    }

    Inputs inputs() {
        return inputs;
    }

    Mailbox mailbox() {
        return intake.mailbox();
    }

    Intake intake() {
        return intake;
    }

    <T> Promise<T> promise() {
        return VertxInternals.promise(callbacks);
    }

    private static PayloadFormat format(SendOptions options) {
        return options.format().equals("cdi")
                ? PayloadFormat.CDI
                : Fields.of(JsonObject.of("format", options.format())).required("format", PayloadFormat::parse);
    }

    /** Takes as much as one payload may hold. */
    private Framing singleFraming(SendOptions options) {
        EndpointSpec spec = admission.spec();
        PayloadFormat format = format(options);
        StreamSpec declared = format.isSamples()
                ? spec.streams()
                        .get(spec.stream(options.stream() != null ? options.stream() : Framing.only(spec, format)))
                : null;
        return Framing.of(
                spec,
                format,
                options.stream(),
                format == PayloadFormat.WAV
                        ? (Integer) WavFramer.LARGEST
                        : declared == null || declared.audio() == null
                                ? null
                                : (Integer) Math.min(
                                        declared.largestSize(),
                                        spec.queueSize()
                                                / declared.format().groupBytes()
                                                * declared.format().groupBytes()));
    }

    private Upload single(long length, SendOptions options) {
        if (format(options) != PayloadFormat.CDI) {
            Framing framing = singleFraming(options);
            admission.checkOpen();
            framing.streams().forEach(stream -> admission.checkFree(stream, claim));
            return new Upload(this, Upload.Kind.SINGLE, framing, null, options);
        }
        int stream = admission.spec().stream(options.stream());
        if (length != Framer.UNTIL_END) {
            admission.checkSize(stream, length);
        }
        admission.checkOpen();
        admission.checkFree(stream, claim);
        Piece piece = new Piece(stream, (int) length, 0, null);
        return new Upload(this, Upload.Kind.SINGLE, Framing.given(_ -> piece), null, options);
    }
}
