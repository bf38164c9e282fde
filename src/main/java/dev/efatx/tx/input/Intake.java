package dev.efatx.tx.input;

import dev.efatx.api.EfatxException;
import dev.efatx.config.PayloadFormat;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.Problem;
import dev.efatx.loop.Agent;
import dev.efatx.media.AncillaryPayload;
import dev.efatx.memory.Heap;
import dev.efatx.memory.Region;
import dev.efatx.tx.input.Mailbox.Item;
import dev.efatx.tx.input.Mailbox.Signal;
import dev.efatx.tx.queue.Failure;
import dev.efatx.tx.queue.Payload;
import dev.efatx.tx.queue.SendQueue;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A {@link Writer}'s other end: takes what it posts, in order, and puts the payloads into the queue. */
final class Intake implements Producer {
    /** Whole payloads that may wait for their pacing time, to ride out a producer's jitter. */
    private static final int READ_AHEAD = 3;

    /** Closed uploads that may wait for an outcome, their own or an earlier one's. */
    private static final int MAX_UNFINISHED = 1 << 18;

    private final Inputs inputs;
    private final SendQueue queue;
    private final Staging staging;
    private final Mailbox mailbox;
    private final Draft draft;

    private ArrayDeque<Item> items = new ArrayDeque<>(4);
    private final ArrayDeque<Payload> ready = new ArrayDeque<>(READ_AHEAD);
    private final ArrayDeque<Piece> readyPieces = new ArrayDeque<>(READ_AHEAD);
    private final ArrayDeque<Upload> failing = new ArrayDeque<>(1);
    private final ArrayDeque<Upload> unfinished = new ArrayDeque<>(1);

    /** The upload whose bytes are coming. The draft and the ready payloads are its. */
    private @Nullable Upload current;

    private @Nullable Piece piece;
    private long consumed;
    private boolean listed;
    private boolean draining;

    /** It does not chase a caller who writes small payloads: they gather while these are sent. */
    private boolean tookParts;

    Intake(Inputs inputs, Staging staging) {
        this.inputs = inputs;
        this.staging = staging;
        queue = inputs.queue;
        draft = new Draft(inputs);
        mailbox = new Mailbox(staging, () -> inputs.host.execute(this::join));
    }

    /** The only part of it for the caller's thread. */
    Mailbox mailbox() {
        return mailbox;
    }

    /** One of an upload's payloads has failed, and so ends it. */
    void interrupt(Upload upload) {
        failing.add(upload);
        inputs.host.execute(this::join);
    }

    /** Gives closed uploads their results, in the order in which they closed. */
    void finish() {
        while (!unfinished.isEmpty() && unfinished.getFirst().finish()) {
            unfinished.removeFirst();
        }
    }

    @Override
    public int work(long now) {
        int work = failing.size();
        closeFailing();
        tookParts = false;
        while (work < Inputs.TURN_BYTES) {
            int done;
            try {
                done = step(now);
            } catch (EfatxException refusal) {
                refuse(Objects.requireNonNull(current), refusal);
                done = 1;
            }
            if (done == 0) {
                break;
            }
            work += done;
        }
        reportConsumed();
        return work;
    }

    @Override
    public long restUntil(long now) {
        return Math.min(
                draft.restUntil(),
                ready.isEmpty() || current == null || current.pacer == null ? Agent.NEVER : current.pacer.dueAt());
    }

    @Override
    public boolean leaves() {
        listed = current != null || !items.isEmpty() || swap();
        return !listed;
    }

    @Override
    public void drain() {
        draining = true;
    }

    @Override
    public void abort(EfatxException why) {
        closeFailing();
        if (current != null) {
            close(current, why);
        }
        while (!items.isEmpty() || swap()) {
            Item item = items.getFirst();
            if (item.upload() != null) {
                close(
                        item.upload(),
                        item.content() == Signal.END && item.upload().kind == Upload.Kind.PARTS ? null : why);
            }
            discard(item);
        }
        reportConsumed();
    }

