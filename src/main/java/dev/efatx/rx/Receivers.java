package dev.efatx.rx;

import dev.efatx.config.PayloadFormat;
import dev.efatx.config.ReceiverSpec;
import dev.efatx.core.Cidr;
import dev.efatx.core.MemoryBudget;
import dev.efatx.core.Named;
import dev.efatx.core.Problem;
import dev.efatx.events.Events;
import dev.efatx.fabric.Offer;
import dev.efatx.loop.Host;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.rx.output.Output;
import dev.efatx.rx.session.Offers;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The receivers by name, spread over the receive verticles. Changes to it must not overlap. */
public final class Receivers extends Named<ReceiverHandle> {
    /**
     * Where a receiver's payloads go.
     *
     * @param opener null to discard them
     * @param count how many it takes before it is done
     */
    public record Target(Output.@Nullable Opener opener, long count) {
        public static Target to(Output.@Nullable Opener opener) {
            return new Target(opener, Long.MAX_VALUE);
        }
    }

    private static final int OLD_FILE_SECONDS = 2;

    private final List<? extends Host> hosts;
    private final Events events;
    private final List<Cidr> allowedSenders;
    private final MemoryBudget budget;
    private final Map<String, Target> outputs = new ConcurrentHashMap<>();
    private volatile Promise<Void> admitting = Promise.promise();
    private final AtomicInteger opened = new AtomicInteger();

    public Receivers(List<? extends Host> hosts, Events events, List<Cidr> allowedSenders, MemoryBudget budget) {
        super("receiver");
        this.hosts = hosts;
        this.events = events;
        this.allowedSenders = allowedSenders;
        this.budget = budget;
        admit();
    }

    /** Receivers that open from now on answer no transmitter until {@link #admit}, so that a relay of theirs misses nothing. */
    public void hold() {
        admitting = admitting.future().isComplete() ? Promise.promise() : admitting;
    }

    public void admit() {
        admitting.tryComplete();
    }

    /** What one transmitter pins at a receiver, in packets of the usual size. */
    public static long transmitterBytes(Offer offer) {
        return Offers.transmitterBytes(offer);
    }

    /** Refuses a spec that cannot work on this host, and gives what one transmitter will pin. */
    public Future<Long> check(ReceiverSpec spec) {
        return LoopVerticle.blocking(
                () -> Offers.find(spec, hosts.getFirst().fabric()).transmitterBytes());
    }

    /** Creates or replaces a receiver. If that fails, the old one is still there, or there again if its output can be. */
    public Future<ReceiverHandle> put(String name, ReceiverSpec spec, Target output) {
        ReceiverHandle old = byName.get(name);
        Target oldOutput = outputs.get(name);
        if (old == null || oldOutput == null) {
            return open(name, spec, output);
        }
        // Both may be open for a moment, unless they would share a port or a file.
        if (old.address().port() != spec.listen().port()
                && (spec.file() == null || !spec.file().equals(old.spec().file()))) {
            return open(name, spec, output).compose(handle -> old.close().map(handle));
        }
        return check(output)
                .compose(_ -> delete(name))
                .compose(_ -> open(name, spec, output)
                        .recover(failure -> oldOutput.opener() != null
                                        && !oldOutput.opener().reopens()
                                ? Future.failedFuture(failure)
                                : open(name, old.spec(), old.address().port(), oldOutput)
                                        .transform(_ -> Future.failedFuture(failure))));
    }

    /**
     * Changes a receiver on air, or refuses and changes nothing.
     *
     * @param opener for the spec's file, which is used only if that has changed
     */
    public Future<ReceiverHandle> change(String name, ReceiverSpec spec, Output.@Nullable Opener opener) {
        ReceiverHandle handle = get(name);
        ReceiverSpec old = handle.spec();
        Output.Opener own = Objects.requireNonNull(outputs.get(name)).opener();
        boolean newFile = !Objects.equals(spec.file(), old.file());
        if (!spec.listen().equals(old.listen()) || spec.bufferSize() != old.bufferSize()) {
            throw Problem.needsReplace(spec.listen().equals(old.listen()) ? "bufferSize" : "listen", "");
        }
        if (own != null && newFile && !own.reopens()) {
            throw Problem.needsReplace("file", " for a receiver that a program reads");
        }
        if (own != null && !newFile && spec.format() != old.format()) {
            throw Problem.needsReplace("format", " without a new file");
        }
        boolean oneStream = own != null && spec.format() != PayloadFormat.CDI && spec.format() != PayloadFormat.RECORDS;
        if (oneStream && !newFile && !Objects.equals(spec.stream(), old.stream())) {
            throw Problem.needsReplace("stream", " without a new file, in format " + spec.format());
        }
        Host host = handle.receiver.host();
        return LoopVerticle.ask(host, () -> {
                    if (newFile && opener != null) {
                        handle.receiver.outputs().check(spec.format(), spec.stream());
                    }
                    return host.offload(() -> Offers.find(spec, host.fabric()));
                })
                .compose(offers -> LoopVerticle.blocking(
                                () -> Optional.ofNullable(newFile && opener != null ? opener.open() : null))
                        .compose(output -> LoopVerticle.ask(host, () -> {
                            handle.receiver.change(offers);
                            outputs.compute(name, (_, was) -> newFile ? Target.to(opener) : was);
                            // Whoever has the answer finds the old file whole, unless it is stuck.
                            return newFile
                                    ? handle.receiver
                                            .outputs()
                                            .replace(output.orElse(null))
                                            .timeout(OLD_FILE_SECONDS, TimeUnit.SECONDS)
                                            .otherwiseEmpty()
                                    : Future.<Void>succeededFuture();
                        })))
                .map(handle);
    }

    /** Says goodbye to its transmitters, and completes when its port is free. */
    public Future<Void> delete(String name) {
        ReceiverHandle handle = get(name);
        byName.remove(name);
        outputs.remove(name);
        return handle.close();
    }

    /** Finds what can be found before the port has to be given up. */
    private Future<?> check(Target output) {
        return LoopVerticle.blocking(() -> {
            if (output.opener() != null) {
                output.opener().check();
            }
            return true;
        });
    }

    private Future<ReceiverHandle> open(String name, ReceiverSpec spec, Target output) {
        return open(name, spec, spec.listen().port(), output);
    }

    /** One that asked for any port is put back on the port that it had. */
    private Future<ReceiverHandle> open(String name, ReceiverSpec spec, int port, Target output) {
        Host host = hosts.get(Math.floorMod(opened.getAndIncrement(), hosts.size()));
        return LoopVerticle.ask(
                        host,
                        () -> Receiver.open(
                                host,
                                name,
                                spec,
                                port,
                                output.opener(),
                                output.count(),
                                allowedSenders,
                                budget,
                                events::report,
                                admitting.future()))
                .map(receiver -> {
                    ReceiverHandle handle = new ReceiverHandle(name, receiver);
                    byName.put(name, handle);
                    outputs.put(name, output);
                    return handle;
                });
    }
}
