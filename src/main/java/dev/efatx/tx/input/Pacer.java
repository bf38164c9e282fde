package dev.efatx.tx.input;

import dev.efatx.loop.Agent;
import dev.efatx.media.Timeline;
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

    /** Whether it waits for a peer without a timeout. */
    private final boolean patient;

    private Timeline.@Nullable Track track;
    private @Nullable Long firstTimestamp;
    private long shift;
    private long peerlessSince = Agent.NEVER;
    private boolean begun;
    private boolean warned;

    Pacer(Inputs inputs, Upload.Pacing pacing, boolean patient, @Nullable Long firstTimestamp) {
        this.inputs = inputs;
        this.pacing = pacing;
        this.patient = patient;
        this.firstTimestamp = firstTimestamp;
    }

    /** A source waits for its first peer. One that runs flat out always does, or it would only spin. */
    boolean mayDrop(Stream stream) {
        return inputs.queue.spec().live()
                && (!patient || (begun && track(stream).isPaced()));
    }

    /** Stamps a payload if its time has come. */
    boolean admit(Payload payload, long now) {
        Timeline.Track clock = track(payload.stream);
        // Without a peer there is no clock. What fell due meanwhile would go in one burst, which overruns an SDK.
        if (inputs.queue.hasPeer() || mayDrop(payload.stream) || !(clock.isPaced() || patient)) {
            peerlessSince = Agent.NEVER;
        } else {
            clock.stop();
            peerlessSince = Math.min(peerlessSince, now);
            if (now < dueAt()) {
                return false;
            }
        }
        long tai = inputs.clock.taiNanos(now);
        clock.start(now, tai);
        if (now < clock.dueAt()) {
            return false;
        }
        inputs.queue.stats().paced(clock.dueAt(), now);
        if (!warned && payload.stream.spec != null && clock.isPaced() && now - clock.dueAt() > BEHIND_NANOS) {
            warned = true;
            inputs.report(
                    "off-rate",
                    "upload",
                    "stream " + payload.stream.id
                            + " is more than 3s behind its declared rate: is the input in the declared format, and are producer and receiver keeping up?");
        }
        payload.timestamp = clock.next(payload.size, now, tai);
        if (firstTimestamp != null) {
            shift = firstTimestamp - payload.timestamp;
            firstTimestamp = null;
        }
        payload.timestamp += shift;
        begun = true;
        return true;
    }

    /** When the payload that {@link #admit} refused should be tried again. */
    long dueAt() {
        return peerlessSince == Agent.NEVER
                ? Objects.requireNonNull(track).dueAt()
                : patient ? Agent.NEVER : inputs.queue.timeoutAt(peerlessSince);
    }

    /** A payload that has waited for a peer in vain counts as accepted when it began to, and so times out at once. */
    long acceptedAt(long now) {
        return Math.min(now, peerlessSince);
    }

    void stop() {
        if (track != null) {
            track.stop();
        }
    }

    private Timeline.Track track(Stream stream) {
        if (track == null) {
            track = inputs.timeline.track(stream.id, pacing.rate(), pacing.paced());
        }
        return track;
    }
}
