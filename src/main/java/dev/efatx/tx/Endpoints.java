package dev.efatx.tx;

import dev.efatx.config.DestinationSpec;
import dev.efatx.config.EndpointSpec;
import dev.efatx.core.Cidr;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Named;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.events.Events;
import dev.efatx.fabric.Offer;
import dev.efatx.loop.Host;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.tx.input.FileSource;
import dev.efatx.tx.path.Destination;
import io.vertx.core.Future;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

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
        return Destination.pinnedBytes(offer, null);
    }

    /** Refuses a spec that cannot work on this host, without changing anything. Gives what its connections will pin. */
    public Future<Long> check(EndpointSpec spec, FileRoots roots) {
        return LoopVerticle.blocking(() -> {
            long pinned = spec.resolvedDestinations().values().stream()
                    .mapToLong(to -> check(to, spec.queueSize()))
                    .sum();
            FileSource.check(spec, roots);
            return pinned;
        });
    }

    /** Creates or replaces an endpoint from a spec that has passed {@link #check}. A replacement keeps the stats. */
    public Future<EndpointHandle> put(String name, EndpointSpec spec, FileRoots roots, boolean started) {
        EndpointHandle old = byName.get(name);
        Host host = old != null ? old.endpoint.host() : leastLoaded();
        return LoopVerticle.ask(host, () -> {
            Endpoint endpoint = new Endpoint(
                    name,
                    spec,
                    new Endpoint.Setting(host, events, allowedRemotes, roots),
                    old == null ? null : old.endpoint);
            if (started) {
                endpoint.start();
            }
            EndpointHandle handle = new EndpointHandle(name, endpoint);
            byName.put(name, handle);
            return Future.succeededFuture(handle);
        });
    }

    /** Closes an endpoint without waiting for the fabric, which may never let go. */
    public Future<Void> delete(String name, String why) {
        EndpointHandle handle = get(name);
        byName.remove(name);
        return handle.ask(() -> {
            handle.endpoint.close(why, Set.of());
            return Future.succeededFuture();
        });
    }

    /** Takes no new payloads, and completes when all have their outcomes or the time is up. */
    public Future<?> drain(Duration limit) {
        return Future.join(all().stream()
                .map(handle -> handle.ask(() -> handle.endpoint.drain(limit).mapEmpty()))
                .toList());
    }

    private long check(DestinationSpec spec, int queueSize) {
        Offer best = Destination.offers(spec, queueSize, hosts.getFirst().fabric())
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
            Cidr.checkRemote(allowedRemotes, literal(spec.remote().host()));
        }
        return Destination.pinnedBytes(best, spec.packetSize());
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
                        .filter(handle -> handle.endpoint.host().equals(host))
                        .count()))
                .orElseThrow();
    }
}
