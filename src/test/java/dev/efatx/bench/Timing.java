package dev.efatx.bench;

import static dev.efatx.bench.Report.RUNS;

import dev.efatx.cli.bench.BareC;
import dev.efatx.cli.bench.Rig;
import dev.efatx.cli.bench.Series;
import dev.efatx.fabric.Provider;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.HdrHistogram.Histogram;

/** How promptly efatx works. */
final class Timing {
    private static final int LATENCY_RATE = 2000;

    /** A receiver's percentiles cover its last two windows, so they forget the start of a connection in the third. */
    private static final Duration WINDOW = Duration.ofSeconds(10);

    private Timing() {}

    static JsonObject bars(int width, int height, String rate) {
        return JsonObject.of(
                "streams",
                JsonObject.of(
                        "1", JsonObject.of("video", JsonObject.of("width", width, "height", height, "rate", rate))),
                "source",
                JsonObject.of("pattern", "bars"));
    }

    static void latency() throws IOException {
        for (boolean busy : List.of(false, true)) {
            JsonObject loops = JsonObject.of("busyPoll", busy);
            try (Rig rig = new Rig(Provider.TCP, JsonObject.of("transmit", loops, "receive", loops));
                    BareC bare = new BareC(Provider.TCP)) {
                // Paced payloads are too few to get the code compiled soon.
                transit(rig, 50_000, Duration.ofSeconds(8));
                transit(rig, LATENCY_RATE, Duration.ofSeconds(8));
                List<Series> medians = List.of(new Series(), new Series());
                List<Series> tails = List.of(new Series(), new Series());
                for (int run = 0; run < RUNS; run++) {
                    JsonObject efatx =
                            transit(rig, LATENCY_RATE, WINDOW.multipliedBy(2).plusMillis(200));
                    double[] c = bare.latency(!busy, 256 * 1024, 1024, LATENCY_RATE, WINDOW);
                    medians.get(0).add(efatx.getLong("p50"));
                    tails.get(0).add(efatx.getLong("p99"));
                    medians.get(1).add(c[0]);
                    tails.get(1).add(c[1]);
                }
                String what = "One-way latency of 1 KiB, " + (busy ? "busy polling" : "sleeping");
                Report.ratio(what + ", median", medians.get(0), "bare C", medians.get(1), 1, "us");
                Report.ratio(what + ", 99th percentile", tails.get(0), "bare C", tails.get(1), 1, "us");
            }
        }
    }

    /** A minute beside an endpoint that saturates the same verticle. */
    static void fairness() throws IOException {
        try (Rig rig = new Rig(Provider.TCP, new JsonObject())) {
            rig.connect("flood", Rig.counter(Rig.FRAME));
            JsonObject paced = bars(1280, 720, "30").put("deadline", "33333us");
            poll(rig, rig.connect("warm", paced), Duration.ofSeconds(10));
            rig.sender().call("DELETE", "/v1/endpoints/warm", null);
            String path = rig.connect("paced", paced);
            Histogram requests = poll(rig, path, Duration.ofMinutes(1));
            JsonObject stats = rig.sender().get(path).getJsonObject("stats");
            Report.line(
                    "Status requests beside a saturating endpoint",
                    String.format(
                            Locale.ROOT,
                            "median %.1f ms, 99th percentile %.1f ms, of %d",
                            requests.getValueAtPercentile(50) / 1e6,
                            requests.getValueAtPercentile(99) / 1e6,
                            requests.getTotalCount()));
            Report.line(
                    "720p30 beside it, deadline one frame",
                    stats.getLong("late") + " late and " + stats.getLong("failed") + " failed of "
                            + stats.getLong("accepted") + ", latency in us " + stats.getJsonObject("latencyMicros"));
        }
    }

    /** The receiver's figures for the time from a payload's making to its arrival. */
    private static JsonObject transit(Rig rig, int rate, Duration length) {
        rig.renewReceiver();
        JsonObject spec = Rig.counter(1024);
        spec.getJsonObject("source").put("rate", rate);
        String path = rig.connect("latency", spec);
        Rig.pause(length);
        rig.sender().call("DELETE", path, null);
        return rig.receiver().get(Rig.RECEIVER).getJsonObject("stats").getJsonObject("transitMicros");
    }

    private static Histogram poll(Rig rig, String path, Duration length) {
        Histogram nanos = new Histogram(3);
        for (long end = System.nanoTime() + length.toNanos();
                System.nanoTime() < end;
                Rig.pause(Duration.ofMillis(20))) {
            long start = System.nanoTime();
            rig.sender().get(path);
            nanos.recordValue(System.nanoTime() - start);
        }
        return nanos;
    }
}
