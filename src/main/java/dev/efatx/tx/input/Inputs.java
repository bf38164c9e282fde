package dev.efatx.tx.input;

import dev.efatx.api.EfatxException;
import dev.efatx.config.SourceSpec;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.events.Fault;
import dev.efatx.loop.Agent;
import dev.efatx.loop.Host;
import dev.efatx.loop.WallClock;
import dev.efatx.media.Timeline;
import dev.efatx.tx.queue.SendQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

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

    private final String resource;
    private final Runnable wake;
    private final Consumer<Fault> faults;
    private final List<Producer> producers = new ArrayList<>();

    public Inputs(String name, SendQueue queue, Host host, Runnable wake, Consumer<Fault> faults) {
        this.queue = queue;
        this.host = host;
        this.wake = wake;
        this.faults = faults;
        resource = "endpoints/" + name;
        admission = new Admission(name, queue.spec());
        timeline = new Timeline(queue.spec().streams());
        clock = new WallClock(host);
    }

    public Admission admission() {
        return admission;
    }

    /** Starts the endpoint's own source, if it has one. */
    public void startSource(FileRoots roots) {
        SourceSpec source = queue.spec().source();
        if (source != null && source.file() != null) {
            FileSource.start(this, source, source.file(), roots);
        } else if (source != null) {
            source.streamsFed(queue.spec().streams()).forEach(stream -> add(new PatternSource(this, source, stream)));
        }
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
        return work;
    }

    public long restUntil(long now) {
        long until = Agent.NEVER;
        for (int i = 0; i < producers.size(); i++) {
            until = Math.min(until, producers.get(i).restUntil(now));
        }
        return until;
    }

    /** The service is shutting down: each producer stops at its next payload boundary. */
    public void drain() {
        admission.refuseAll(Admission.draining());
        producers.forEach(Producer::drain);
    }

    /** Gives up all that is not yet accepted. */
    public void abort(EfatxException why) {
        List.copyOf(producers).forEach(producer -> producer.abort(why));
        producers.removeIf(Producer::leaves);
    }

    /** One that comes at the wrong time is told why. */
    void add(Producer producer) {
        EfatxException refusal = producers.size() < MAX_PRODUCERS
                ? admission.refusal()
                : Problem.QUEUE_FULL.because(
                        MAX_PRODUCERS
                                + " uploads are unfinished or waiting for room, which is an endpoint's limit: try again when fewer are");
        if (refusal != null) {
            producer.abort(refusal);
        }
        if (refusal == null || !producer.leaves()) {
            producers.add(producer);
            wake();
        }
    }

    void wake() {
        wake.run();
    }

    void report(String code, String operation, String detail) {
        faults.accept(new Fault(resource, code, operation, detail));
    }
}
