package dev.efatx.tx;

import dev.efatx.config.EndpointSpec;
import dev.efatx.config.Format;
import dev.efatx.config.SourceSpec;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.Cidr;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.events.EventType;
import dev.efatx.events.Events;
import dev.efatx.events.Fault;
import dev.efatx.loop.Host;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.memory.Region;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An endpoint as other threads see it. What can be refused without asking the endpoint's thread is refused at once, by
 * an exception, so that a caller can validate a request before it reads the body.
 */
public final class EndpointHandle {
    private static final Logger LOG = LoggerFactory.getLogger(EndpointHandle.class);

    /** What other threads may know. The sizes are by stream, and known only while connected. */
    private record Snapshot(State state, boolean efatxPeer, Map<Integer, Long> largestPayload) {}

    private final String name;
    private final EndpointSpec spec;
    private final Host host;
    private final Events events;
    private final FileRoots roots;
    private final Endpoint endpoint;
    private final Map<Integer, Object> writers = new ConcurrentHashMap<>();
    private final AtomicLong spooled = new AtomicLong();
    private volatile Snapshot snapshot = new Snapshot(State.STOPPED, false, Map.of());
    private volatile boolean draining;
    private boolean sourceStarted;
    private boolean replaced;

    /** Must be called on the host's loop. */
    EndpointHandle(
            String name,
            EndpointSpec spec,
            Host host,
            Ledger ledger,
            ControlSocket socket,
            Events events,
            List<Cidr> allowedRemotes,
            FileRoots roots) {
        this.name = name;
        this.spec = spec;
        this.host = host;
        this.events = events;
        this.roots = roots;
        endpoint = new Endpoint(name, spec, host, ledger, socket, allowedRemotes, new Endpoint.Observer() {
            @Override
            public void stateChanged(Endpoint changed) {
                publishState(changed);
            }

            @Override
            public void fault(Fault fault) {
                events.report(fault);
            }
        });
        SourceSpec source = spec.source();
        if (source != null && source.count() == null && (source.pattern() != null || source.loop())) {
            source.streamsFed(spec.streams()).forEach(stream -> claim(stream, source));
        }
    }

    public String name() {
        return name;
    }

    public EndpointSpec spec() {
        return spec;
    }

    public State state() {
        return snapshot.state();
    }

    /** Its spec, state and figures. */
    public Future<JsonObject> view() {
        return command(() -> {});
    }

    public Future<JsonObject> start() {
        return command(endpoint::start);
    }

    public Future<JsonObject> stop() {
        return command(() -> endpoint.stop("the endpoint was stopped"));
    }

    public Future<JsonObject> reset() {
        return command(endpoint::reset);
    }

    public Future<JsonObject> flush() {
        return command(endpoint::flush);
    }

    /** Its view as soon as it is in the state, or when the time is up. */
    public Future<JsonObject> await(State state, Duration limit) {
        return LoopVerticle.ask(
                host,
                () -> endpoint.await(() -> endpoint.state() == state, limit).map(_ -> endpoint.toJson()));
    }

    /** A payload's outcome; empty if it is still pending when the time is up. */
    public Future<Optional<Result>> outcome(String id, Duration limit) {
        return LoopVerticle.ask(host, () -> {
            Ledger ledger = endpoint.station().ledger();
            Backlog backlog = endpoint.station().backlog();
            long number = ledger.number(id);
            return endpoint.await(() -> !backlog.holds(number), limit).map(settled -> {
                Result result = settled ? ledger.find(number) : null;
                if (settled && result == null) {
                    throw Problem.GONE.because("the outcome of payload " + id + " is no longer kept: only the last "
                            + OutcomeLog.KEPT + " are");
                }
                return Optional.ofNullable(result);
            });
        });
    }

    /** Puts a refusal into {@code lastError}, for a client that will never read its answer. */
    public void refused(Throwable why) {
        host.execute(() -> endpoint.report(
                new Fault(endpoint.station().resource(), Problem.of(why).code(), "upload", Problem.detail(why))));
    }

    /** Begins one payload of a known length. */
    public Upload payload(long length, Labels labels) {
        int stream = admissible(labels, length, null);
        return new Upload(
                endpoint,
                new BodyInlet.Plan(stream, (int) length, Cut.DEFAULT, labels, BodyInlet.Kind.SINGLE),
                () -> {});
    }

    /** Begins one payload whose length is not yet known. */
    public Spool spool(Labels labels) {
        checkOpen(spec.stream(labels.stream()), null);
        return new Spool(this, labels, spooled);
    }

    /** Begins a body that is cut into payloads. */
    public Upload stream(Cut cut, Labels labels) {
        int stream = spec.stream(labels.stream());
        Integer asked = cut.payloadSize();
        int size = spec.cutSize(stream, asked);
        if (asked == null && spec.streams().isEmpty()) {
            size = (int) Math.min(size, snapshot.largestPayload().getOrDefault(stream, Long.MAX_VALUE));
        }
        admissible(labels, size, null);
        Object writer = new Object();
        claim(stream, writer);
        return new Upload(
                endpoint, new BodyInlet.Plan(stream, size, cut, labels, BodyInlet.Kind.UPLOAD), () -> unclaim(writer));
    }

