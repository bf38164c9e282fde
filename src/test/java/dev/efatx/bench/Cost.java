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
    private static final int FRAMES = 120;

    /** On two cores the SDK's receiver does not take 1080p60 from anybody. */
    private static final int SDK_RATE = 30;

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
            Runnable region = () -> sendRegion(rig, path, FRAMES, 60);
            Runnable upload =
                    () -> Throughput.curl(body, rig.sender().url() + path + "/stream?rate=60&payloadSize=" + FRAME);
            sendRegion(rig, path, 6000, 100_000);
            Series.alternate(3, () -> Report.cpu(sender, region), () -> Report.cpu(sender, upload));
            DoubleSupplier fromRegion = () -> millisAFrame(Report.cpu(sender, region), 60);
            DoubleSupplier fromUpload = () -> millisAFrame(Report.cpu(sender, upload), 60);
            List<Series> results = SDK == null
                    ? Series.alternate(RUNS, fromRegion, fromUpload)
                    : Series.alternate(RUNS, fromRegion, fromUpload, () -> toSdk(rig), Cost::sdkToSdk);
            Report.ratio(
                    "Sender's CPU a frame at 1080p60, from a region",
                    results.get(0),
                    "from an upload",
                    results.get(1),
                    1,
                    "ms");
            if (SDK == null) {
                Report.line("Beside the CDI SDK", "skipped, since EFATX_CDI_TEST names no cdi_test");
            } else {
                Report.ratio(
                        "Sender's CPU a frame, to an SDK receiver", results.get(2), "the SDK", results.get(3), 1, "ms");
                Report.ratio("Sender's CPU a frame, from a region", results.get(0), "the SDK", results.get(3), 1, "ms");
            }
        } finally {
            Files.delete(frames);
            Files.delete(body);
        }
    }

    static void idle() throws IOException {
        idle(Provider.TCP, 1, 64);
        idle(Provider.SOCKETS, 1);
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

    private static void idle(Provider provider, int... counts) throws IOException {
        try (Rig rig = new Rig(provider, new JsonObject())) {
            int connected = 0;
            for (int count : counts) {
                for (; connected < count; connected++) {
                    rig.connect("idle" + connected, new JsonObject());
                }
                Rig.pause(Duration.ofSeconds(15));
                Series cpu = Series.alternate(
                                RUNS, () -> Report.cpu(rig.sender().process(), Duration.ofSeconds(3)))
                        .getFirst();
                Report.line("Idle with " + count + " connected over " + provider, cpu.describe(1, "% of a core"));
            }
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
            spec.getJsonObject("source").put("rate", SDK_RATE);
            String path = rig.connect("sdk", spec);
            Rig.pause(Duration.ofSeconds(1));
            long before = rig.sender().get(path).getJsonObject("stats").getLong("sent");
            double cpu = Report.cpu(rig.sender().process(), RUN);
            long sent = rig.sender().get(path).getJsonObject("stats").getLong("sent") - before;
            rig.sender().call("DELETE", path, null);
            return millisAFrame(cpu, (double) sent / RUN.toSeconds());
        }
    }

    /** The SDK's two ends often fail to connect, or give up, so a run counts only if it nearly holds its rate. */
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
                    if (rate > 0.8 * SDK_RATE) {
                        return millisAFrame(cpu, rate);
                    }
                } catch (NoSuchElementException gaveUp) {
                    // Its process has ended, and has no CPU time to read.
                }
            }
        }
        return Double.NaN;
    }

    private static double millisAFrame(double percentOfACore, double framesASecond) {
        return 10 * percentOfACore / framesASecond;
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
                "" + SDK_RATE,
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
