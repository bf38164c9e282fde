package dev.efatx.cli;

import dev.efatx.api.SendOptions;
import dev.efatx.config.Documents;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.Fields;
import dev.efatx.config.PayloadFormat;
import dev.efatx.core.Problem;
import dev.efatx.core.Rate;
import dev.efatx.core.Values;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.node.Caller;
import dev.efatx.node.Node;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.input.Upload;
import dev.efatx.tx.input.UploadStats;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code efatx send}. */
@Command(
        name = "send",
        description = "Sends a file or standard input, without a service, and prints the figures as JSON.")
final class SendCommand implements Callable<Integer> {
    @Option(
            names = "--to",
            required = true,
            paramLabel = "HOST:PORT",
            description = "The receiver's UDP control port. Give it once for each receiver.")
    private List<String> to;

    @Option(
            names = "--require",
            paramLabel = "WHICH",
            description = "With several receivers: all (the default) or any must have each payload.")
    private @Nullable String require;

    @Option(
            names = "--format",
            paramLabel = "F",
            defaultValue = "cdi",
            description = "What the input is: cdi (the default), nut, wav, records, json, or a pixel or sample format.")
    private String format;

    @Option(
            names = "--streams",
            paramLabel = "YAML",
            description = "The streams, for bare frames or samples: '{1: {audio: {order: ST}}}'.")
    private @Nullable String streams;

    @Option(
            names = "--provider",
            paramLabel = "P",
            description = "auto (the default), efa, efa-direct, tcp, sockets or verbs.")
    private @Nullable String provider;

    @Option(names = "--payload-size", paramLabel = "N", description = "The size to cut the input into (default: 1MiB).")
    private @Nullable String payloadSize;

    @Option(
            names = "--packet-size",
            paramLabel = "N",
            description = "The packet size (default: the best for provider and peer).")
    private @Nullable String packetSize;

    @Option(
            names = "--rate",
            paramLabel = "R",
            description = "Payloads a second, such as 60 or 60000/1001 (default: flat out).")
    private @Nullable String rate;

    @Option(names = "--timeout", paramLabel = "T", description = "How long to wait while nothing moves (default: 10s).")
    private @Nullable String timeout;

    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            defaultValue = "-",
            description = "The input; - or nothing for standard input.")
    private String file;

    @Override
    public Integer call() {
        Fields flags = Fields.of(new JsonObject()
                .put("--payload-size", payloadSize)
                .put("--rate", rate)
                .put("--format", format));
        SendOptions options = SendOptions.DEFAULT.withFormat(
                flags.required("--format", PayloadFormat::parse).toString());
        Integer size = flags.size("--payload-size", EndpointSpec.LARGEST_QUEUE);
        Upload.Pacing pacing = new Upload.Pacing(flags.optional("--rate", Rate::parse), true);
        EndpointSpec spec = EndpointSpec.read(new JsonObject()
                .mergeIn(destinations())
                .put("require", require)
                .put(
                        "streams",
                        streams == null ? null : Documents.yaml(streams.getBytes(StandardCharsets.UTF_8), "--streams"))
                .put("provider", provider)
                .put("packetSize", packetSize)
                .put("timeout", timeout)
                .put("queueSize", size == null ? null : Math.clamp(2L * size, 64 << 20, EndpointSpec.LARGEST_QUEUE)));
        InputStream in = open();
        Node node = Runtimes.node(new JsonObject());
        // Whatever goes wrong ends the upload, and is said once, at the end.
        node.events().errorHandler(_ -> {});
        EndpointHandle endpoint =
                node.resources().putEndpoint("send", spec, Caller.OWNER).await().resource();
        Upload upload = endpoint.writer().stream(size, pacing, options);
        Future<Long> read = LoopVerticle.blocking(() -> upload.pipe(in, Long.MAX_VALUE))
                .onSuccess(_ -> upload.end())
                .onFailure(_ -> upload.breakOff());
        return Runtimes.untilSignal(() -> node.resources().stopEndpoint("send"), () -> {
            UploadStats result = Progress.await(
                    upload.result(),
                    () -> endpoint.view()
                            .map(view -> view.getJsonObject("stats"))
                            .map(stats -> stats.put("payloads", stats.getLong("delivered") + stats.getLong("sent"))));
            node.close().await();
            System.out.println(result.toJson().encode());
            String failure = read.failed()
                    ? "cannot read " + Values.quote(file) + ": " + Problem.detail(read.cause())
                    : result.error() != null
                            ? Problem.detail(result.error())
                            : result.payloads() == 0 ? "the input is empty, and CDI has no empty payload" : null;
            if (failure != null) {
                System.err.println("efatx: " + Values.printable(failure));
            }
            return failure == null ? 0 : 1;
        });
    }

    private JsonObject destinations() {
        JsonObject byName = new JsonObject();
        to.stream()
                .distinct()
                .forEach(remote -> byName.put("to" + (byName.size() + 1), JsonObject.of("remote", remote)));
        return byName.size() == 1 ? JsonObject.of("remote", to.getFirst()) : JsonObject.of("destinations", byName);
    }

    private InputStream open() {
        try {
            return file.equals("-") ? System.in : new FileInputStream(file);
        } catch (FileNotFoundException e) {
            throw Problem.INVALID.because("cannot read " + Problem.detail(e));
        }
    }
}
