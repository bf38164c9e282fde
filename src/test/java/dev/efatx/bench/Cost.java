package dev.efatx.bench;

import static dev.efatx.bench.Report.GIGABITS;
import static dev.efatx.bench.Report.RUN;
import static dev.efatx.bench.Report.RUNS;
import static dev.efatx.cli.bench.Rig.FRAME;

import dev.efatx.cli.bench.Rig;
import dev.efatx.cli.bench.Series;
import dev.efatx.fabric.Provider;
import dev.efatx.testing.Program;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.function.DoubleSupplier;

/** What efatx costs in CPU and memory. */
final class Cost {
    private static final String CORE = "% of a core";
    private static final int FRAMES = 120;

    private static final int RATE = 60;

    /** A {@code cdi_test} that uses manual progress. Without that, it does not hold the rate on two cores. */
    private static final String SDK = System.getenv("EFATX_CDI_TEST");

    private Cost() {}

    /** The sender's CPU for 1080p60, by each way in. */
    static void cpu() throws IOException {
        Path frames = Files.write(
                Files.createTempFile(Path.of("/dev/shm"), "efatx-bench-", ".raw"), Samples.bytes(1, 3 * FRAME));
        Path body = Throughput.zeros(FRAMES);
        try (Rig rig = new Rig(Provider.TCP, JsonObject.of("fileRoots", "/dev/shm"))) {
            Process sender = rig.sender().process();
            rig.sender().call("PUT", "/v1/regions/frames", JsonObject.of("path", frames.toString()));
            String path = rig.connect("cpu", new JsonObject());
            Runnable region = () -> sendRegion(rig, path, FRAMES, RATE);
            Runnable upload = () ->
                    Throughput.curl(body, rig.sender().url() + path + "/stream?rate=" + RATE + "&payloadSize=" + FRAME);
            sendRegion(rig, path, 6000, 100_000);
            DoubleSupplier fromRegion = () -> Report.cpu(sender, region);
            DoubleSupplier fromUpload = () -> Report.cpu(sender, upload);
            DoubleSupplier[] works = SDK == null
                    ? new DoubleSupplier[] {fromRegion, fromUpload}
                    : new DoubleSupplier[] {fromRegion, fromUpload, () -> toSdk(rig), Cost::sdkToSdk};
            Series.alternate(RUNS, works);
            List<Series> results = Series.alternate(RUNS, works);
            String what = "Sender's CPU for 1080p60 ";
            Report.ratio(what + "from a region", results.get(0), "from an upload", results.get(1), 1, CORE);
            if (SDK == null) {
                Report.line("Beside the CDI SDK", "skipped, since EFATX_CDI_TEST names no cdi_test");
            } else {
                Report.ratio(what + "to an SDK receiver", results.get(2), "the SDK", results.get(3), 1, CORE);
                Report.ratio(what + "from a region", results.get(0), "the SDK", results.get(3), 1, CORE);
            }
        } finally {
            Files.delete(frames);
            Files.delete(body);
        }
    }

    static void scale() throws IOException {
        try (Rig rig = new Rig(Provider.TCP, new JsonObject())) {
            rig.throughput(Rig.counter(FRAME), Duration.ofSeconds(4));
            List<Series> memory = List.of(new Series(), new Series());
            List<Series> rates =
                    Series.alternate(RUNS, () -> many(rig, 10, memory.get(0)), () -> many(rig, 100, memory.get(1)));
            Report.ratio("1080p from 100 endpoints", rates.get(1), "from 10", rates.get(0), GIGABITS, "Gbit/s");
            Report.ratio("Sender's memory with 100 endpoints", memory.get(1), "with 10", memory.get(0), 1, "MiB");

            String path = rig.connect("queue", new JsonObject());
            Rig.pause(Duration.ofSeconds(4));
            double before = residentMiB(rig.sender().process());
            Path body = Throughput.zeros(12);
            Throughput.curl(body, rig.sender().url() + path + "/payloads");
            Files.delete(body);
            double full = residentMiB(rig.sender().process());
            Rig.pause(Duration.ofSeconds(4));
            Report.line(
                    "Sender's memory around one 62 MB payload",
                    String.format(
                            Locale.ROOT,
                            "%.0f MiB before, %.0f just after, %.0f when idle again",
                            before,
                            full,
                            residentMiB(rig.sender().process())));
        }
    }

