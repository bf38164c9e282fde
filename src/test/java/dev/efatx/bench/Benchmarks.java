package dev.efatx.bench;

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
        all.put("frames", Throughput::frames);
        all.put("small", Throughput::small);
        all.put("upload", Throughput::upload);
        all.put("engine", Throughput::engine);
        all.put("latency", Timing::latency);
        all.put("fairness", Timing::fairness);
        all.put("pacing", Timing::pacing);
        all.put("cpu", Cost::cpu);
        all.put("idle", Idling::run);
        all.put("scale", Cost::scale);
        if (!all.keySet().containsAll(List.of(names))) {
            System.err.println("usage: bin/bench " + all.keySet());
            System.exit(2);
        }
        for (String name : names.length == 0 ? all.keySet() : List.of(names)) {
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

    /** The machine's time by kind, up to and including what was stolen from it. */
    private static long[] cpuTicks() throws IOException {
        return Stream.of(Files.readAllLines(Path.of("/proc/stat")).getFirst().split(" +"))
                .skip(1)
                .limit(STOLEN + 1)
                .mapToLong(Long::parseLong)
                .toArray();
    }
}
