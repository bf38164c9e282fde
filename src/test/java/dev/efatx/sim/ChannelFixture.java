package dev.efatx.sim;

import dev.efatx.config.EndpointSpec;
import dev.efatx.config.ReceiverSpec;
import dev.efatx.core.Cidr;
import dev.efatx.core.FileRoots;
import dev.efatx.core.MemoryBudget;
import dev.efatx.rx.Receivers;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.Endpoints;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** One endpoint and a receiver for each of its destinations, in a {@link Scene}. */
abstract class ChannelFixture {
    static final int QUEUE = 16 * 1024;
    static final int FRAME = 1024;
    static final JsonObject STREAMS = new JsonObject(
            "{'1':{'video':{'width':32,'height':16,'depth':8,'rate':'59.94'}},'2':{'audio':{'order':'M'}},'3':{'ancillary':{}}}"
                    .replace('\'', '"'));

    /** A receiver's process, which may be killed and started again. */
    final class Remote {
        final String name;
        final String address;
        final Map<Integer, Long> writtenAt = new HashMap<>();
        final Map<Integer, Buffer> written = new HashMap<>();
        SimulatedHost host;
        Receivers receivers;

        Remote(int index) {
            name = "d" + index;
            address = "127.0.0.1:" + (2001 + index);
            start();
        }

        void start() {
            SimulatedHost own = scene.newHost();
            host = own;
            receivers = new Receivers(List.of(own), scene.events, Cidr.ANYWHERE, new MemoryBudget(Long.MAX_VALUE));
            scene.await(receivers.put(
                    "r",
                    ReceiverSpec.read(JsonObject.of(
                            "listen", address, "provider", "tcp", "bufferSize", 2 * queue, "peerTimeout", "400ms")),
                    Receivers.Target.to(() -> new SimulatedOutput(
                            write -> scene.world.at(scene.world.now() + 20 * World.MICROS, write), payload -> {
                                if (!own.isUnplugged()) {
                                    written.put(ByteBuffer.wrap(payload).getInt(), Buffer.buffer(payload));
                                    writtenAt.putIfAbsent(
                                            ByteBuffer.wrap(payload).getInt(), scene.world.now());
                                }
                                return !own.isUnplugged();
                            }))));
        }

        void kill() {
            host.unplug();
            receivers.delete("r");
        }

        JsonObject stream(int id) {
            return scene.await(receivers.get("r").view())
                    .getJsonObject("streams")
                    .getJsonObject("" + id);
        }
    }

    int queue = QUEUE;
    Scene scene;
    List<Remote> remotes;
    Endpoints endpoints;
    EndpointHandle endpoint;

    void disturb(SplittableRandom random) {
        Remote victim = remotes.get(random.nextInt(remotes.size()));
        Set<String> present = endpoint.spec().destinations().keySet();
        switch (random.nextInt(12)) {
            case 0 -> {
                victim.kill();
                scene.world.run(Duration.ofMillis(random.nextInt(300)));
                victim.start();
            }
            case 1 -> victim.host.freeze(random.nextLong(800 * World.MILLIS));
            case 2, 3, 4 ->
                patch(JsonObject.of(
                        "destinations",
                        JsonObject.of(
                                victim.name,
                                present.contains(victim.name) && present.size() > 1
                                        ? null
                                        : JsonObject.of("remote", victim.address))));
            case 5 ->
                patch(JsonObject.of(
                        "destinations",
                        JsonObject.of(
                                victim.name,
                                JsonObject.of("remote", victim.address, "packetSize", 1500 + random.nextInt(2000)))));
            case 6, 7 -> patch(JsonObject.of("require", random.nextBoolean() ? "all" : "any"));
            case 8 -> {
                boolean live = random.nextBoolean();
                patch(JsonObject.of(
                        "live",
                        live,
                        "fallback",
                        live
                                        && random.nextBoolean()
                                        && !endpoint.spec().streams().isEmpty()
                                ? JsonObject.of("after", "20ms")
                                : null));
            }
            case 9 ->
                patch(JsonObject.of(
                        "batch",
                        JsonObject.of("packets", 1 + random.nextInt(16), "linger", random.nextInt(20) + "ms")));
            case 10 -> patch(JsonObject.of("checksum", random.nextBoolean()));
            default -> endpoint.reset();
        }
    }

    void open(long seed, int count, JsonObject fields) {
        scene = new Scene(seed, new JsonObject());
        remotes = IntStream.range(0, count).mapToObj(Remote::new).toList();
        JsonObject destinations = new JsonObject();
        remotes.forEach(remote -> destinations.put(remote.name, JsonObject.of("remote", remote.address)));
        endpoints = scene.endpoints();
        endpoint = scene.await(endpoints.put(
                "e",
                EndpointSpec.read(JsonObject.of(
                                "destinations",
                                destinations,
                                "provider",
                                "tcp",
                                "queueSize",
                                queue,
                                "peerTimeout",
                                "400ms",
                                "streams",
                                STREAMS)
                        .mergeIn(fields)),
                FileRoots.ANYWHERE,
                true));
        scene.world.run(Duration.ofMillis(90));
    }

    void patch(JsonObject patch) {
        scene.await(endpoints.change("e", endpoint.spec().patched(patch), FileRoots.ANYWHERE));
    }

    long accepted() {
        return view().getJsonObject("stats").getLong("accepted");
    }

    long filled() {
        return view().getJsonObject("stats").getLong("filled");
    }

    JsonObject view() {
        return scene.await(endpoint.view());
    }

    static Buffer payload(int number, int size) {
        return Buffer.buffer(new byte[size]).setInt(0, number);
    }

    void close() {
        remotes.forEach(remote -> scene.await(remote.receivers.delete("r")));
        scene.finish();
    }
}
