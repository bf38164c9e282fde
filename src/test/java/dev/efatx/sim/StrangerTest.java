package dev.efatx.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.core.Address;
import dev.efatx.fabric.Provider;
import dev.efatx.sim.Transmitter.Sent;
import dev.efatx.tx.queue.Result;
import dev.efatx.wire.Command;
import dev.efatx.wire.DataAddress;
import dev.efatx.wire.Datagram;
import dev.efatx.wire.Extension;
import dev.efatx.wire.Message;
import dev.efatx.wire.Version;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;

/** Datagrams that pass the parser, with fields and in an order that no transmitter would use. */
class StrangerTest {
    private final Scene scene = new Scene(0, JsonObject.of("bufferSize", "32KiB"));
    private final SplittableRandom random = scene.world.random;

    @Test
    void wellFormedNonsenseAtEitherPortHarmsNoConnectionAndLeavesNothingBehind() {
        Transmitter transmitter = scene.connected(new JsonObject());
        List<Address> ports = List.copyOf(scene.world.ports.keySet());
        int mostChannels = 0;
        for (int count = 0; count < 5000; count++) {
            scene.world.datagram(
                    new Address("127.0.0.1", 1 + random.nextInt(4)),
                    any(ports),
                    nonsense().encode());
            if (count % 50 == 0) {
                transmitter.send(1000 + count, true);
            }
            scene.world.run(Duration.ofMillis(1));
            mostChannels = Math.max(mostChannels, scene.world.channels.size());
        }
        assertThat(mostChannels)
                .as("some nonsense gets as far as a data endpoint")
                .isGreaterThan(2);
        scene.await("the strangers' end", () -> scene.world.channels.size() == 2, Scene.LIMIT);
        scene.awaitOutcomes(Scene.LIMIT);
        assertThat(transmitter.sent).allMatch(Sent::isDelivered);
        assertThat(scene.stats(transmitter).getLong("resets")).isZero();
        scene.finish();
    }

    @Test
    void anAcknowledgementOfPayloadsThatWereNeverSentEndsTheConnectionAndDeliversNothing() {
        Transmitter transmitter = scene.connected(new JsonObject());
        scene.sinkStuckUntil = scene.world.now() + 1000 * World.MILLIS;
        Map<Address, BiConsumer<Address, byte[]>> honest = Map.copyOf(scene.world.ports);
        scene.world.ports.replaceAll((_, port) -> (from, bytes) ->
                port.accept(from, boastful(Datagram.decode(bytes)).encode()));

        Result result = scene.await(transmitter.send(100, true).upload().outcome());

        assertThat(result.cause()).isEqualTo("connection-lost");
        assertThat(result.detail()).contains("acknowledged payloads that were never sent");
        scene.world.ports.putAll(honest);
        scene.finish();
    }

    private static Datagram boastful(Datagram honest) {
        Extension block = honest.extension();
        return block == null || !(block.message() instanceof Message.Status status)
                ? honest
                : new Datagram(
                        honest.version(),
                        honest.senderIp(),
                        honest.address(),
                        honest.controlPort(),
                        honest.number(),
                        honest.body(),
                        new Extension(
                                block.transmitter(),
                                block.epoch(),
                                new Message.Status(
                                        status.token(),
                                        status.delivered() + 2,
                                        status.granted(),
                                        status.progress(),
                                        status.reclaim(),
                                        status.reading())));
    }

    private Datagram nonsense() {
        Command command = any(List.of(Command.RESET, Command.PROTOCOL_VERSION, Command.PING, Command.CONNECTED));
        return new Datagram(
                any(List.of(Version.CURRENT, Version.UNAGREED, new Version(2, 1, 0), new Version(255, 255, 255))),
                "127.0.0.1",
                DataAddress.NONE,
                random.nextInt(65_536),
                random.nextInt(65_536),
                random.nextInt(5) == 0 ? new Datagram.Ack(command, 1) : new Datagram.Request(command, true),
                random.nextInt(5) == 0 ? null : new Extension(random.nextInt(2), random.nextInt(2), message()));
    }

    private Message message() {
        return switch (random.nextInt(8)) {
            case 0 -> new Message.Hello();
            case 1 -> new Message.Welcome(Set.of(), edge());
            case 2 -> new Message.Accept(edge(), edge(), edge());
            case 3 -> new Message.Demand(edge(), edge(), edge(), true);
            case 4 -> new Message.Status(edge(), edge(), edge(), edge(), true, false);
            case 5 -> new Message.Goodbye(Message.Reason.SINK, edge(), edge(), "");
            default -> new Message.Choice(any(List.of(Provider.TCP, Provider.TCP, Provider.EFA)), edge(), true, edge());
        };
    }

    private int edge() {
        return any(List.of(0, 1, -1, 4096, Integer.MAX_VALUE, Integer.MIN_VALUE));
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
