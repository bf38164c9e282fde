package dev.efatx.tx.input;

import dev.efatx.api.EfatxException;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.tx.queue.Failure;
import dev.efatx.wire.ExtraData;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** The rules of what an endpoint takes, as far as they can be told on any thread, before a body is read. */
public final class Admission {
    /** The most that a peer takes on a stream. */
    public record PeerLimit(long bytes, boolean efatx) {}

    private final String name;
    /** In the order in which they get their streams. Changes take the lock. */
    private final List<Claim> claims = new CopyOnWriteArrayList<>();

    private volatile EndpointSpec spec;
    private volatile Map<Integer, PeerLimit> peerLimits = Map.of();
    private volatile @Nullable EfatxException closed;

    public Admission(String name, EndpointSpec spec) {
        this.name = name;
        this.spec = spec;
        refuseAll(stopped());
    }

    public static EfatxException draining() {
        return Problem.DRAINING.because("the service is shutting down, and takes no more payloads");
    }

    public EfatxException stopped() {
        return Problem.STOPPED.because("endpoint " + Values.quote(name) + " is stopped: start it first");
    }

    public EndpointSpec spec() {
        return spec;
    }

    /** Null opens it again. */
    public void refuseAll(@Nullable EfatxException why) {
        closed = why;
    }

    /** By stream, for as long as they are known. */
    public void peerLimits(Map<Integer, PeerLimit> limits) {
        peerLimits = limits;
    }

    public long largestPayload(int stream) {
        PeerLimit limit = peerLimits.get(stream);
        return limit == null ? Long.MAX_VALUE : limit.bytes();
    }

    void configure(EndpointSpec next) {
        spec = next;
    }

    List<Claim> claims() {
        return claims;
    }

    /**
     * The most room that small payloads may take as one run. A run is accepted whole, so there are none beside an upload or source, which may leave too little. It is freed whole too, and a destination that lags can hold one for each of its 256 packets in flight.
     */
    int largestRun() {
        EndpointSpec now = spec;
        int share = now.requiresAny() ? 1024 * Math.max(1, now.destinations().size()) : 16;
        return claims.isEmpty() ? Math.min(Parts.MOST_BYTES, now.queueSize() / share) : 0;
    }

    boolean isContinuous(int stream) {
        StreamSpec declared = stream == ExtraData.RAW ? null : spec.streams().get(stream);
        return declared != null && declared.isContinuous();
    }

    /** Gives a writer its streams, puts it in line for them, or refuses. */
    synchronized Claim claim(List<Integer> streams, boolean exclusive, Claim.WhenBusy whenBusy) {
        Claim claim = new Claim(streams, exclusive, whenBusy);
        List<Claim> rivals = claims.stream().filter(claim::meets).toList();
        if (!rivals.isEmpty() && whenBusy == Claim.WhenBusy.REFUSE) {
            throw busy(streams.stream()
                    .filter(rivals.getFirst().streams::contains)
                    .findFirst()
                    .orElseThrow());
        }
        claim.waited = !rivals.isEmpty() && whenBusy == Claim.WhenBusy.WAIT;
        if (claim.waited) {
            claims.add(claim);
        } else {
            rivals.stream()
                    .filter(rival -> rival.state == Claim.State.HELD)
                    .forEach(rival -> rival.state = Claim.State.REPLACED);
            claim.state = Claim.State.HELD;
            claims.addFirst(claim);
        }
        return claim;
    }

    /** Returns whether another has got its turn by that. */
    synchronized boolean release(Claim claim) {
        claims.remove(claim);
        boolean handedOver = false;
        for (int i = 0; i < claims.size(); i++) {
            Claim next = claims.get(i);
            if (next.state == Claim.State.WAITING
                    && claims.subList(0, i).stream().noneMatch(next::meets)) {
                next.state = Claim.State.HELD;
                handedOver = true;
            }
        }
        return handedOver;
    }

    @Nullable
    EfatxException refusal() {
        return closed;
    }

    void checkOpen() {
        EfatxException why = closed;
        if (why != null) {
            throw why;
        }
    }

    /** Refuses a payload on its own for a video or audio stream that somebody else holds. */
    void checkFree(int stream, @Nullable Claim own) {
        if (own != null && own.state == Claim.State.REPLACED) {
            throw Claim.replaced();
        }
        if (isContinuous(stream)
                && claims.stream()
                        .anyMatch(claim -> claim != own
                                && claim.exclusive
                                && claim.state == Claim.State.HELD
                                && claim.streams.contains(stream))) {
            throw busy(stream);
        }
    }

    void checkSize(int stream, long size) {
        spec.sizes().check(stream, size);
        PeerLimit limit = peerLimits.get(stream);
        if (limit != null && size > limit.bytes()) {
            throw Problem.TOO_LARGE.because(
                    Failure.tooLarge(size, limit.bytes(), limit.efatx()).detail());
        }
    }

    private EfatxException busy(int stream) {
        boolean bySource = claims.stream().anyMatch(claim -> claim.ofSource && claim.streams.contains(stream));
        return Problem.STREAM_BUSY.because((stream == ExtraData.RAW ? "" : "stream " + stream + " of ") + "endpoint "
                + name + " already has a writer, and two would garble it: "
                + (bySource
                        ? "that is its own source, so patch source to null first, or ask for whenBusy=replace"
                        : "an upload may ask for whenBusy=wait or whenBusy=replace"));
    }
}
