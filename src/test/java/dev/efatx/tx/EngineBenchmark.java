package dev.efatx.tx;

import dev.efatx.config.EndpointSpec;
import dev.efatx.config.Fields;
import dev.efatx.fabric.Batch;
import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Completions;
import dev.efatx.fabric.Libfabric;
import dev.efatx.fabric.Offer;
import dev.efatx.fabric.Provider;
import dev.efatx.loop.Host;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.wire.ExtraData;
import dev.efatx.wire.Message;
import io.vertx.core.json.JsonObject;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** The transmit engine alone: 1080p frames from the built-in source into 8961-byte packets, over a fabric that does nothing. */
@State(Scope.Thread)
public class EngineBenchmark {
    private static final int PACKETS = 64_000;
    private static final Offer OFFER = new Offer(Provider.TCP, "none", 1024, 1024, 256, 8961, 8961, 8961, false, true);

    private Station station;
    private Source source;
    private Sender sender;
    private long target;

    @Setup
    public void connect() {
        EndpointSpec spec = EndpointSpec.read(Fields.of(JsonObject.of(
                "remote",
                "127.0.0.1:1",
                "checksum",
                false,
                "source",
                JsonObject.of("pattern", "counter", "payloadSize", 5_184_000))));
        // It is never deployed: the engine only reads its clock.
        Host host = new LoopVerticle(Libfabric.instance(), true);
        station = new Station("engine", spec, host, new Ledger(host), () -> {});
        Agreement agreement = new Agreement(true, OFFER, 8961, false, 1, Integer.MAX_VALUE, 0);
        sender = new Sender(
                station,
                agreement,
                new NullChannel(),
                new Window(Window.slots(agreement), Packetizer.slotBytes(agreement)));
        sender.attach(null);
        while (!sender.start()) {
            sender.work(host.now());
        }
        // A receiver that takes everything as soon as its packets complete.
        sender.status(new Message.Status(1, Long.MAX_VALUE, Long.MAX_VALUE, 0, false, false), host.now());
        station.connected(true);
        source = new Source(station, spec.source(), ExtraData.RAW);
    }

    @Benchmark
    @OperationsPerInvocation(PACKETS)
    public long packet() {
        target += PACKETS;
        while (station.ledger().packets < target) {
            long now = station.host().now();
            source.work(now);
            sender.work(now);
        }
        return station.ledger().packets;
    }

    /** Completes every packet at the next poll. */
    private static final class NullChannel implements Channel {
        private final int[] posted = new int[1024];
        private int count;

        @Override
        public int send(Batch batch) {
            for (int i = 0; i < batch.size(); i++) {
                posted[count++] = batch.get(i).slot;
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