    /** Makes sure that it gets a turn. */
    void join() {
        if (listed) {
            inputs.wake();
        } else {
            listed = true;

            inputs.add(this);
        }
    }

    private boolean swap() {
        items = mailbox.swap(items);
        return !items.isEmpty();
    }

    /** Does the next thing, and returns its cost in bytes; 0 if it has to wait. */
    private int step(long now) {
        Upload upload = current;
        if (draft.isMoving()) {
            draft.move();
            return Inputs.TURN_BYTES;
        }
        if (upload != null) {
            if (draining && piece == null && ready.isEmpty() && !upload.ended && upload.pacer != null) {
                throw Admission.draining();
            }
            if (upload.pacer != null && !upload.pacer.hasTurn(now)) {
                return upload.brokenOff == null ? 0 : close(upload, upload.brokenOff);
            }
            if (!ready.isEmpty() && upload.failure() == null && release(upload, now)) {
                return 1;
            }
            if (upload.refusal != null) {
                return ready.isEmpty() ? close(upload, upload.refusal) : 0;
            }
            if (piece != null && draft.isWhole()) {
                return hasRoom(upload, now) ? take(upload, now) : draft.isMoving() ? 1 : 0;
            }
            ByteBuf literal = piece == null ? null : piece.literal();
            if (literal != null) {
                return read(upload, literal, now);
            }
        }
        if (items.isEmpty() && upload == null && tookParts) {
            return 0;
        }
        if (items.isEmpty() && !swap()) {
            draft.stall(now);
            return draft.isMoving() ? 1 : 0;
        }
        Item item = items.getFirst();
        upload = item.upload();
        if (upload == null) {
            queue.flush();
        } else if (!upload.isClosed()) {
            if (unfinished.size() >= MAX_UNFINISHED) {
                return 0;
            }
            current = upload;
            return upload.failure() != null ? close(upload, null) : read(upload, item, now);
        }
        discard(item);
        return Heap.MIN_BLOCK;
    }

    private int read(Upload upload, Item item, long now) {
        if (item.content() instanceof ByteBuf chunk) {
            int length = chunk.isReadable() ? read(upload, chunk, now) : 1;
            if (!chunk.isReadable()) {
                discard(item);
            }
            return length;
        }
        if (item.content() instanceof Mailbox.Whole whole) {
            return read(upload, item, whole, now);
        }
        if (item.content() instanceof Region.Slice slice) {
            Payload payload = draft.take(
                    upload.origin, queue.memory().stream(queue.spec().stream(upload.options.stream())), slice, now);
            if (payload == null) {
                return 0;
            }
            items.removeFirst();
            payload.userData = upload.options.userData();
            ready.add(payload);
            readyPieces.add(new Piece(payload.stream.id, payload.size, 0, null));
            return 1;
        }
        if (item.content() == Signal.BEGIN) {
            items.removeFirst();
        } else if (piece != null) {
            endInPayload(upload, piece, item.content() == Signal.END);
        } else if (item.content() == Signal.END
                && begin(upload, upload.framing.framer().end())) {
            return 1;
        } else if (upload.awaitsEnd && item.content() == Signal.END && !ready.isEmpty()) {
            upload.awaitsEnd = false;
        } else if (!ready.isEmpty() && !upload.awaitsEnd) {
            return 0;
        } else {
            close(
                    upload,
                    item.content() instanceof EfatxException why
                            ? why
                            : upload.kind == Upload.Kind.SINGLE
                                    ? Problem.EMPTY_PAYLOAD.because("the payload is empty: CDI needs at least one byte")
                                    : null);
        }
        return 1;
    }

