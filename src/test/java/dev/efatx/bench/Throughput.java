package dev.efatx.bench;

import static dev.efatx.bench.Report.GIGABITS;
import static dev.efatx.bench.Report.RUN;
import static dev.efatx.bench.Report.RUNS;
import static dev.efatx.cli.bench.Rig.FRAME;

import dev.efatx.cli.bench.BareC;
import dev.efatx.cli.bench.ChildService;
import dev.efatx.cli.bench.Rig;
import dev.efatx.cli.bench.Series;
import dev.efatx.fabric.Provider;
import dev.efatx.testing.Program;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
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

/** How much efatx moves, beside its peers. */
final class Throughput {
    private static final int LARGEST_MTU = 65_504;
    private static final int C_PACKET = 256 * 1024;
    private static final Duration WARM_UP = Duration.ofSeconds(4);

    private Throughput() {}

    static void frames() throws IOException {
        int mtu = bestAeronMtu();
        try (Rig rig = new Rig(Provider.TCP, new JsonObject());
                BareC bare = new BareC(Provider.TCP);
                AeronPair aeron = new AeronPair(mtu)) {
            JsonObject small = Rig.counter(FRAME).put("checksum", false).put("packetSize", 8961);
            JsonObject best = Rig.counter(FRAME).put("checksum", false);
            List.of(small, best, Rig.counter(FRAME)).forEach(spec -> rig.throughput(spec, WARM_UP));
            aeron.throughput(FRAME, WARM_UP);
            List<Series> results = Series.alternate(
                    RUNS,
                    () -> rig.throughput(small, RUN),
                    () -> bare.throughput(8961, FRAME, RUN),
                    () -> rig.throughput(best, RUN),
                    () -> bare.throughput(C_PACKET, FRAME, RUN),
                    () -> rig.throughput(Rig.counter(FRAME), RUN),
                    () -> aeron.throughput(FRAME, RUN));
            Report.ratio(
                    "1080p, 8961-byte packets, no checksum",
                    results.get(0),
                    "bare C",
                    results.get(1),
                    GIGABITS,
                    "Gbit/s");
            Report.ratio(
                    "1080p, best packets, no checksum",
                    results.get(2),
                    "bare C at 256 KiB",
                    results.get(3),
                    GIGABITS,
                    "Gbit/s");
            Report.ratio(
                    "1080p, best packets, no checksum",
                    results.get(2),
                    "Aeron at MTU " + mtu,
                    results.get(5),
                    GIGABITS,
                    "Gbit/s");
            Report.ratio(
                    "1080p, every default", results.get(4), "bare C at 256 KiB", results.get(3), GIGABITS, "Gbit/s");
        }
    }

    static void small() throws IOException {
        try (Rig rig = new Rig(Provider.TCP, new JsonObject());
                AeronPair aeron = new AeronPair(LARGEST_MTU)) {
            // The first few connections each take paths that make the JIT compile again.
            Series.alternate(RUNS, () -> rig.throughput(Rig.counter(256), RUN), () -> aeron.throughput(256, RUN));
            List<Series> results = Series.alternate(
                    RUNS, () -> rig.throughput(Rig.counter(256), RUN), () -> aeron.throughput(256, RUN));
            Report.ratio(
                    "256-byte payloads, every default", results.get(0), "Aeron", results.get(1), 1e-6, "million/s");
        }
    }

    static void upload() throws IOException {
        int frames = 400;
        Path body = zeros(frames);
        Process discard = new ProcessBuilder(ChildService.java(DiscardServer.class.getName())).start();
        try (Rig rig = new Rig(Provider.TCP, new JsonObject())) {
            String peer = "http://127.0.0.1:"
                    + discard.inputReader(StandardCharsets.UTF_8).readLine() + "/discard";
            String stream =
                    rig.sender().url() + rig.connect("upload", new JsonObject()) + "/stream?payloadSize=" + FRAME;
            Series.alternate(2, () -> curl(body, stream), () -> curl(body, peer));
            List<Series> results =
                    Series.alternate(RUNS, () -> frames / curl(body, stream), () -> frames / curl(body, peer));
            Report.ratio(
                    "1080p uploaded by curl", results.get(0), "a server that discards", results.get(1), 1, "frames/s");
        } finally {
            discard.destroy();
            Files.delete(body);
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

    /** A file of so many frames that takes no memory. */
    static Path zeros(int frames) throws IOException {
        Path file = Files.createTempFile(Path.of("/dev/shm"), "efatx-bench-", ".raw");
        try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
            sparse.setLength((long) frames * FRAME);
        }
        return file;
    }

    /** Uploads a file, and gives the seconds that it took. */
    static double curl(Path body, String url) {
        return Double.parseDouble(
                Program.output("curl", "-sS", "--fail", "-o", "/dev/null", "-w", "%{time_total}", "-T", body, url));
    }

    private static int bestAeronMtu() throws IOException {
        int best = 0;
        double fastest = 0;
        for (int mtu : List.of(8192, 32_768, LARGEST_MTU)) {
            try (AeronPair aeron = new AeronPair(mtu)) {
                aeron.throughput(FRAME, RUN);
                double rate = aeron.throughput(FRAME, RUN);
                best = rate > fastest ? mtu : best;
                fastest = Math.max(fastest, rate);
            }
        }
        return best;
    }
}
