package dev.efatx.tx.input;

import dev.efatx.api.EfatxException;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.FallbackSpec;
import dev.efatx.config.SourceSpec;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.events.Fault;
import dev.efatx.loop.Agent;
import dev.efatx.loop.Host;
import dev.efatx.loop.WallClock;
import dev.efatx.media.Previews;
import dev.efatx.media.Timeline;
import dev.efatx.tx.queue.Failure;
import dev.efatx.tx.queue.Payload;
import dev.efatx.tx.queue.SendQueue;
import dev.efatx.tx.queue.Stream;
import dev.efatx.wire.ExtraData;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An endpoint's producers that have work, and what they share. Each gets a bounded turn. */
public final class Inputs {
    /** How many callers may be in the middle of an upload, or waiting for room. */
    static final int MAX_PRODUCERS = 1024;

    /** How much one producer copies in a turn. */
    static final int TURN_BYTES = 1 << 20;

    final Host host;
    final Admission admission;
    final SendQueue queue;
    final Timeline timeline;
    final WallClock clock;
    final Draft.Pool drafts = new Draft.Pool();

    /** What all clients have handed over, and the endpoint has not yet taken. */
    final AtomicLong staged = new AtomicLong();

    private final Previews previews = new Previews();
    private final String resource;
    private final Runnable wake;
    private final Consumer<Fault> faults;
    private final List<Producer> producers = new ArrayList<>();
    private final List<Fallback> fallbacks = new ArrayList<>();

    /** What stops each part of the endpoint's own source. */
    private final List<Runnable> source = new ArrayList<>();

    public Inputs(String name, SendQueue queue, Host host, Runnable wake, Consumer<Fault> faults) {
        this.queue = queue;
        this.host = host;
        this.wake = wake;
        this.faults = faults;
        resource = "endpoints/" + name;
        admission = new Admission(name, queue.spec());
        timeline = new Timeline(this::jumped);
        timeline.live(queue.spec().live());
        timeline.declare(queue.spec().streams());
        clock = new WallClock(host);
    }

    public Previews previews() {
        return previews;
    }

    public Admission admission() {
        return admission;
    }

    /** Starts the endpoint's own source and its fallback, if it has them. */
    public void startSource(FileRoots roots) {
        SourceSpec spec = queue.spec().source();
        if (spec != null && spec.file() != null) {
            FileSource file = new FileSource(this, spec, spec.file(), roots);
            file.start();
            source.add(file::stop);
        } else if (spec != null && spec.pattern() != null) {
            for (int stream : spec.streamsFed(queue.spec().streams())) {
                PatternSource pattern = new PatternSource(this, spec, stream);
                source.add(pattern::drain);
                add(pattern);
            }
        }
        startFallbacks();
    }

    /**
     * Takes new settings, or refuses and changes nothing.
     *
     * @param roots for a new source; null if the endpoint is stopped
     */
    public void change(EndpointSpec next, @Nullable FileRoots roots) {
        EndpointSpec old = queue.spec();
        boolean newSource = !Objects.equals(next.source(), old.source())
                || (next.source() != null
                        && !next.source()
                                .streamsFed(next.streams())
                                .equals(next.source().streamsFed(old.streams())));
        if (next.queueSize() != old.queueSize()) {
            throw Problem.needsReplace("queueSize", "");
        }
        List<Integer> fed = newSource && next.source() != null && next.relayed() == null
                ? next.source().streamsFed(next.streams())
                : List.of();
        synchronized (admission) {
            for (Claim claim : admission.claims()) {
                for (int id : newSource && claim.ofSource ? List.<Integer>of() : claim.streams) {
                    if (id == ExtraData.RAW
                            ? !next.streams().isEmpty()
                            : !Objects.equals(
                                    old.streams().get(id), next.streams().get(id))) {
                        throw Problem.needsReplace(
                                id == ExtraData.RAW ? "streams" : "streams." + id, " while it has a writer");
                    }
                    if (claim.exclusive && fed.contains(id)) {
                        throw Problem.needsReplace("source", " while an upload writes its stream");
                    }
                }
            }
            admission.configure(next);
            queue.configure(next);
            timeline.live(next.live());
            if (!old.streams().equals(next.streams())) {
                timeline.declare(next.streams());
            }
            if (newSource) {
                source.forEach(Runnable::run);
                source.clear();
            }
            if (roots != null && newSource) {
                startSource(roots);
            } else if (roots != null) {
                startFallbacks();
            }
        }
        wake();
    }

    public boolean isIdle() {
        return producers.isEmpty();
    }

