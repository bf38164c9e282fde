package dev.efatx.bench;

import dev.efatx.cli.bench.Rig;
import dev.efatx.cli.bench.Series;
import dev.efatx.fabric.Provider;
import dev.efatx.testing.Program;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What a transmitter costs in CPU. */
final class Cost {
    /** 1080p at this rate is 2.4 Gbit/s. */
    private static final int SDK_RATE = 58;

    private static final int FAN_RATE = 30;
    private static final int DESTINATIONS = 3;
    private static final String SDK = System.getenv("EFATX_CDI_TEST");

    private Cost() {}

    static void destinations() throws IOException {
        try (Rig rig = new Rig(Provider.TCP, new JsonObject());
                Uploads body = new Uploads(2 * FAN_RATE)) {
            String one = Uploads.stream(rig, rig.connect("one", new JsonObject()));
            JsonObject destinations = new JsonObject();
            for (int i = 0; i < DESTINATIONS; i++) {
                String remote = rig.receiver()
                        .call("PUT", "/v1/receivers/r" + i, JsonObject.of("listen", "127.0.0.1:0", "provider", "tcp"))
                        .getString("listen");
                destinations.put("d" + i, JsonObject.of("remote", remote));
            }
            String many = Uploads.stream(
                    rig, rig.connect("many", JsonObject.of("remote", null, "destinations", destinations)));
            Report.measure(() -> body.to(one), () -> body.to(many), () -> body.to(many));
            Process sender = rig.sender().process();
            Series first = new Series();
            Series further = new Series();
            for (int run = 0; run < 2 * Report.RUNS; run++) {
                double alone = Report.cpu(sender, () -> body.to(one + "&rate=" + FAN_RATE));
                double all = Report.cpu(sender, () -> body.to(many + "&rate=" + FAN_RATE));
                if (run >= Report.RUNS) {
                    first.add(alone);
                    further.add((all - alone) / (DESTINATIONS - 1));
                }
            }
            Report.ratio(
                    "CPU for each further destination of 1080p30",
                    further,
                    "the first, with its upload",
                    first,
                    1,
                    Report.CORE);
        }
    }

    /** Both transmitters send frames that lie ready in their memory, in the SDK's packets, to the same receiver program. */
    static void toAnSdkReceiver() throws IOException {
        if (SDK == null) {
            Report.line("Beside the CDI SDK", "skipped, since EFATX_CDI_TEST names no cdi_test");
            return;
        }
        try (Rig rig = new Rig(Provider.EFA, new JsonObject())) {
            Report.measure(() -> rig.throughput(Rig.counter(Rig.FRAME).put("packetSize", 8000), Report.RUN));
            List<Series> results = Report.measure(() -> fromEfatx(rig), Cost::fromSdk);
            Report.ratio(
                    "CPU for 2.4 Gbit/s to an SDK receiver, on the software device",
                    results.get(0),
                    "the SDK",
                    results.get(1),
                    1,
                    Report.CORE);
        }
    }

    private static double fromEfatx(Rig rig) {
        int port = Samples.freeUdpPort();
        try (Program _ = sdk(port, "--rx RAW", "IGNORE")) {
            JsonObject spec = Rig.counter(Rig.FRAME).put("remote", "127.0.0.1:" + port);
            spec.getJsonObject("source").put("rate", SDK_RATE);
            String path = rig.connect("sdk", spec);
            double cpu = atFullRate(rig.sender().process());
            rig.sender().call("DELETE", path, null);
            return cpu;
        }
    }

    private static double fromSdk() {
        int port = Samples.freeUdpPort();
        try (Program _ = sdk(port, "--rx RAW", "IGNORE");
                Program transmitter = sdk(port, "--tx RAW --remote_ip 127.0.0.1 --tx_timeout 2000000", "SAME")) {
            return atFullRate(transmitter.process());
        }
    }

    /** The CPU of a transmitter once it is under way. The device's own count shows that it keeps the rate. */
    private static double atFullRate(Process transmitter) {
        long idle = sentBytes();
        Samples.eventually().until(() -> sentBytes() > idle + (long) SDK_RATE * Rig.FRAME);
        long before = sentBytes();
        double cpu = Report.cpu(transmitter, Report.RUN);
        double share = (double) (sentBytes() - before) / Rig.FRAME / SDK_RATE / Report.RUN.toSeconds();
        if (share < 0.9) {
            throw new IllegalStateException("a transmitter kept only " + share + " of the rate");
        }
        return cpu;
    }

    private static Program sdk(int port, String role, String pattern) {
        String arguments =
                "--adapter EFA --local_ip 127.0.0.1 --no_payload_user_data -X --bind_ip 127.0.0.1 --dest_port " + port
                        + " --num_transactions 3600 --keep_alive --buffer_type LINEAR --rate " + SDK_RATE + " " + role
                        + " -S --payload_size " + Rig.FRAME + " --pattern " + pattern;
        return Program.start(
                Map.of("LD_LIBRARY_PATH", Path.of(SDK).resolveSibling("../lib").toString()),
                Stream.concat(Stream.of(SDK), Stream.of(arguments.split(" ", -1)))
                        .toList());
    }

    private static long sentBytes() {
        return Long.parseLong(
                Report.read(Path.of(System.getenv("SYSFS_PATH"), "class/infiniband/efa_0/ports/1/hw_counters/tx_bytes"))
                        .strip());
    }
}
