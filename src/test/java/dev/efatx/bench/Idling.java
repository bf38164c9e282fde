package dev.efatx.bench;

import dev.efatx.cli.bench.Rig;
import dev.efatx.cli.bench.Series;
import dev.efatx.fabric.Provider;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.time.Duration;

/** What a service costs while its endpoints are connected and send nothing. */
final class Idling {
    private static final int ENDPOINTS = 64;

    private Idling() {}

    /** A service that does so little takes minutes to compile that little, so it is measured during that and later. */
    static void run(Provider provider) throws IOException {
        try (Rig rig = new Rig(provider, new JsonObject())) {
            for (int i = 0; i < ENDPOINTS; i++) {
                rig.connect("idle" + i, JsonObject.of("queueSize", "8MiB"));
            }
            long start = System.nanoTime();
            for (int minute : new int[] {2, 6}) {
                Rig.pause(Duration.ofMinutes(minute - 1).minusNanos(System.nanoTime() - start));
                Series shares = Series.alternate(
                                Report.RUNS, () -> Report.cpu(rig.sender().process(), Duration.ofSeconds(10)))
                        .getFirst();
                Report.line(
                        ENDPOINTS + " idle endpoints on " + provider + ", in minute " + minute,
                        shares.describe(1, Report.CORE));
            }
        }
    }
}