    public int work(long now) {
        int work = 0;
        for (int i = 0; i < producers.size(); i++) {
            work += producers.get(i).work(now);
            if (producers.get(i).leaves()) {
                producers.remove(i--);
            }
        }
        // After the producers, so that a payload that is due wins over its stand-in.
        for (int i = 0; i < fallbacks.size(); i++) {
            work += fallbacks.get(i).work(now);
        }
        return work;
    }

    public long restUntil(long now) {
        long until = Agent.NEVER;
        for (int i = 0; i < producers.size(); i++) {
            until = Math.min(until, producers.get(i).restUntil(now));
        }
        for (int i = 0; i < fallbacks.size(); i++) {
            until = Math.min(until, fallbacks.get(i).restUntil());
        }
        return until;
    }

    /** The service is shutting down: each producer stops at its next payload boundary. */
    public void drain() {
        admission.refuseAll(Admission.draining());
        producers.forEach(Producer::drain);
        stopFallbacks();
    }

    /** Gives up all that is not yet accepted. */
    public void abort(EfatxException why) {
        List.copyOf(producers).forEach(producer -> dismiss(producer, why));
        producers.clear();
        source.forEach(Runnable::run);
        source.clear();
        stopFallbacks();
    }

    /** Gives a whole, stamped payload to the queue, which fails it if a failure is given. */
    void accept(Payload payload, @Nullable Failure refusal, long now) {
        Fallback fallback = fallback(payload.stream);
        if (fallback != null) {
            fallback.precede(payload, refusal == null, now);
        }
        if (refusal == null) {
            send(payload, now);
        } else {
            queue.drop(payload, refusal, now);
        }
    }

    void send(Payload payload, long now) {
        if (previews.wants(payload.stream.id)) {
            previews.offer(payload.stream.id, payload.stream.spec, payload.bytes.slice(payload.at, payload.size), now);
        }
        queue.accept(payload, now);
    }

    /** The stream's next payload is to have this timestamp, so its fallback must stop there. */
    void expect(int stream, long timestamp) {
        for (int i = 0; i < fallbacks.size(); i++) {
            if (fallbacks.get(i).stream().id == stream) {
                fallbacks.get(i).expect(timestamp);
            }
        }
    }

    /** Any thread may call this. */
    void release(Claim claim) {
        if (admission.release(claim)) {
            host.execute(wake);
        }
    }

    /** One that comes at the wrong time is told why. */
    void add(Producer producer) {
        EfatxException refusal = producers.size() < MAX_PRODUCERS
                ? admission.refusal()
                : Problem.QUEUE_FULL.because(
                        MAX_PRODUCERS
                                + " uploads are unfinished or waiting for room, which is an endpoint's limit: try again when fewer are");
        if (refusal != null) {
            dismiss(producer, refusal);
        } else {
            producers.add(producer);
            wake();
        }
    }

    /** Its caller may write more at this very moment, and there may be no later turn. */
    private static void dismiss(Producer producer, EfatxException why) {
        do {
            producer.abort(why);
        } while (!producer.leaves());
    }

    void wake() {
        wake.run();
    }

    void report(String code, String operation, String detail) {
        faults.accept(new Fault(resource, code, operation, detail));
    }

    private @Nullable Fallback fallback(Stream stream) {
        for (int i = 0; i < fallbacks.size(); i++) {
            if (fallbacks.get(i).stream() == stream) {
                return fallbacks.get(i);
            }
        }
        return null;
    }

    /** Those whose stream is the same go on where they are. */
    private void startFallbacks() {
        FallbackSpec spec = queue.spec().fallback();
        List<Fallback> next = new ArrayList<>();
        for (Stream stream : queue.memory().streams()) {
            Fallback kept = fallback(stream);
            if (spec != null && stream.spec != null && stream.spec.isContinuous()) {
                next.add(kept != null ? kept.with(spec) : new Fallback(this, stream, stream.spec, spec));
            }
        }
        fallbacks.removeAll(next);
        stopFallbacks();
        fallbacks.addAll(next);
    }

    private void stopFallbacks() {
        fallbacks.forEach(Fallback::close);
        fallbacks.clear();
    }

    private void jumped(long nanos) {
        queue.stats().discontinuities++;
        report(
                "discontinuity",
                "upload",
                "the time line was " + Math.abs(nanos) / 1_000_000 + "ms " + (nanos > 0 ? "behind" : "ahead of")
                        + " the clock, and has moved to the present: did the producer pause or rush, or was the host's clock set?");
    }
}
