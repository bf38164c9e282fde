package dev.efatx.bench;

import dev.efatx.cli.bench.ChildService;
import dev.efatx.fabric.FabricException;
import dev.efatx.fabric.Provider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The table of docs/performance.md. bin/bench runs the benchmarks named, or all of them. */
public final class Benchmarks {
    private static final int STOLEN = 7;

    private interface Benchmark {
        void run() throws Exception;
    }

    private Benchmarks() {}

    public static void main(String[] names) throws Exception {
        Map<String, Benchmark> all = new LinkedHashMap<>();
        all.put("upload", Callers::upload);
        all.put("write", Callers::write);
        all.put("post", Callers::post);
        all.put("frames", () -> Throughput.frames(Provider.TCP));
        all.put("destinations", Cost::destinations);
        all.put("latency", Timing::latency);
        all.put("repack", Repacking::besideFfmpeg);
        all.put("film", Repacking::film);
        all.put("engine", Throughput::engine);
        all.put("fairness", Timing::fairness);
        all.put("idle", () -> Idling.run(Provider.TCP));
        all.put("scale", Scale::run);
        all.put("efa-frames", Benchmarks::efaFrames);
        all.put("efa-sdk", Cost::toAnSdkReceiver);
        all.put("efa-idle", () -> Idling.run(Provider.EFA));
        if (!all.keySet().containsAll(List.of(names))) {
            System.err.println("usage: bin/bench " + all.keySet());
            System.exit(2);
        }
        for (String name : names.length == 0 ? all.keySet() : List.of(names)) {
            if (name.startsWith("efa-") && System.getenv("SOFT_EFA_DIR") == null) {
                onTheSoftwareDevice(name);
                continue;
            }
            long[] before = cpuTicks();
            all.get(name).run();
            long[] after = cpuTicks();
            double stolen = 100.0
                    * (after[STOLEN] - before[STOLEN])
                    / (LongStream.of(after).sum() - LongStream.of(before).sum());
            Report.line(
                    "CPU that the hypervisor withheld during " + name, String.format(Locale.ROOT, "%.1f%%", stolen));
        }
        System.exit(0);
    }

    private static void efaFrames() throws IOException {
        Throughput.frames(Provider.EFA);
        try {
            Throughput.frames(Provider.EFA_DIRECT);
        } catch (FabricException absent) {
            Report.line("On efa-direct", "skipped: " + absent.getMessage());
        }
    }

    private static void onTheSoftwareDevice(String name) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(ChildService.java(Benchmarks.class.getName(), name));
        builder.command().addFirst(System.getProperty("efatx.root") + "/bin/with-soft-efa");
        if (builder.inheritIO().start().waitFor() != 0) {
            throw new IOException(name + " failed");
        }
    }

    /** The machine's time by kind, up to and including what was stolen from it. */
    private static long[] cpuTicks() throws IOException {
        return Stream.of(Files.readAllLines(Path.of("/proc/stat")).getFirst().split(" +"))
                .skip(1)
                .limit(STOLEN + 1)
                .mapToLong(Long::parseLong)
                .toArray();
    }
}
