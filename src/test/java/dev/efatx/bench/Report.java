package dev.efatx.bench;

import dev.efatx.cli.bench.Rig;
import dev.efatx.cli.bench.Series;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.DoubleSupplier;

/** What the benchmarks share: their method, and the form of a result. */
final class Report {
    static final int RUNS = 5;
    static final Duration RUN = Duration.ofSeconds(2);
    static final String CORE = "% of a core";
    static final double GIGABITS = Rig.FRAME * 8 / 1e9;

    private Report() {}

    /** Alternating runs, after as many that warm the code up and do not count. */
    static List<Series> measure(DoubleSupplier... works) {
        Series.alternate(RUNS, works);
        return Series.alternate(RUNS, works);
    }

    static void line(String what, String result) {
        System.out.println(what + ": " + result);
    }

    static void ratio(String what, Series efatx, String peerName, Series peer, double factor, String unit) {
        line(
                what,
                efatx.describe(factor, unit) + "; " + peerName + " " + peer.describe(factor, unit) + "; ratio "
                        + efatx.over(peer).describeRatio());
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

    static double residentMiB(Process process) {
        return read(Path.of("/proc/" + process.pid() + "/status"))
                        .lines()
                        .filter(line -> line.startsWith("VmRSS"))
                        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                        .sum()
                / 1024.0;
    }

    static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
