package dev.efatx.cli.bench;

import dev.efatx.core.Problem;
import dev.efatx.fabric.Provider;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** A sending service and a receiving one that discards. They live through many runs, so that their code is compiled. */
public final class Rig implements AutoCloseable {
    /** A 1080p frame of 10-bit 4:2:2. */
    public static final int FRAME = 5_184_000;

    public static final String RECEIVER = "/v1/receivers/bench";

    /** The same as the bare C peer allows itself. */
    private static final Duration WARM_UP = Duration.ofMillis(500);

    private final Provider provider;
    private final ChildService sender;
    private final ChildService receiver;
    private String remote = "";

    /** Starts both services with these settings. */
    public Rig(Provider provider, JsonObject settings) throws IOException {
        this.provider = provider;
        sender = new ChildService(settings);
        receiver = new ChildService(settings);
        renewReceiver();
    }

    public static void pause(Duration length) {
        for (long end = System.nanoTime() + length.toNanos(); System.nanoTime() < end; ) {
            LockSupport.parkNanos(end - System.nanoTime());
        }
    }

    /** The part of an endpoint's spec that makes it send the counter pattern flat out. */
    public static JsonObject counter(int payloadSize) {
        return JsonObject.of("source", JsonObject.of("pattern", "counter", "payloadSize", payloadSize));
    }

    public ChildService sender() {
        return sender;
    }

    public ChildService receiver() {
        return receiver;
    }

    /** Replaces the receiver, so that its figures start afresh. */
    public void renewReceiver() {
        if (!remote.isEmpty()) {
            receiver.call("DELETE", RECEIVER, null);
        }
        remote = receiver.call("PUT", RECEIVER, JsonObject.of("listen", "127.0.0.1:0", "provider", provider.toString()))
                .getString("listen");
    }

    /** Creates an endpoint, to the receiver unless the spec says otherwise, and gives its path. */
    public String start(String name, JsonObject spec) {
        String path = "/v1/endpoints/" + name;
        sender.call(
                "PUT",
                path,
                JsonObject.of("remote", remote, "provider", provider.toString()).mergeIn(spec));
        return path;
    }

    /** The same, once it is connected. */
    public String connect(String name, JsonObject spec) {
        String path = start(name, spec);
        sender.get(path + "?waitFor=connected&timeout=30s");
        return path;
    }

    /** Payloads a second that the receiver has confirmed, from an endpoint with a source. */
    public double throughput(JsonObject spec, Duration length) {
        String path = connect("bench", spec);
        pause(WARM_UP);
        JsonObject before = sender.get(path).getJsonObject("stats");
        long start = System.nanoTime();
        pause(length);
        JsonObject after = sender.get(path).getJsonObject("stats");
        double seconds = (System.nanoTime() - start) / 1e9;
        sender.call("DELETE", path, null);
        if (after.getLong("failed") > 0) {
            throw Problem.PAYLOAD_FAILED.because(
                    "payloads failed during the benchmark: " + after.getJsonObject("failedByCause"));
        }
        return (after.getLong("delivered") - before.getLong("delivered")) / seconds;
    }

    @Override
    public void close() {
        sender.close();
        receiver.close();
    }
}