    private static double many(Rig rig, int endpoints, Series memory) {
        List<String> paths = new ArrayList<>();
        for (int i = 0; i < endpoints; i++) {
            paths.add(rig.start("many" + i, Rig.counter(FRAME)));
        }
        paths.forEach(path -> rig.sender().get(path + "?waitFor=connected&timeout=30s"));
        Rig.pause(RUN);
        long before = rig.receiver().get(Rig.RECEIVER).getJsonObject("stats").getLong("payloads");
        long start = System.nanoTime();
        Rig.pause(RUN);
        double rate = (rig.receiver().get(Rig.RECEIVER).getJsonObject("stats").getLong("payloads") - before)
                * 1e9
                / (System.nanoTime() - start);
        memory.add(residentMiB(rig.sender().process()));
        paths.forEach(path -> rig.sender().call("DELETE", path, null));
        return rate;
    }

    private static void sendRegion(Rig rig, String path, int frames, int rate) {
        long start = System.nanoTime();
        for (int frame = 0; frame < frames; frame++) {
            rig.sender()
                    .call(
                            "POST",
                            path + "/payloads?region=frames&length=" + FRAME + "&offset=" + frame % 3 * FRAME,
                            null);
            Rig.pause(Duration.ofNanos(start + (frame + 1) * 1_000_000_000L / rate - System.nanoTime()));
        }
    }

    private static double toSdk(Rig rig) {
        int port = Samples.freeUdpPort();
        try (Program _ = sdk(port, "--rx", "RAW", "--buffer_type", "LINEAR")) {
            JsonObject spec =
                    Rig.counter(FRAME).put("remote", "127.0.0.1:" + port).put("provider", "sockets");
            spec.getJsonObject("source").put("rate", RATE);
            String path = rig.connect("sdk", spec);
            Rig.pause(Duration.ofSeconds(1));
            long before = rig.sender().get(path).getJsonObject("stats").getLong("sent");
            double cpu = Report.cpu(rig.sender().process(), RUN);
            long sent = rig.sender().get(path).getJsonObject("stats").getLong("sent") - before;
            rig.sender().call("DELETE", path, null);
            return atFullRate(cpu, (double) sent / RUN.toSeconds());
        }
    }

    /** The SDK's two ends sometimes fail to connect, or give up, and then the run is repeated. */
    private static double sdkToSdk() {
        for (int attempt = 0; attempt < 10; attempt++) {
            int port = Samples.freeUdpPort();
            try (Program _ = sdk(port, "--rx", "RAW", "--buffer_type", "LINEAR")) {
                Rig.pause(Duration.ofMillis(700));
                try (Program transmitter = sdk(
                        port,
                        "--tx",
                        "RAW",
                        "--remote_ip",
                        "127.0.0.1",
                        "--tx_timeout",
                        "2000000",
                        "--buffer_type",
                        "LINEAR")) {
                    Rig.pause(RUN);
                    long before = loopbackBytes();
                    double cpu = Report.cpu(transmitter.process(), RUN);
                    double rate = (double) (loopbackBytes() - before) / FRAME / RUN.toSeconds();
                    if (rate > 0.8 * RATE) {
                        return atFullRate(cpu, rate);
                    }
                } catch (NoSuchElementException gaveUp) {
                    // Its process has ended, and has no CPU time to read.
                }
            }
        }
        throw new IllegalStateException("the SDK does not hold 1080p60 here: is it built with manual progress?");
    }

    /** So that a run gains nothing by falling behind. */
    private static double atFullRate(double percentOfACore, double framesASecond) {
        return percentOfACore * RATE / framesASecond;
    }

    /** The SDK's test program. The setting keeps its provider's thread from spinning, which is its cheapest. */
    private static Program sdk(int port, String... role) {
        List<String> command = new ArrayList<>(List.of(
                SDK,
                "--adapter",
                "SOCKET_LIBFABRIC",
                "--local_ip",
                "127.0.0.1",
                "--no_payload_user_data",
                "-X",
                "--bind_ip",
                "127.0.0.1",
                "--dest_port",
                "" + port,
                "--num_transactions",
                "3600",
                "--rate",
                "" + RATE,
                "--keep_alive"));
        command.addAll(List.of(role));
        command.addAll(
                List.of("-S", "--payload_size", "" + FRAME, "--pattern", role[0].equals("--rx") ? "IGNORE" : "SAME"));
        return Program.start(Map.of("FI_SOCKETS_PE_WAITTIME", "0"), command);
    }

    private static long loopbackBytes() {
        return Long.parseLong(
                lines(Path.of("/sys/class/net/lo/statistics/rx_bytes")).getFirst());
    }

    private static double residentMiB(Process process) {
        return lines(Path.of("/proc/" + process.pid() + "/status")).stream()
                        .filter(line -> line.startsWith("VmRSS"))
                        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                        .sum()
                / 1024.0;
    }

    private static List<String> lines(Path file) {
        try {
            return Files.readAllLines(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
