package dev.efatx.cli;

import dev.efatx.cli.bench.BareC;
import dev.efatx.cli.bench.Rig;
import dev.efatx.cli.bench.Series;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.Fields;
import dev.efatx.core.Values;
import dev.efatx.fabric.Libfabric;
import dev.efatx.fabric.Offer;
import dev.efatx.fabric.Provider;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code efatx bench}. */
@Command(
        name = "bench",
        description =
                "Sends 1080p frames between two processes on this host, with efatx and with bare C in turn, and prints the ratio.")
final class BenchCommand implements Callable<Integer> {
    private static final int WARM_UP_RUNS = 4;

    @Option(
            names = "--provider",
            paramLabel = "P",
            description = "efa, efa-direct, tcp (the default), sockets or verbs.")
    private @Nullable String provider;

    @Option(
            names = "--packet-size",
            paramLabel = "N",
            description = "The packet size (default: CDI's, then the provider's best).")
    private @Nullable String packetSize;

    @Option(
            names = "--runs",
            paramLabel = "N",
            description = "How many runs of each to take the median of (default: 5).")
    private @Nullable String runs;

    @Option(names = "--duration", paramLabel = "T", description = "The length of a run (default: 2s).")
    private @Nullable String duration;

    @Option(names = "--checksum", description = "Let efatx compute its checksum, which the C peer never does.")
    private boolean checksum;

    @Override
    public Integer call() throws IOException {
        Fields flags = Fields.of(new JsonObject()
                .put("--provider", provider)
                .put("--packet-size", packetSize)
                .put("--runs", runs)
                .put("--duration", duration));
        Provider chosen =
                flags.get("--provider", text -> Values.choice(text, List.of(Provider.values())), Provider.TCP);
        int count = flags.get("--runs", text -> (int) Values.integer(text, 1, 1000), 5);
        Duration length = flags.duration("--duration", Duration.ofMillis(100), Duration.ofSeconds(2));
        Offer offer = Libfabric.instance().describe(chosen, null);
        List<Integer> sizes = flags.has("--packet-size")
                ? List.of(flags.<Integer>required("--packet-size", text ->
                        (int) Values.size(text, EndpointSpec.SMALLEST_PACKET, offer.maxPacketSize())))
                : Stream.of(offer.cdiPacketSize(), offer.bestPacketSize())
                        .distinct()
                        .toList();
        System.out.printf(
                "1080p frames of %d bytes from the built-in source over %s (libfabric %s), checksum %s: medians of %d alternating runs of %s%n",
                Rig.FRAME,
                chosen,
                Libfabric.instance().version(),
                checksum ? "on" : "off",
                count,
                Values.format(length));
        try (Rig rig = new Rig(chosen, new JsonObject());
                BareC bare = new BareC(chosen)) {
            // Until the JIT has finished, it takes a core from one of the two ends.
            for (int run = 0; run < WARM_UP_RUNS; run++) {
                sizes.forEach(size -> rig.throughput(spec(size), length));
            }
            for (int size : sizes) {
                JsonObject spec = spec(size);
                List<Series> results = Series.alternate(
                        count, () -> rig.throughput(spec, length), () -> bare.throughput(size, Rig.FRAME, length));
                double gigabits = Rig.FRAME * 8 / 1e9;
                System.out.printf(
                        Locale.ROOT,
                        "%7d-byte packets: efatx %s, bare C %s, ratio %s%n",
                        size,
                        results.get(0).describe(gigabits, "Gbit/s"),
                        results.get(1).describe(gigabits, "Gbit/s"),
                        results.get(0).over(results.get(1)).describeRatio());
            }
        }
        return 0;
    }

    private JsonObject spec(int size) {
        return Rig.counter(Rig.FRAME).put("packetSize", size).put("checksum", checksum);
    }
}
