package dev.efatx.tx;

import dev.efatx.config.EndpointSpec;
import dev.efatx.config.SourceSpec;
import dev.efatx.core.Cidr;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Named;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.events.Events;
import dev.efatx.fabric.Offer;
import dev.efatx.loop.Host;
import dev.efatx.loop.LoopVerticle;
import io.vertx.core.Future;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;

/** The endpoints by name, spread over the transmit verticles. Changes to it must not overlap. */
public final class Endpoints extends Named<EndpointHandle> {
    private final List<? extends Host> hosts;
    private final Events events;
    private final List<Cidr> allowedRemotes;

    public Endpoints(List<? extends Host> hosts, Events events, List<Cidr> allowedRemotes) {
        super("endpoint");
        this.hosts = hosts;
        this.events = events;
        this.allowedRemotes = allowedRemotes;
    }

    /** What a connection pins beside its queue, in packets of the usual size. */
    public static long connectionBytes(Offer offer) {
        return Window.pinnedBytes(offer, null);
    }

    /** Refuses a spec that cannot work on this host, without changing anything. Gives what its connection will pin. */
    public Future<Long> check(EndpointSpec spec, FileRoots roots) {
        return LoopVerticle.blocking(() -> {
            Offer best = Connection.offers(spec, hosts.getFirst())
                    .values()
                    .iterator()
                    .next();
            if (spec.transport().provider() != null
                    && spec.packetSize() != null
                    && spec.packetSize() > best.maxPacketSize()) {
                throw Problem.INVALID.because(
                        "packetSize must be at most " + best.maxPacketSize() + " on provider " + best.provider());
            }
            // A name is checked each time it is resolved, and need not resolve yet.
            if (spec.remote().host().matches("[\\d.]+")) {
                checkAllowed(allowedRemotes, literal(spec.remote().host()));
            }
            SourceSpec source = spec.source();
            if (source != null && source.file() != null) {
                FileSource.check(
                        source.file(),
                        roots,
                        EndpointHandle.wholeUnit(
                                spec, source.streamsFed(spec.streams()).getFirst()));
            }
            return Window.pinnedBytes(best, spec.packetSize());
        });
    }

    /** Creates or replaces an endpoint from a spec that has passed {@link #check}. A replacement keeps the books. */
    public Future<EndpointHandle> put(String name, EndpointSpec spec, FileRoots roots, boolean started) {
        EndpointHandle old = byName.get(name);
        Host host = old != null ? old.host() : leastLoaded();
        return LoopVerticle.ask(host, () -> {
            Ledger ledger = old != null ? old.endpoint().station().ledger() : new Ledger(host);
            ControlSocket socket = old != null ? old.endpoint().connector().socket() : new ControlSocket(host);
            EndpointHandle handle = new EndpointHandle(name, spec, host, ledger, socket, events, allowedRemotes, roots);
            if (old != null) {
                old.retire();
            }
            if (started) {
                handle.endpoint().start();
            }
            byName.put(name, handle);
            return Future.succeededFuture(handle);
        });
    }

    /** Closes an endpoint without waiting for the fabric, which may never let go. */
    public Future<Void> delete(String name, String why) {
        EndpointHandle handle = get(name);
        byName.remove(name);
        return LoopVerticle.ask(handle.host(), () -> {
            handle.endpoint().close(why);
            handle.endpoint().connector().socket().close();
            return Future.succeededFuture();
        });
    }

    /** Takes no new payloads, and completes when all have their outcomes or the time is up. */
    public Future<?> drain(Duration limit) {
        return Future.join(all().stream().map(handle -> handle.drain(limit)).toList());
    }

    static void checkAllowed(List<Cidr> allowedRemotes, InetAddress remote) {
        if (!Cidr.allow(allowedRemotes, remote)) {
            throw Problem.FORBIDDEN.because(
                    "endpoints may not send to " + remote.getHostAddress() + ": it is not in allowedRemotes");
        }
    }

    private static InetAddress literal(String host) {
        try {
            return InetAddress.ofLiteral(host);
        } catch (IllegalArgumentException e) {
            throw Problem.INVALID.because("remote " + Values.quote(host) + " is not an IPv4 address");
        }
    }

    private Host leastLoaded() {
        return hosts.stream()
                .min(Comparator.comparingLong(host -> byName.values().stream()
                        .filter(handle -> handle.host().equals(host))
                        .count()))
                .orElseThrow();
    }
}
