package dev.efatx.tx.path;

import dev.efatx.config.EndpointSpec;
import dev.efatx.core.Cidr;
import dev.efatx.core.FileRoots;
import dev.efatx.fabric.Batch;
import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Channel.Registration;
import dev.efatx.fabric.Completions;
import dev.efatx.fabric.Libfabric;
import dev.efatx.fabric.NativeMemory;
import dev.efatx.fabric.Offer;
import dev.efatx.fabric.Provider;
import dev.efatx.loop.Agreement;
import dev.efatx.loop.Host;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.tx.input.Inputs;
import dev.efatx.tx.queue.Cursor;
import dev.efatx.tx.queue.SendQueue;
import dev.efatx.tx.queue.SendStats;
import dev.efatx.tx.queue.Stats;
import dev.efatx.wire.Message;
import io.vertx.core.json.JsonObject;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** The transmit engine alone: 1080p frames from the built-in source into 8961-byte packets, with their checksum, over a fabric that only copies them. */
@State(Scope.Thread)
public class EngineBenchmark {
    private static final int PACKETS = 64_000;
    private static final Offer OFFER = new Offer(Provider.TCP, "none", 1024, 1024, 256, 8961, 8961, 8961, false, true);

    private Host host;
    private SendQueue queue;
    private Inputs inputs;
    private long acknowledged;
    private Sender sender;
    private long target;

    @org.openjdk.jmh.annotations.Setup
    public void connect() {
        EndpointSpec spec = EndpointSpec.read(JsonObject.of(
                "remote", "127.0.0.1:1", "source", JsonObject.of("pattern", "counter", "payloadSize", 5_184_000)));

        // It is never deployed: the engine only reads its clock.
        host = new LoopVerticle(Libfabric.instance(), true);
        queue = new SendQueue(spec, new SendStats(1));
        Cursor cursor = queue.addCursor("default", new Stats(), () -> {});
        inputs = new Inputs("engine", queue, host, () -> {}, _ -> {});
        Agreement agreement = new Agreement(true, OFFER, 8961, true, 1, Integer.MAX_VALUE, 0);
        sender = new Sender(
                new dev.efatx.tx.path.Setup(
                        "engine",
                        "default",
                        spec.resolvedDestinations().get("default"),
                        cursor,
                        null,
                        host,
                        Cidr.ANYWHERE),
                agreement,
                new NullChannel(),
                new Window(Window.slots(agreement), Packetizer.slotBytes(agreement)));
        sender.attach(new NoTurn());
        while (!sender.start()) {
            sender.work(host.now());
        }
        cursor.open(true);
        inputs.admission().refuseAll(null);
        inputs.startSource(FileRoots.ANYWHERE);
    }

    @Benchmark
    @OperationsPerInvocation(PACKETS)
    public long packet() {
        target += PACKETS;
        while (queue.stats().packets < target) {
            long now = host.now();
            inputs.work(now);
            // A receiver that takes each payload as soon as it has been sent.
            acknowledged += sender.hasSent(acknowledged + 1) ? 1 : 0;
            sender.status(new Message.Status(1, acknowledged, Long.MAX_VALUE, 0, false, false), now);
            sender.work(now);
            queue.settle(now);
        }
        return queue.stats().packets;
    }

    /** The benchmark gives the turns itself. */
    private static final class NoTurn implements Host.Turn {
        @Override
        public void wake() {}

        @Override
        public boolean watch(int descriptor) {
            return false;
        }

        @Override
        public void unwatch() {}

        @Override
        public void remove() {}
    }

    /** Reads every byte of a packet, and completes it at the next poll. */
    private static final class NullChannel implements Channel {
        private final int[] posted = new int[1024];
        private final long wire = NativeMemory.map(16 * 1024);
        private int count;

        @Override
        public int send(Batch batch) {
            for (int i = 0; i < batch.size(); i++) {
                Batch.Entry packet = batch.get(i);
                NativeMemory.copy(packet.head, wire, packet.headLength);
                NativeMemory.copy(packet.body, wire + packet.headLength, packet.bodyLength);
                posted[count++] = packet.slot;
            }
            return batch.size();
        }

        @Override
        public int poll(Completions completions) {
            int done = Math.min(count, Completions.CAPACITY);
            count -= done;
            for (int i = 0; i < done; i++) {
                completions.set(i, posted[count + i], 0);
            }
            return done;
        }

        @Override
        public Offer offer() {
            return OFFER;
        }

        @Override
        public byte[] address() {
            return new byte[ADDRESS_BYTES];
        }

        @Override
        public Registration register(long address, long length, boolean forReceiving) {
            return new Registration(address, length, 1, 1);
        }

        @Override
        public int receive(Batch batch) {
            return 0;
        }

        @Override
        public int waitDescriptor() {
            return -1;
        }

        @Override
        public boolean maySleep() {
            return false;
        }

        @Override
        public void connect(byte[] peer) {}

        @Override
        public void deregister(Registration registration) {}

        @Override
        public void checkEvents() {}

        @Override
        public void handOff() {}

        @Override
        public void close() {}
    }
}
