package dev.efatx.bench;

import dev.efatx.cli.bench.Rig;
import dev.efatx.cli.bench.Series;
import java.time.Duration;
import java.util.Locale;

/** What the benchmarks share: their method, and the form of a result. */
final class Report {
    static final int RUNS = 5;
    static final Duration RUN = Duration.ofSeconds(2);
    static final double GIGABITS = Rig.FRAME * 8 / 1e9;

    private Report() {}

    static void line(String what, String result) {
        System.out.println(what + ": " + result);
    }

    static void ratio(String what, Series efatx, String peerName, Series peer, double factor, String unit) {
        line(
                what,
                String.format(
                        Locale.ROOT,
                        "efatx %s, %s %s, ratio %.2f",
                        efatx.describe(factor, unit),
                        peerName,
                        peer.describe(factor, unit),
                        efatx.median() / peer.median()));
    }

    /** The share of a core, in percent, that a process uses while something runs. */
    static double cpu(Process process, Runnable meanwhile) {
        Duration before = process.info().totalCpuDuration().orElseThrow();
        long start = System.nanoTime();
        meanwhile.run();
        return 100.0
                * process.info().totalCpuDuration().orElseThrow().minus(before).toNanos()
                / (System.nanoTime() - start);
    }

    static double cpu(Process process, Duration length) {
        return cpu(process, () -> Rig.pause(length));
    }
}
