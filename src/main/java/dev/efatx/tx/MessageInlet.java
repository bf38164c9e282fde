package dev.efatx.tx;

import dev.efatx.api.EfatxException;
import dev.efatx.fabric.NativeMemory;
import dev.efatx.memory.Heap;
import dev.efatx.memory.Region;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Admits one caller's whole payloads, in the order given: messages, buffers, or parts of a region. */
final class MessageInlet extends Inlet {
    /** Stands in the line for a flush, which must follow the payloads before it. */
    private static final Object FLUSH = new Object();

    private final ArrayDeque<Object> line = new ArrayDeque<>();
    private final Staging staging;
    private @Nullable Failure firstFailure;
    private @Nullable EfatxException refused;
    private boolean listed;

    MessageInlet(Station station, Staging staging) {
        super(station);
        this.staging = staging;
    }

    /** Queues a payload, or a flush for null. Returns whether it must rejoin the endpoint's producers. */
    boolean offer(@Nullable Submission submission) {
        line.add(submission == null ? FLUSH : submission);
        boolean joins = !listed;
        listed = true;
        return joins;
    }

    @Override
    public int work(long now) {
        int work = 0;
        for (int bytes = 0; !line.isEmpty() && bytes < BYTES_A_TURN; work++) {
            if (line.getFirst() instanceof Submission submission) {
                try {
                    if (!admit(submission, now)) {
                        break;
                    }
                } catch (EfatxException refusal) {
                    refuse(submission, refusal);
                }
                station.memory().withdraw(claim);
                bytes += Heap.cost(submission.content().size());
            } else {
                station.backlog().flush();
            }
            line.removeFirst();
        }
        return work;
    }

    @Override
    public long restUntil(long now) {
        return waitEnd();
    }

    @Override
    public boolean isFinished() {
        listed = !line.isEmpty();
        return !listed;
    }

    @Override
    public void drain() {
        abort(draining());
    }

    @Override
    public void abort(EfatxException why) {
        station.memory().withdraw(claim);
        while (!line.isEmpty()) {
            if (line.removeFirst() instanceof Submission submission) {
                refuse(submission, why);
            }
        }
    }

    private void refuse(Submission submission, EfatxException why) {
        if (submission.chained()) {
            refused = why;
        }
        staging.remove(Heap.cost(submission.content().size()));
        submission.refuse(why);
    }

    private boolean admit(Submission submission, long now) {
        if (submission.chained() && firstFailure != null) {
            throw firstFailure.toException();
        }
        if (submission.chained() && refused != null) {
            throw refused;
        }
        Stream stream = station.stream(submission.stream());
        int size = submission.content().size();
        Payload payload = place(submission, stream, now);
        boolean placed = payload != null;
        if (payload == null) {
            if (!station.spec().live()) {
                return false;
            }
            payload = station.payload(new Origin(submission, false), stream, 0, size);
        }
        Labels labels = submission.labels();
        long timestamp = station.timeline().stamp(stream.id, size, now, station.taiNanos(now));
        payload.timestamp = labels.timestamp() != null ? labels.timestamp() : timestamp;
        payload.userData = labels.userData();
        payload.flush = labels.flush();
        if (placed) {
            station.accept(payload, now);
        } else {
            station.backlog().drop(payload, now);
        }
        // First, so that a writer who hears of the acceptance finds the room that it made.
        staging.remove(Heap.cost(submission.content().size()));
        submission.accepted().tryComplete(station.ledger().id(payload));
        return true;
    }

    private @Nullable Payload place(Submission submission, Stream stream, long now) {
        Origin origin = new Origin(submission, true);
        switch (submission.content()) {
            case Submission.Bytes bytes -> {
                int offset = reserve(stream, bytes.size(), now);
                if (offset == Heap.NO_ROOM) {
                    return null;
                }
                station.memory().commit(bytes.size());
                copy(bytes.buffer(), station.memory().mapping().bytes(), offset, bytes.size());
                return station.payload(origin, stream, offset, bytes.size());
            }
            case Submission.Shared shared -> {
                if (!station.memory().charge(claim, stream, shared.size(), now)) {
                    keepWaiting(shared.size(), now);
                    return null;
                }
                long address = shared.region().address() + shared.offset();
                return new Payload(
                        origin,
                        stream,
                        NativeMemory.view(address, shared.size()),
                        0,
                        address,
                        shared.size(),
                        shared.region());
            }
        }
    }

    /** Keeps a submission's promises, but not its bytes, which have been copied. */
    private final class Origin implements Payload.Origin {
        private final Promise<Result> outcome;
        private final @Nullable Region region;
        private final boolean placed;
        private final boolean chained;

        Origin(Submission submission, boolean placed) {
            outcome = submission.outcome();
            region = submission.content() instanceof Submission.Shared shared ? shared.region() : null;
            this.placed = placed;
            chained = submission.chained();
        }

        @Override
        public void doomed(Payload payload) {
            if (chained && firstFailure == null) {
                firstFailure = payload.failure;
            }
        }

        @Override
        public @Nullable Failure abandoned() {
            return chained ? firstFailure : null;
        }

        @Override
        public void settled(Payload payload) {
            doomed(payload);
            outcome.tryComplete(station.ledger().result(payload));
        }

        @Override
        public void released(Payload payload) {
            if (placed && region != null) {
                station.memory().refund(payload.stream, payload.size);
            } else if (placed) {
                station.memory().release(payload.stream, payload.at, payload.size);
            }
            if (region != null) {
                region.endSend();
            }
        }
    }
}