    /** A run of whole payloads. */
    public Writer writer() {
        return new Writer(this, endpoint);
    }

    /** Sends part of a region, without a copy. */
    public Ticket send(Region region, long offset, long length, Labels labels) {
        if (!Objects.equals(region.tag(), spec.tag())) {
            throw Problem.WRONG_TAG.because("region " + region.name() + " and endpoint " + name
                    + " do not have the same protection tag: give both the same `tag`");
        }
        if (offset > region.length() || length > region.length() - offset) {
            throw Problem.OUT_OF_BOUNDS.because("offset " + offset + " and length " + length
                    + " reach past the end of region " + region.name() + ", which has " + region.length() + " bytes");
        }
        int stream = admissible(labels, length, null);
        if (!region.beginSend()) {
            throw Problem.NOT_FOUND.because("region " + region.name() + " has been deleted");
        }
        return writer().submit(new Submission.Shared(region, offset, (int) length), stream, labels, false);
    }

    Host host() {
        return host;
    }

    /** Only on the endpoint's thread. */
    Endpoint endpoint() {
        return endpoint;
    }

    /** Closes it for a successor, whose state is the news. Only on the endpoint's thread. */
    void retire() {
        replaced = true;
        endpoint.close("the endpoint was replaced");
    }

    Future<?> drain(Duration limit) {
        draining = true;
        return LoopVerticle.ask(host, () -> endpoint.drain(limit).mapEmpty());
    }

    /** Checks a payload, and returns its stream's id. */
    int admissible(Labels labels, long size, @Nullable Object writer) {
        int stream = spec.stream(labels.stream());
        spec.checkSize(stream, size);
        checkOpen(stream, writer);
        Snapshot known = snapshot;
        long largest = known.largestPayload().getOrDefault(stream, Long.MAX_VALUE);
        if (size > largest) {
            throw Problem.TOO_LARGE.because(Failure.tooLargeForPeer(size, largest, known.efatxPeer()));
        }
        return stream;
    }

    void claim(int stream, Object writer) {
        StreamSpec declared = spec.streams().get(stream);
        if (declared != null && declared.isContinuous() && writers.putIfAbsent(stream, writer) != null) {
            throw busy(stream);
        }
    }

    void unclaim(Object writer) {
        writers.values().remove(writer);
    }

    void checkOpen(int stream, @Nullable Object writer) {
        if (draining) {
            throw Inlet.draining();
        }
        if (state() == State.STOPPED) {
            throw Problem.STOPPED.because("endpoint " + Values.quote(name) + " is stopped: start it first");
        }
        Object holder = writers.get(stream);
        if (holder != null && !holder.equals(writer)) {
            throw busy(stream);
        }
    }

    private RuntimeException busy(int stream) {
        return Problem.STREAM_BUSY.because(
                "stream " + stream + " of endpoint " + name + " already has a writer, and two would garble it");
    }

    private Future<JsonObject> command(Runnable command) {
        return LoopVerticle.ask(host, () -> {
            command.run();
            return Future.succeededFuture(endpoint.toJson());
        });
    }

    private void publishState(Endpoint changed) {
        Sender sender = changed.connector().sender();
        Agreement agreement = changed.connector().agreement();
        Map<Integer, Long> largest = new HashMap<>();
        if (sender != null) {
            changed.station().streams().forEach((id, stream) -> largest.put(id, sender.largestPayload(stream)));
        }
        snapshot = new Snapshot(changed.state(), agreement != null && agreement.efatx(), largest);
        if (replaced) {
            return;
        }
        JsonObject view = changed.toJson();
        if (agreement != null) {
            LOG.info(
                    "endpoint {} connected to {} ({} peer) over {}, in packets of {} bytes",
                    name,
                    spec.remote(),
                    view.getString("peer"),
                    agreement.offer().provider(),
                    agreement.packetSize());
        }
        events.publish(EventType.ENDPOINTS_STATE, view);
        feedFromFile(changed);
    }

    /** A file source starts when the endpoint first connects, and again after it has been stopped. */
    private void feedFromFile(Endpoint changed) {
        SourceSpec source = spec.source();
        sourceStarted &= changed.state() != State.STOPPED;
        if (source == null || source.file() == null || sourceStarted || changed.state() != State.CONNECTED) {
            return;
        }
        sourceStarted = true;
        int stream = source.streamsFed(spec.streams()).getFirst();
        int size = spec.sourceSize(source, stream);
        Upload upload = new Upload(
                changed,
                new BodyInlet.Plan(
                        stream,
                        size,
                        new Cut(size, source.rate(), source.pace()),
                        Labels.DEFAULT,
                        BodyInlet.Kind.SOURCE),
                () -> {});
        FileSource.start(
                source,
                source.file(),
                roots,
                upload,
                size,
                wholeUnit(spec, stream),
                detail -> host.execute(
                        () -> changed.report(new Fault(changed.station().resource(), "source", "read", detail))));
    }

    /** The least that a file for the stream must hold: a frame, a sample, or a byte. */
    static int wholeUnit(EndpointSpec spec, int stream) {
        StreamSpec declared = spec.streams().get(stream);
        return declared == null
                ? 1
                : declared.format() instanceof Format.Video video
                        ? video.frameBytes()
                        : declared.format().groupBytes();
    }
}