    private int read(Upload upload, ByteBuf chunk, long now) {
        if (piece == null) {
            if (ready.size() >= READ_AHEAD || (draining && !upload.ended && upload.pacer != null)) {
                return 0;
            }
            int before = chunk.readableBytes();
            if (!begin(upload, upload.framing.framer().next(chunk))
                    || Objects.requireNonNull(piece).literal() != null) {
                return Math.max(Heap.MIN_BLOCK, before - chunk.readableBytes());
            }
        }
        if (upload.sniffer != null
                && (draft.stream().spec == null
                        || !draft.stream().spec.isContinuous()
                        || upload.sniffer.look(chunk, draft.filled()))) {
            upload.sniffer = null;
        }
        if (!hasRoom(upload, now)) {
            return draft.isMoving() ? 1 : 0;
        }
        return Math.max(Heap.MIN_BLOCK, draft.fill(chunk));
    }

    private int read(Upload upload, Item item, Mailbox.Whole whole, long now) {
        if (piece == null) {
            begin(
                    upload,
                    whole.piece(),
                    whole.run() == null ? null : whole.run().sizes());
        }
        if (!hasRoom(upload, now)) {
            return draft.isMoving() ? 1 : 0;
        }
        int work = Math.max(Heap.MIN_BLOCK, draft.fill(whole.bytes()));
        if (draft.isWhole()) {
            take(upload, now);
            current = null;
            tookParts = whole.run() != null;
            discard(item, null);
        }
        return work;
    }

    /** Begins a draft for a piece, if there is one. */
    private boolean begin(Upload upload, @Nullable Piece next) {
        if (next != null) {
            begin(upload, next, null);
        }
        return next != null;
    }

    private void begin(Upload upload, Piece next, int @Nullable [] sizes) {
        if (upload.kind == Upload.Kind.SINGLE && !ready.isEmpty()) {
            throw Problem.WRONG_SIZE.because("the body holds more than one payload of format " + upload.framing.format()
                    + ": send it to /stream");
        }
        if (sizes == null
                && (upload.framing.format().isContainer() || !upload.spec.equals(queue.spec()))
                && next.size() != Framer.UNTIL_END) {
            inputs.admission.checkSize(next.stream(), next.size());
        }
        draft.begin(
                queue.memory().stream(next.stream(), next.config()),
                next.size(),
                next.repacker(),
                upload.kind == Upload.Kind.SOURCE);
        draft.divide(sizes);
        piece = next;
    }

    /** While its own payloads wait for their time, it is the pacing that holds an upload up, and not the peer. */
    private boolean hasRoom(Upload upload, long now) {
        return draft.hasRoom(
                upload.pacer == null ? queue.spec().live() : upload.pacer.mayDrop(draft.stream()),
                ready.isEmpty(),
                now);
    }

    private int take(Upload upload, long now) {
        Piece whole = Objects.requireNonNull(piece);
        Payload payload = draft.take(upload.origin);
        payload.userData = whole.userData() != null ? whole.userData() : upload.options.userData();
        upload.sniffer = null;
        piece = null;
        if (upload.pacer == null && !upload.awaitsEnd) {
            stamp(upload, payload, whole, now);
            accept(upload, payload, now);
        } else {
            ready.add(payload);
            readyPieces.add(whole);
            release(upload, now);
        }
        return 1;
    }

    /** A raw or audio body may end in a short payload. Part of a frame, or of a body that broke off, is never sent. */
    private void endInPayload(Upload upload, Piece last, boolean whole) {
        int filled = draft.filled();
        int kept = !whole
                ? 0
                : last.size() == Framer.UNTIL_END
                        ? filled
                        : last.unit() == 0 ? 0 : filled - filled % last.inputSize(last.unit());
        if (whole && upload.framing.format() != PayloadFormat.CDI) {
            if (kept < filled || kept == 0) {
                upload.discarded = (long) filled - kept;
                queue.stats().discardedBytes += upload.discarded;
                throw Framer.cutOff(filled + " bytes into a payload of " + last.inputSize(last.size()));
            }
        } else if (whole && upload.kind == Upload.Kind.SINGLE) {
            if (kept == 0) {
                throw Problem.MALFORMED.because("the body ended before its payload did");
            }
            inputs.admission.checkSize(last.stream(), kept);
        } else if (whole && kept < filled) {
            upload.discarded = (long) filled - kept;
            queue.stats().discardedBytes += upload.discarded;
            inputs.report(
                    "partial-frame",
                    "upload",
                    "the input for stream " + last.stream() + " ended " + upload.discarded + " bytes into a "
                            + (last.unit() == 0 ? "frame of " + last.size() : "group of " + last.unit())
                            + " bytes, which were discarded: is it in the declared format?");
        }
        if (kept > 0) {
            draft.cut(kept);
        } else {
            draft.discard();
            piece = null;
        }
    }

