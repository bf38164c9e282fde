package dev.efatx.bench;

import static dev.efatx.bench.Report.RUNS;

import dev.efatx.cli.bench.Rig;
import dev.efatx.cli.bench.Series;
import dev.efatx.fabric.Provider;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** What a service costs while its endpoints are connected and send nothing. The cases are cheap enough to run at once. */
final class Idling {
    private record Case(String name, Rig rig, int endpoints) {
        void connect() {
            for (int i = 0; i < endpoints; i++) {
                rig.connect("idle" + i, new JsonObject());
            }
        }

        long cpuNanos() {
            return rig.sender()
                    .process()
                    .info()
                    .totalCpuDuration()
                    .orElseThrow()
                    .toNanos();
        }
    }

    private Idling() {}

    /** A service that does so little takes minutes to get that little compiled, so it is measured early and late. */
    static void run() throws IOException {
        try (Rig one = new Rig(Provider.TCP, new JsonObject());
                Rig many = new Rig(Provider.TCP, new JsonObject());
                Rig polled = new Rig(Provider.SOCKETS, new JsonObject())) {
            List<Case> cases = List.of(
                    new Case("64 endpoints", many, 64),
                    new Case("1 endpoint without a wait descriptor", polled, 1),
                    new Case("1 endpoint", one, 1));
            cases.forEach(Case::connect);
            Rig.pause(Duration.ofSeconds(10));
            measure(cases, "in the first minute");
            Rig.pause(Duration.ofMinutes(4));
            measure(cases, "in the sixth minute");
        }
    }

    private static void measure(List<Case> cases, String when) {
        List<Series> shares = cases.stream().map(_ -> new Series()).toList();
        for (int run = 0; run < RUNS; run++) {
            List<Long> before = cases.stream().map(Case::cpuNanos).toList();
            long start = System.nanoTime();
            Rig.pause(Duration.ofSeconds(10));
            for (int i = 0; i < cases.size(); i++) {
                shares.get(i).add(100.0 * (cases.get(i).cpuNanos() - before.get(i)) / (System.nanoTime() - start));
            }
        }
        for (int i = 0; i < cases.size(); i++) {
            Report.line(
                    "Idle with " + cases.get(i).name() + ", " + when,
                    shares.get(i).describe(1, "% of a core"));
        }
    }
}
