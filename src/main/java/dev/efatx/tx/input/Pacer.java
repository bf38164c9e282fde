package dev.efatx.tx.input;

import dev.efatx.loop.Agent;
import dev.efatx.media.Run;
import dev.efatx.tx.queue.Payload;
import dev.efatx.tx.queue.Stream;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The clock of a long upload: when each payload may be accepted, and its timestamp. */
final class Pacer {
    private static final long BEHIND_NANOS = TimeUnit.SECONDS.toNanos(3);

    private final Inputs inputs;
    private final Upload.Pacing pacing;
    private final Framing framing;
    private final Claim claim;

    /** Whether it waits for a peer without a timeout. */
    private final boolean patient;

    private final @Nullable Long firstTimestamp;
    private @Nullable Run run;
    private long firstElapsed;
    private long dueAt;
    private long peerlessSince = Agent.NEVER;
    private boolean begun;
    private boolean warned;

    Pacer(
            Inputs inputs,
            Upload.Pacing pacing,
            Framing framing,
            Claim claim,
            boolean patient,
            @Nullable Long firstTimestamp) {
        this.inputs = inputs;
        this.pacing = pacing;
        this.framing = framing;
        this.claim = claim;
        this.patient = patient;
        this.firstTimestamp = firstTimestamp;
    }

    /** Whether the upload has its streams. Its place on the time line dates from then. */
    boolean hasTurn(long now) {
        Claim.State state = claim.state;
        if (state == Claim.State.REPLACED) {
            throw Claim.replaced();
        }
        if (run == null && state == Claim.State.HELD) {
            run = inputs.timeline.begin(framing.streams(), pacing.rate(), pacing.paced(), now);
            run.follow(
                    claim.waited
                            ? Run.Sequel.WAITED
                            : claim.whenBusy == Claim.WhenBusy.REFUSE ? Run.Sequel.NONE : Run.Sequel.IF_RECENT);
        }
        return run != null;
    }

    /** A source waits for its first peer. One that runs flat out always does, or it would only spin. */
    boolean mayDrop(Stream stream) {
        return inputs.queue.spec().live()
                && (!patient || (begun && Objects.requireNonNull(run).isPaced(stream.spec)));
    }

    /** Stamps a payload if its time has come. */
    boolean admit(Payload payload, Piece piece, long now) {
        Run clock = Objects.requireNonNull(run);
        Stream stream = payload.stream;
        if (!begun && !framing.framer().adopted().isEmpty()) {
            inputs.timeline.declare(framing.framer().adopted());
        }
        // Without a peer there is no clock. What fell due meanwhile would go in one burst, which overruns an SDK.
        if (inputs.queue.hasPeer() || mayDrop(stream) || !(clock.isPaced(stream.spec) || patient)) {
            peerlessSince = Agent.NEVER;
        } else {
            if (begun) {
                inputs.timeline.hold();
            }
            peerlessSince = Math.min(peerlessSince, now);
            if (now < dueAt()) {
                return false;
            }
        }
        dueAt = clock.place(stream.id, stream.spec, piece.pts(), now, inputs.clock.taiNanos(now));
        if (!begun) {
            // Its other streams begin here too. Fill that ran past this point would push them all a frame on.
            framing.streams().forEach(id -> inputs.expect(id, clock.timestamp()));
        }
        if (now < dueAt && peerlessSince == Agent.NEVER) {
            inputs.expect(stream.id, clock.timestamp());
            return false;
        }
        inputs.queue.stats().paced(dueAt, now);
        if (!warned && stream.spec != null && stream.spec.isContinuous() && dueAt != 0 && now - dueAt > BEHIND_NANOS) {
            warned = true;
            inputs.report(
                    "off-rate",
                    "upload",
                    "stream " + stream.id
                            + " is more than 3s behind its declared rate: is the input in the declared format, and are producer and receiver keeping up?");
        }
        firstElapsed = begun ? firstElapsed : clock.elapsed();
        payload.timestamp = piece.timestamp() != null
                ? piece.timestamp()
                : firstTimestamp != null ? firstTimestamp + clock.elapsed() - firstElapsed : clock.timestamp();
        clock.take(payload.size, now);
        begun = true;
        return true;
    }

    /** When the payload that {@link #admit} refused should be tried again. */
    long dueAt() {
        return peerlessSince == Agent.NEVER ? dueAt : patient ? Agent.NEVER : inputs.queue.timeoutAt(peerlessSince);
    }

    /** A payload that has waited for a peer in vain counts as accepted when it began to, and so times out at once. */
    long acceptedAt(long now) {
        return Math.min(now, peerlessSince);
    }

    void stop() {
        if (run != null) {
            run.end();
        }
        inputs.release(claim);
    }
}
