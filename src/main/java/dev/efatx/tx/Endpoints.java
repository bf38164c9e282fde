package dev.efatx.tx;

import dev.efatx.api.EfatxException;
import dev.efatx.config.DestinationSpec;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.Transport;
import dev.efatx.core.Address;
import dev.efatx.core.Cidr;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Named;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.events.Events;
import dev.efatx.fabric.Offer;
import dev.efatx.fabric.Provider;
import dev.efatx.loop.Host;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.tx.input.FileSource;
import dev.efatx.tx.path.Destination;
import io.vertx.core.Future;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The endpoints by name, spread over the transmit verticles. Changes to it must not overlap. */
public final class Endpoints extends Named<EndpointHandle> {
    private final List<? extends Host> hosts;
    private final Events events;
    private final Witness witness;
    private final List<Cidr> allowedRemotes;

    public Endpoints(List<? extends Host> hosts, Events events, Witness witness, List<Cidr> allowedRemotes) {
        this.witness = witness;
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
                    .mapToLong(to -> check(isAnywhere(to) ? to.on(null) : to, spec.queueSize()))
                    .sum();
            FileSource.check(spec, roots);
            return pinned;
        });
    }

    /** Changes an endpoint on air, to a spec that has passed {@link #check}. */
    public Future<EndpointHandle> change(String name, EndpointSpec spec, FileRoots roots) {
        EndpointHandle handle = get(name);
        return plan(name, spec, roots)
                .compose(plan -> handle.ask(() -> {
                    handle.endpoint.change(plan);
                    return Future.succeededFuture(handle);
                }));
    }

    /** Whether a destination's address is that of a control port on this host. Blocks. */
    public boolean reaches(DestinationSpec destination, Address local) {
        try {
            if (destination.remote().port() != local.port()) {
                return false;
            }
            Host.Route route = hosts.getFirst().route(destination.remote().host());
            boolean here =
                    route.local().equals(route.remote()) || route.remote().isLoopbackAddress();
            return route.remote().getHostAddress().equals(local.host())
                    || (here
                            && (local.host().equals("0.0.0.0") || route.remote().isAnyLocalAddress()));
        } catch (EfatxException unresolved) {
            return false;
        }
    }

    /** Creates or replaces an endpoint from a spec that has passed {@link #check}. A replacement keeps the stats. */
    public Future<EndpointHandle> put(String name, EndpointSpec spec, FileRoots roots, boolean started) {
        EndpointHandle old = byName.get(name);
        Host host = old != null ? old.endpoint.host() : leastLoaded();
        return plan(name, spec, roots)
                .compose(plan -> LoopVerticle.ask(host, () -> {
                    Endpoint endpoint = new Endpoint(
                            name,
                            plan,
                            new Endpoint.Setting(host, events, witness, allowedRemotes),
                            old == null ? null : old.endpoint);
                    if (started) {
                        endpoint.start();
                    }
                    EndpointHandle handle = new EndpointHandle(name, endpoint);
                    byName.put(name, handle);
                    return Future.succeededFuture(handle);
                }));
    }

    /** Closes an endpoint without waiting for the fabric, which may never let go. */
    public Future<Void> delete(String name, String why) {
        EndpointHandle handle = get(name);
        byName.remove(name);
        return handle.ask(() -> {
            handle.endpoint.close(why, null);
            return Future.succeededFuture();
        });
    }

    /** Takes no new payloads, and completes when all have their outcomes or the time is up. */
    public Future<?> drain(Duration limit) {
        return Future.join(all().stream()
                .map(handle -> handle.ask(() -> handle.endpoint.drain(limit).mapEmpty()))
                .toList());
    }

    private static boolean isAnywhere(DestinationSpec spec) {
        return Transport.ANY_DEVICE.equals(spec.transport().device());
    }

    private Future<Endpoint.Plan> plan(String name, EndpointSpec spec, FileRoots roots) {
        Map<String, DestinationSpec> destinations = spec.resolvedDestinations();
        if (destinations.values().stream().noneMatch(Endpoints::isAnywhere)) {
            return Future.succeededFuture(new Endpoint.Plan(spec, destinations, roots));
        }
        Host host = hosts.getFirst();
        return LoopVerticle.ask(host, () -> host.offload(() -> new Endpoint.Plan(spec, spread(name, spec), roots)));
    }

    /** Gives each destination with {@code device: any} the adapter that carries the fewest, unless it has one already. Blocks. */
    private Map<String, DestinationSpec> spread(String name, EndpointSpec spec) {
        Map<String, DestinationSpec> destinations = spec.resolvedDestinations();
        EndpointHandle old = byName.get(name);
        if (old != null) {
            Map<String, DestinationSpec> asked = old.spec().resolvedDestinations();
            destinations.replaceAll((label, to) -> to.equals(asked.get(label))
                    ? old.endpoint.plan().destinations().getOrDefault(label, to)
                    : to);
        }
        for (Map.Entry<String, DestinationSpec> entry : destinations.entrySet()) {
            if (isAnywhere(entry.getValue())) {
                DestinationSpec first = entry.getValue().on(null);
                Provider provider = Destination.offers(
                                first, spec.queueSize(), hosts.getFirst().fabric())
                        .keySet()
                        .iterator()
                        .next();
                // On the other providers the routing table chooses.
                List<String> devices =
                        provider.isEfa() ? hosts.getFirst().fabric().devices(provider) : List.of();
                List<String> carried = java.util.stream.Stream.concat(
                                destinations.values().stream(),
                                all().stream()
                                        .filter(other -> !other.equals(old))
                                        .flatMap(other -> other.endpoint.plan().destinations().values().stream()))
                        .filter(to -> !devices.isEmpty()
                                && (to.transport().provider() == null
                                        || to.transport().provider().isEfa()))
                        .map(to -> Objects.requireNonNullElse(to.transport().device(), devices.getFirst())
                                .replaceFirst("-rdm$", ""))
                        .toList();
                entry.setValue(
                        devices.size() < 2
                                ? first
                                : first.on(Collections.min(
                                        devices,
                                        Comparator.comparingInt(device -> Collections.frequency(carried, device)))));
            }
        }
        return destinations;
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
