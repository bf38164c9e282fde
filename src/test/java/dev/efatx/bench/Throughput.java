package dev.efatx.bench;

import static dev.efatx.bench.Report.GIGABITS;
import static dev.efatx.bench.Report.RUN;
import static dev.efatx.bench.Report.RUNS;
import static dev.efatx.cli.bench.Rig.FRAME;

import dev.efatx.cli.bench.BareC;
import dev.efatx.cli.bench.Rig;
import dev.efatx.cli.bench.Series;
import dev.efatx.fabric.Libfabric;
import dev.efatx.fabric.Provider;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** How much the engine moves, from its built-in source. */
final class Throughput {
    private Throughput() {}

    /** Neither side has a checksum, and each sends frames that lie ready in its memory. */
    static void frames(Provider provider) throws IOException {
        int packet = Libfabric.instance().describe(provider, null).cdiPacketSize();
        try (Rig rig = new Rig(provider, new JsonObject());
                BareC bare = new BareC(provider)) {
            JsonObject spec = Rig.counter(FRAME).put("checksum", false).put("packetSize", packet);
            List<Series> results =
                    Report.measure(() -> rig.throughput(spec, RUN), () -> bare.throughput(packet, FRAME, RUN));
            Report.ratio(
                    "1080p from the built-in source in " + packet + "-byte packets on " + provider
                            + (provider.isEfa() ? ", on the software device" : ""),
                    results.get(0),
                    "bare C",
                    results.get(1),
                    GIGABITS,
                    "Gbit/s");
        }
    }

    static void engine() throws RunnerException {
        Collection<RunResult> results = new Runner(new OptionsBuilder()
                        .include("EngineBenchmark")
                        .forks(1)
                        .warmupIterations(3)
                        .warmupTime(TimeValue.seconds(1))
                        .measurementIterations(RUNS)
                        .measurementTime(TimeValue.seconds(1))
                        .addProfiler(GCProfiler.class)
                        .shouldFailOnError(true)
                        .verbosity(VerboseMode.SILENT)
                        .build())
                .run();
        for (RunResult result : results) {
            var packets = result.getPrimaryResult().getStatistics();
            Report.line(
                    "The engine alone",
                    String.format(
                            Locale.ROOT,
                            "%.1f million packets/s (%.1f to %.1f), %.5f bytes allocated a packet",
                            packets.getPercentile(50) / 1e6,
                            packets.getMin() / 1e6,
                            packets.getMax() / 1e6,
                            result.getSecondaryResults()
                                    .get("gc.alloc.rate.norm")
                                    .getScore()));
        }
    }
}
