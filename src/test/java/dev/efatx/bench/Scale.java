package dev.efatx.bench;

import dev.efatx.cli.bench.Rig;
import dev.efatx.cli.bench.Series;
import dev.efatx.fabric.Provider;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleSupplier;

/** How time and memory grow with the work. */
final class Scale {
    private static final int FRAMES_A_GIB = (1 << 30) / Rig.FRAME;

    private Scale() {}

    static void run() throws IOException {
        try (Rig rig = new Rig(Provider.TCP, new JsonObject());
                Uploads small = new Uploads(FRAMES_A_GIB);
                Uploads large = new Uploads(10 * FRAMES_A_GIB)) {
            String url = Uploads.stream(rig, rig.connect("upload", new JsonObject()));
            Report.measure(() -> small.to(url));
            DoubleSupplier resident = () -> Report.residentMiB(rig.sender().process());
            List<Series> uploads =
                    Series.alternate(Report.RUNS, () -> large.to(url), resident, () -> small.to(url), resident);
            Report.ratio("Time for an upload of 10 GiB", uploads.get(0), "of 1 GiB", uploads.get(2), 1, "s");
            Report.ratio("The sender's memory afterwards", uploads.get(1), "after 1 GiB", uploads.get(3), 1, "MiB");
            rig.sender().call("DELETE", "/v1/endpoints/upload", null);

            List<Series> memory = List.of(new Series(), new Series());
            many(rig, 10, new Series());
            List<Series> rates = Series.alternate(
                    Report.RUNS, () -> many(rig, 100, memory.get(0)), () -> many(rig, 10, memory.get(1)));
            Report.ratio(
                    "1080p from 100 built-in sources",
                    rates.get(0),
                    "from 10",
                    rates.get(1),
                    Report.GIGABITS,
                    "Gbit/s");
            Report.ratio("The sender's memory meanwhile", memory.get(0), "with 10", memory.get(1), 1, "MiB");
        }
    }

    private static double many(Rig rig, int endpoints, Series memory) {
        List<String> paths = new ArrayList<>();
        for (int i = 0; i < endpoints; i++) {
            paths.add(rig.start("many" + i, Rig.counter(Rig.FRAME)));
        }
        paths.forEach(path -> rig.sender().get(path + "?waitFor=connected&timeout=30s"));
        Rig.pause(Report.RUN);
        long before = received(rig);
        long start = System.nanoTime();
        Rig.pause(Report.RUN);
        double rate = (received(rig) - before) * 1e9 / (System.nanoTime() - start);
        memory.add(Report.residentMiB(rig.sender().process()));
        paths.forEach(path -> rig.sender().call("DELETE", path, null));
        return rate;
    }

    private static long received(Rig rig) {
        return rig.receiver().get(Rig.RECEIVER).getJsonObject("stats").getLong("payloads");
    }
}
