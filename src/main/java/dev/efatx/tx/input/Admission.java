package dev.efatx.tx.input;

import dev.efatx.api.EfatxException;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.tx.queue.Failure;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The rules of what an endpoint takes, as far as they can be told on any thread, before a body is read. */
public final class Admission {
    /** The most that a peer takes on a stream. */
    public record PeerLimit(long bytes, boolean efatx) {}

    private final String name;
    private final Map<Integer, Object> writers = new ConcurrentHashMap<>();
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

    /** Makes somebody the only writer of a video or audio stream. */
    public void claim(int stream, Object writer) {
        StreamSpec declared = spec.streams().get(stream);
        if (declared != null
                && declared.isContinuous()
                && !writer.equals(writers.computeIfAbsent(stream, _ -> writer))) {
            throw busy(stream);
        }
    }

    public void unclaim(Object writer) {
        writers.values().removeIf(writer::equals);
    }

    @Nullable
    EfatxException refusal() {
        return closed;
    }

    void checkOpen(int stream, Object writer) {
        EfatxException why = closed;
        if (why != null) {
            throw why;
        }
        if (!writers.isEmpty() && !writer.equals(writers.getOrDefault(stream, writer))) {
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
        return Problem.STREAM_BUSY.because(
                "stream " + stream + " of endpoint " + name + " already has a writer, and two would garble it");
    }
}
