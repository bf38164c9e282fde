package dev.efatx.cli;

import dev.efatx.config.Fields;
import dev.efatx.config.PayloadFormat;
import dev.efatx.config.ReceiverSpec;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.events.EventType;
import dev.efatx.node.Node;
import dev.efatx.rx.ReceiverHandle;
import dev.efatx.rx.Receivers;
import dev.efatx.rx.output.FileOutput;
import dev.efatx.rx.output.Output;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code efatx receive}. */
@Command(
        name = "receive",
        description =
                "Receives without a service, until --count, --once, SIGTERM or Ctrl-C, and prints the figures as JSON.")
final class ReceiveCommand implements Callable<Integer> {
    @Option(names = "--listen", required = true, paramLabel = "HOST:PORT", description = "The UDP control port.")
    private String listen;

    @Option(
            names = "--provider",
            paramLabel = "P",
            description = "auto (the default), efa, efa-direct, tcp, sockets or verbs.")
    private @Nullable String provider;

    @Option(
            names = "--out",
            paramLabel = "FILE",
            description = "Where payloads go; - for standard output (default: discard them).")
    private @Nullable String out;

    @Option(names = "--append", description = "Add to the file instead of starting it afresh.")
    private boolean append;

    @Option(names = "--count", paramLabel = "N", description = "Stop after this many payloads.")
    private @Nullable String count;

    @Option(names = "--stream", paramLabel = "ID", description = "Write and count only this stream.")
    private @Nullable String stream;

    @Option(
            names = "--format",
            paramLabel = "F",
            description = "What to write: cdi (the default), nut, wav, records, json, or a pixel or sample format.")
    private @Nullable String format;

    @Option(names = "--once", description = "Stop when the first transmitter has left: with 0 after a goodbye, else 1.")
    private boolean once;

    @Override
    public Integer call() {
        ReceiverSpec spec = ReceiverSpec.read(new JsonObject()
                .put("listen", listen)
                .put("provider", provider)
                .put("stream", stream)
                .put("format", format));
        long limit = Fields.of(new JsonObject().put("--count", count))
                .get("--count", text -> Values.integer(text, 1, Long.MAX_VALUE), Long.MAX_VALUE);
        if (append && out == null) {
            throw Problem.INVALID.because("--append needs --out");
        }
        Logs.configure("info");
        Node node = Runtimes.node(new JsonObject());
        ReceiverHandle receiver = node.resources()
                .putReceiver("receive", spec, new Receivers.Target(output(spec.format()), limit), true)
                .await();
        Promise<Void> end = Promise.promise();
        receiver.done().onComplete(_ -> end.tryComplete());
        Future<Boolean> left =
                once ? receiver.firstLeft() : Promise.<Boolean>promise().future();
        left.onComplete(_ -> end.tryComplete());
        // Standard output cannot be opened again, so once that fails there is nothing left to do.
        if ("-".equals(out)) {
            node.vertx().eventBus().<JsonObject>localConsumer(EventType.ERRORS.address(), error -> {
                if (error.body().getString("code").equals("sink")) {
                    end.tryComplete();
                }
            });
        }
        return Runtimes.untilSignal(end::tryComplete, () -> {
            System.err.println("efatx is receiving on " + receiver.address());
            Progress.await(end.future(), () -> receiver.view().map(view -> view.getJsonObject("stats")));
            boolean lost = left.succeeded() && !left.result();
            node.resources().deleteReceiver(receiver.name()).await();
            JsonObject view = receiver.view().await();
            JsonObject stats = view.getJsonObject("stats");
            stats.put("missing", total(view, "missing")).put("gaps", total(view, "gaps"));
            System.err.printf(
                    "efatx received %d payloads, %d bytes; %d missing in %d gaps, %d failed%s%n",
                    stats.getLong("payloads"),
                    stats.getLong("bytes"),
                    stats.getLong("missing"),
                    stats.getLong("gaps"),
                    stats.getLong("failed"),
                    lost ? "; the transmitter was lost without a goodbye" : "");
            ("-".equals(out) ? System.err : System.out)
                    .println(stats.put("streams", view.getJsonObject("streams")).encode());
            return lost || stats.getJsonObject("failedByCause").containsKey("sink") ? 1 : 0;
        });
    }

    private static long total(JsonObject view, String figure) {
        return view.getJsonObject("streams").stream()
                .mapToLong(stream -> ((JsonObject) stream.getValue()).getLong(figure))
                .sum();
    }

    private Output.@Nullable Opener output(PayloadFormat as) {
        if (out == null) {
            return null;
        }
        return out.equals("-")
                ? () -> FileOutput.standardOutput(as)
                : FileOutput.opener(Path.of(out), as, FileRoots.ANYWHERE, append);
    }
}
