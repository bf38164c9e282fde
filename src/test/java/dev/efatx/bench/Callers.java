package dev.efatx.bench;

import dev.efatx.cli.bench.ChildService;
import dev.efatx.cli.bench.Rig;
import dev.efatx.cli.bench.Series;
import dev.efatx.fabric.Provider;
import dev.efatx.testing.Program;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** What a caller gets, by each way in, with every default. */
final class Callers {
    private static final int SMALL = 256;
    private static final int LARGEST_MTU = 65_504;

    private Callers() {}

    static void upload() throws IOException {
        int frames = 400;
        try (Rig rig = new Rig(Provider.TCP, new JsonObject());
                Uploads body = new Uploads(frames);
                Program relay = Program.start(System.getProperty("efatx.relay"), Rig.FRAME)) {
            String peer = urlOf(relay);
            String stream = Uploads.stream(rig, rig.connect("upload", new JsonObject()));
            List<Series> results = Report.measure(() -> frames / body.to(stream), () -> frames / body.to(peer));
            Report.ratio("1080p by POST /stream", results.get(0), "a C relay", results.get(1), 1, "frames/s");
        }
    }

    static void write() throws IOException {
        try (Rig rig = new Rig(Provider.TCP, new JsonObject());
                Peer caller = new Peer(
                        WritingVerticle.class.getName(),
                        rig.receiver().get(Rig.RECEIVER).getString("listen"));
                AeronPair aeron = new AeronPair(LARGEST_MTU)) {
            List<Series> results = Report.measure(
                    () -> caller.begin(SMALL, Report.RUN).result(), () -> aeron.throughput(SMALL, Report.RUN));
            Report.ratio("256 bytes by Endpoint.write", results.get(0), "Aeron", results.get(1), 1e-6, "million/s");
        }
    }

    static void post() throws IOException {
        Path script = Files.writeString(
                Files.createTempFile("efatx-bench-", ".lua"),
                "wrk.method = 'POST'\nwrk.body = string.rep('x', " + SMALL + ")\n");
        try (Rig rig = new Rig(Provider.TCP, new JsonObject());
                Program server = Program.start(Map.of(), ChildService.java(AnsweringServer.class.getName()))) {
            String peer = urlOf(server);
            String payloads = rig.sender().url() + rig.connect("post", new JsonObject()) + "/payloads";
            Report.measure(() -> wrk(script, payloads));
            List<Series> results = Report.measure(() -> wrk(script, payloads), () -> wrk(script, peer));
            Report.ratio(
                    "256 bytes by POST /payloads on 64 connections",
                    results.get(0),
                    "a server that only answers",
                    results.get(1),
                    1e-3,
                    "thousand/s");
        } finally {
            Files.delete(script);
        }
    }

    /** Answers a second, all of which must be 200. */
    private static double wrk(Path script, String url) {
        String said = Program.output("wrk", "-t1", "-c64", "-d" + Report.RUN.toSeconds(), "-s", script, url);
        if (said.contains("Non-2xx") || said.contains("Socket errors")) {
            throw new IllegalStateException(said);
        }
        return Double.parseDouble(said.replaceFirst("(?s).*Requests/sec: *([\\d.]+).*", "$1"));
    }

    private static String urlOf(Program server) {
        return "http://127.0.0.1:" + server.awaitOutput("(?m)^(\\d+)\n").group(1) + "/peer";
    }
}
