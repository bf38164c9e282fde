package dev.efatx.node;

import dev.efatx.config.EndpointSpec;
import dev.efatx.config.SourceSpec;
import dev.efatx.core.Address;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.rx.ReceiverHandle;
import dev.efatx.rx.Receivers;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.Endpoints;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps each endpoint whose source is a receiver joined to it, by their names, as either is changed or replaced. Calls must not overlap. */
final class Relays {
    private record Joint(
            ReceiverHandle from,
            EndpointHandle to,
            @Nullable SourceSpec source,
            boolean live) {}

    private final Endpoints endpoints;
    private final Receivers receivers;
    private final Map<Joint, Relay> joined = new HashMap<>();

    Relays(Endpoints endpoints, Receivers receivers) {
        this.endpoints = endpoints;
        this.receivers = receivers;
    }

    /** Brings the relays into line with the endpoints and receivers that there are. */
    Future<?> follow() {
        Set<Joint> wanted = new HashSet<>();
        for (EndpointHandle endpoint : endpoints.all()) {
            String relayed = endpoint.spec().relayed();
            ReceiverHandle from = relayed == null ? null : receivers.find(relayed);
            if (from != null) {
                wanted.add(new Joint(
                        from,
                        endpoint,
                        endpoint.spec().source(),
                        endpoint.spec().live()));
            }
        }
        List<Future<Void>> changes = new ArrayList<>();
        Map<Joint, Relay> old = new HashMap<>(joined);
        joined.keySet().retainAll(wanted);
        old.keySet().removeAll(wanted);
        wanted.removeAll(joined.keySet());
        for (Joint joint : wanted) {
            Relay relay = new Relay(joint.to);
            joined.put(joint, relay);
            Relay predecessor = old.keySet().stream()
                    .filter(was -> was.from.equals(joint.from) && was.to.name().equals(joint.to.name()))
                    .findFirst()
                    .map(old::remove)
                    .orElse(null);
            changes.add(predecessor == null ? joint.from.attach(relay) : joint.from.succeed(predecessor, relay));
        }
        old.forEach((joint, relay) -> joint.from.retire(relay));
        return Future.join(changes).otherwiseEmpty();
    }

    /** Refuses endpoints and receivers' addresses by which payloads would come back to where they were. */
    Future<?> checkLoops(Map<String, EndpointSpec> specs, Map<String, Address> listens) {
        List<Map.Entry<String, EndpointSpec>> relays = specs.entrySet().stream()
                .filter(entry ->
                        listens.containsKey(Objects.toString(entry.getValue().relayed(), "")))
                .toList();
        return relays.isEmpty()
                ? Future.succeededFuture()
                : LoopVerticle.blocking(() -> {
                    Map<String, Set<String>> feeds = new HashMap<>();
                    for (Map.Entry<String, EndpointSpec> relay : relays) {
                        Set<String> fed = feeds.computeIfAbsent(relay.getValue().relayed(), _ -> new HashSet<>());
                        relay.getValue()
                                .resolvedDestinations()
                                .values()
                                .forEach(to -> listens.forEach((name, address) -> {
                                    if (endpoints.reaches(to, address)) {
                                        fed.add(name);
                                    }
                                }));
                    }
                    feeds.forEach((receiver, fed) -> {
                        Set<String> reached = new HashSet<>(fed);
                        boolean grows = true;
                        while (grows) {
                            grows = reached.addAll(reached.stream()
                                    .flatMap(next -> feeds.getOrDefault(next, Set.of()).stream())
                                    .toList());
                        }
                        if (reached.contains(receiver)) {
                            throw Problem.INVALID.because(
                                    "source.receiver would feed itself: what receiver " + Values.quote(receiver)
                                            + " gets would be relayed back to it, at " + listens.get(receiver));
                        }
                    });
                    return true;
                });
    }
}
