package dev.efatx.bench;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The table of docs/performance.md. bin/bench runs the benchmarks named, or all of them. */
public final class Benchmarks {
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
            all.get(name).run();
        }
        System.exit(0);
    }
}
