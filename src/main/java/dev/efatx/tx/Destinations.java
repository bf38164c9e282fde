package dev.efatx.tx;

import dev.efatx.config.DestinationSpec;
import dev.efatx.loop.Agreement;
import dev.efatx.tx.input.Admission;
import dev.efatx.tx.path.ControlSocket;
import dev.efatx.tx.path.Destination;
import dev.efatx.tx.path.Setup;
import dev.efatx.tx.path.State;
import dev.efatx.tx.queue.Cursor;
import dev.efatx.tx.queue.Failure;
import dev.efatx.tx.queue.SendQueue;
import dev.efatx.tx.queue.Stats;
import dev.efatx.tx.queue.Stream;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/** An endpoint's destinations by name, and what they add up to. */
final class Destinations {
    private final String endpoint;
    private final SendQueue queue;
    private final Endpoint.Setting setting;
    private final Destination.Observer observer;
    private final Map<String, Destination> byName = new LinkedHashMap<>();

    /** Of those that were removed, whose fabrics may still be reading the queue. */
    private final Set<Future<Void>> closing = new HashSet<>();

    Destinations(String endpoint, SendQueue queue, Endpoint.Setting setting, Destination.Observer observer) {
        this.endpoint = endpoint;
        this.queue = queue;
        this.setting = setting;
        this.observer = observer;
    }

    Collection<Destination> all() {
        return List.copyOf(byName.values());
    }

    /** Takes over the stats and the control port of its namesake among the predecessors, if there is one. */
    Destination add(String name, DestinationSpec spec, @Nullable Destinations predecessors) {
        Destination old = predecessors == null ? null : predecessors.byName.get(name);
        Cursor cursor = queue.addCursor(
                name,
                old != null ? old.setup().cursor().stats() : new Stats(),
                () -> Objects.requireNonNull(byName.get(name)).wake());
        ControlSocket socket = old != null ? old.setup().socket() : new ControlSocket(setting.host());
        Destination added = new Destination(
                new Setup(endpoint, name, spec, cursor, socket, setting.host(), setting.allowedRemotes()), observer);
        byName.put(name, added);
        return added;
    }

    /** Adds, changes and removes. The new come first, so that the payloads without an outcome always have somewhere to go. */
    void change(Map<String, DestinationSpec> specs, boolean running) {
        List<Destination> added = new ArrayList<>();
        specs.forEach((name, spec) -> {
            Destination old = byName.get(name);
            if (old != null) {
                old.change(spec);
            } else {
                added.add(add(name, spec, null));
            }
        });
        if (running) {
            added.forEach(Destination::join);
        }
        for (Destination destination : all()) {
            if (!specs.containsKey(destination.setup().name())) {
                byName.remove(destination.setup().name());
                queue.removeCursor(destination.setup().cursor());
                destination.stop(new Failure(Failure.Cause.STOPPED, "the destination was removed"));
                destination.setup().socket().close();
                Future<Void> closed = destination.close();
                closing.add(closed);
                closed.onSuccess(_ -> closing.remove(closed));
            }
        }
    }

    /** Closes the stopped destinations, but for the control ports that successors have. Completes when every fabric has let go. */
    Future<?> close(@Nullable Destinations successors) {
        byName.forEach((name, destination) -> {
            if (successors == null || !successors.byName.containsKey(name)) {
                destination.setup().socket().close();
            }
            closing.add(destination.close());
        });
        return Future.all(List.copyOf(closing));
    }

    /** Connected while {@code require} is met. */
    State state() {
        List<State> states = byName.values().stream().map(Destination::state).toList();
        long connected = states.stream().filter(State.CONNECTED::equals).count();
        return connected >= (queue.spec().requiresAny() ? 1 : states.size())
                ? State.CONNECTED
                : states.contains(State.ERROR)
                        ? State.ERROR
                        : states.contains(State.CONNECTING) ? State.CONNECTING : State.STOPPED;
    }

    /** One that its peer holds up, or else the first. */
    Destination slowest(long now) {
        for (Destination destination : byName.values()) {
            if (destination.isHeldUp(now)) {
                return destination;
            }
        }
        return byName.values().iterator().next();
    }

    boolean pinNothing() {
        for (Destination destination : byName.values()) {
            if (!destination.pinsNothing()) {
                return false;
            }
        }
        return closing.isEmpty();
    }

    /** A payload is refused if it is too large for a peer that must have it. */
    Map<Integer, Admission.PeerLimit> peerLimits() {
        Map<Integer, Admission.PeerLimit> limits = new HashMap<>();
        Comparator<Admission.PeerLimit> bySize = Comparator.comparingLong(Admission.PeerLimit::bytes);
        for (Destination destination : byName.values()) {
            Agreement agreement = destination.agreement();
            for (Stream stream : queue.memory().streams()) {
                limits.merge(
                        stream.id,
                        new Admission.PeerLimit(
                                destination.largestPayload(stream), agreement != null && agreement.efatx()),
                        BinaryOperator.minBy(queue.spec().requiresAny() ? bySize.reversed() : bySize));
            }
        }
        return limits;
    }

    /** The first connected one's provider, link and peer, and each one's own figures. */
    JsonObject toJson() {
        JsonObject each = new JsonObject();
        byName.forEach((name, destination) -> each.put(name, destination.toJson()));
        return byName.values().stream()
                .min(Comparator.comparing(destination -> destination.state() != State.CONNECTED))
                .orElseThrow()
                .connectionJson()
                .put("destinations", each);
    }
}
