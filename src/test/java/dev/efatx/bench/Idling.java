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

    /** It is measured in its second minute. A service that does so little goes on compiling that little for longer. */
    static void run(Provider provider) throws IOException {
        try (Rig rig = new Rig(provider, new JsonObject())) {
            for (int i = 0; i < ENDPOINTS; i++) {
                rig.connect("idle" + i, JsonObject.of("queueSize", "8MiB"));
            }
            Rig.pause(Duration.ofMinutes(1));
            Series shares = Series.alternate(
                            Report.RUNS, () -> Report.cpu(rig.sender().process(), Duration.ofSeconds(10)))
                    .getFirst();
            Report.line(ENDPOINTS + " idle endpoints on " + provider, shares.describe(1, Report.CORE));
        }
    }
}
