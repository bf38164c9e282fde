package dev.efatx.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.config.EndpointSpec;
import dev.efatx.config.ReceiverSpec;
import dev.efatx.core.Cidr;
import dev.efatx.core.MemoryBudget;
import dev.efatx.events.Events;
import dev.efatx.events.Fault;
import dev.efatx.rx.Receivers;
import dev.efatx.tx.Endpoints;
import dev.efatx.tx.path.State;
import io.vertx.core.Future;
import io.vertx.core.eventbus.EventBus;
import io.vertx.core.json.JsonObject;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** One receiver's port and its transmitters in a {@link World}, with the real state machines at both ends. */
final class Scene {
    static final String ADDRESS = "127.0.0.1:2000";

    /** Virtual time, so it costs nothing to be generous. */
    static final Duration LIMIT = Duration.ofSeconds(30);

    final World world;
    final List<Transmitter> transmitters = new ArrayList<>();

    /** The code and story of each error that was reported. */
    final List<String> errors = new ArrayList<>();

    /** How long the sink takes for a payload. */
    long writeNanos = 20 * World.MICROS;

    long sinkStuckUntil;
    boolean diskIsFull;
    /** For payloads that come from no {@link Transmitter}. */
    boolean discardsPayloads;

    private final boolean waitDescriptors;
    final Events events = new Events(
            (EventBus) Proxy.newProxyInstance(
                    EventBus.class.getClassLoader(), new Class<?>[] {EventBus.class}, (bus, _, _) -> bus),
            "simulated");
    private final List<SimulatedHost> hosts = new ArrayList<>();
    private final List<Endpoints> others = new ArrayList<>();
    private final ReceiverSpec spec;
    private SimulatedHost receiverHost;
    private Receivers receivers;

    Scene(long seed, JsonObject receiver) {
        world = new World(seed);
        waitDescriptors = seed % 2 == 0;
        spec = ReceiverSpec.read(
                JsonObject.of("listen", ADDRESS, "provider", "tcp").mergeIn(receiver));
        events.errorHandler(error -> errors.add(error.code() + ": " + error.describe()));
        startReceiver();
    }

    SimulatedHost receiverHost() {
        return receiverHost;
    }

    void startReceiver() {
        SimulatedHost host = newHost();
        receiverHost = host;
        receivers = new Receivers(List.of(host), events, Cidr.ANYWHERE, new MemoryBudget(Long.MAX_VALUE));
        await(receivers.put(
                "r",
                spec,
                Receivers.Target.to(() -> new SimulatedOutput(
                        write -> world.at(Math.max(sinkStuckUntil, world.now() + writeNanos), write),
                        payload -> !host.isUnplugged() && write(payload)))));
    }

    Future<?> stopReceiver() {
        return receivers.delete("r");
    }

    /** The simulated world has no links. */
    static Endpoints endpoints(SimulatedHost host, Events events) {
        return new Endpoints(
                List.of(host),
                events,
                (_, suspect) -> Future.succeededFuture(new Fault.Diagnosis(suspect, suspect.toString(), null)),
                Cidr.ANYWHERE);
    }

    static EndpointSpec spec(JsonObject fields) {
        return EndpointSpec.read(JsonObject.of("remote", ADDRESS, "provider", "tcp", "queueSize", "256KiB")
                .mergeIn(fields));
    }

    /** A process of its own, for a test that drives an endpoint itself. */
    Endpoints endpoints() {
        others.add(endpoints(newHost(), events));
        return others.getLast();
    }

    Transmitter transmitter(JsonObject fields) {
        Transmitter transmitter = new Transmitter(transmitters.size(), newHost(), events, fields);
        transmitters.add(transmitter);
        await(transmitter.put());
        return transmitter;
    }

    Transmitter connected(JsonObject fields) {
        Transmitter transmitter = transmitter(fields);
        await("a connection", () -> transmitter.handle().state() == State.CONNECTED, LIMIT);
        return transmitter;
    }

    List<Transmitter> running() {
        return transmitters.stream().filter(Transmitter::isRunning).toList();
    }

    <T> T await(Future<T> future) {
        await("an answer", future::isComplete, LIMIT);
        assertThat(future.cause()).isNull();
        return future.result();
    }

    void await(String what, BooleanSupplier condition, Duration limit) {
        assertThat(world.runUntil(condition, limit))
                .as(() -> what + " within " + limit + "; the last errors: "
                        + errors.subList(Math.max(0, errors.size() - 5), errors.size()))
                .isTrue();
    }

    void awaitOutcomes(Duration limit) {
        await("every outcome", () -> transmitters.stream().allMatch(transmitter -> transmitter.open() == 0), limit);
    }

    JsonObject stats(Transmitter transmitter) {
        return await(transmitter.handle().view()).getJsonObject("stats");
    }

    JsonObject receiverView() {
        return await(receivers.get("r").view());
    }

    /** Checks the books, closes everything, and checks that nothing is left. */
    void finish() {
        awaitOutcomes(LIMIT);
        transmitters.forEach(transmitter -> transmitter.check(stats(transmitter)));
        transmitters.stream()
                .filter(transmitter -> !transmitter.host.isUnplugged())
                .forEach(transmitter -> await(transmitter.delete()));
        others.forEach(endpoints ->
                endpoints.all().forEach(handle -> await(endpoints.delete(handle.name(), "the simulation is over"))));
        await(stopReceiver());
        await(
                "the end of every channel, port and agent",
                () -> world.channels.isEmpty()
                        && world.ports.isEmpty()
                        && hosts.stream().allMatch(host -> host.agents() == 0),
                LIMIT);
        // Buffers are freed by workers.
        world.run(Duration.ofMillis(10));
        assertThat(errors).noneMatch(error -> error.startsWith("internal"));
    }

    private boolean write(byte[] payload) {
        if (!diskIsFull && !discardsPayloads) {
            transmitters.get(ByteBuffer.wrap(payload).getInt()).written(payload);
        }
        return !diskIsFull;
    }

    SimulatedHost newHost() {
        hosts.add(new SimulatedHost(world, waitDescriptors));
        return hosts.getLast();
    }
}