    /** Accepts the first ready payload, if its time has come. */
    private boolean release(Upload upload, long now) {
        Payload payload = ready.getFirst();
        Piece found = readyPieces.getFirst();
        if (upload.pacer == null) {
            if (upload.awaitsEnd) {
                return false;
            }
            stamp(upload, payload, found, now);
        } else if (!upload.pacer.admit(payload, found, now)) {
            return false;
        }
        readyPieces.removeFirst();
        accept(upload, ready.removeFirst(), upload.pacer == null ? now : upload.pacer.acceptedAt(now));
        return true;
    }

    private void accept(Upload upload, Payload payload, long at) {
        commit(payload);
        upload.accept(payload, payload.reserved == 0 ? Failure.DROPPED : payload.damage(), at);
        if (upload.kind == Upload.Kind.SINGLE) {
            close(upload, null);
        }
    }

    private void stamp(Upload upload, Payload payload, Piece found, long now) {
        Long given = found.timestamp() != null ? found.timestamp() : upload.options.timestampNanos();
        payload.timestamp = given != null ? given : stamp(payload, now);
    }

    private long stamp(Payload payload, long now) {
        StreamSpec spec = payload.stream.spec;
        int field = spec != null && !spec.isContinuous() && payload.reserved > 0 && payload.size >= Integer.BYTES
                ? AncillaryPayload.field(payload.bytes, payload.at)
                : 0;
        return inputs.timeline.stamp(payload.stream.id, spec, payload.size, field, now, inputs.clock.taiNanos(now));
    }

    /** The payloads that were whole before a fault in the body still go, each at its time. */
    private void refuse(Upload upload, EfatxException why) {
        if (ready.isEmpty() || upload.pacer == null || Problem.of(why) != Problem.WRONG_FORMAT) {
            close(upload, why);
            return;
        }
        upload.refusal = why;
        draft.discard();
        piece = null;
    }

    private void commit(Payload payload) {
        if (payload.reserved > 0) {
            queue.memory().commit(payload.reserved);
        }
    }

    private void closeFailing() {
        while (!failing.isEmpty()) {
            close(failing.removeFirst(), null);
        }
    }

    private int close(Upload upload, @Nullable EfatxException why) {
        if (upload.equals(current)) {
            draft.discard();
            for (Payload payload : ready) {
                commit(payload);
                queue.memory().release(payload);
            }
            ready.clear();
            readyPieces.clear();
            piece = null;
            current = null;
        }
        if (!upload.isClosed()) {
            upload.close(why);
            unfinished.add(upload);
            finish();
        }
        return 1;
    }

    /** Is done with the first item, whether it has been read or its upload has closed. */
    private void discard(Item item) {
        discard(
                item,
                item.upload() != null && item.content() instanceof Mailbox.Whole
                        ? item.upload().error()
                        : null);
    }

    private void discard(Item item, @Nullable EfatxException why) {
        items.removeFirst();
        consumed += item.cost();
        if (item.content() instanceof ByteBuf chunk) {
            chunk.release();
        } else if (item.content() instanceof Region.Slice slice) {
            slice.release();
        } else if (item.content() instanceof Mailbox.Whole whole) {
            whole.bytes().release();
            // First, so that a writer who hears of the acceptance finds the room that it made.
            reportConsumed();
            whole.accepted().complete(null, why);
        }
    }

    private void reportConsumed() {
        if (consumed > 0) {
            staging.remove(consumed);
            consumed = 0;
        }
    }
}
