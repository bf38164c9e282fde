package dev.efatx.cli;

import dev.efatx.config.Layers;
import dev.efatx.config.ServiceConfig;
import dev.efatx.core.Values;
import dev.efatx.fabric.Libfabric;
import dev.efatx.fabric.Signals;
import dev.efatx.server.Server;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code efatx serve}. */
@Command(
        name = "serve",
        description = "Runs the service until SIGTERM or Ctrl-C. SIGHUP reloads its configuration.",
        footer = "%nVariables such as EFATX_HTTP_LISTEN and EFATX_STATE_DIR win over the file.")
final class ServeCommand implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(ServeCommand.class);

    @Option(names = "--config", paramLabel = "FILE", description = "The configuration, in YAML or JSON.")
    private @Nullable Path file;

    @Option(names = "--listen", paramLabel = "HOST:PORT", description = "The HTTP address (default: 127.0.0.1:8080).")
    private @Nullable String listen;

    @Option(
            names = "--check",
            description = "Only check the configuration and the token, TLS and state files that it names.")
    private boolean check;

    private final Map<String, Progress> figures = new HashMap<>();

    @Override
    public Integer call() {
        ServiceConfig config = configuration();
        if (check) {
            Server.check(config);
            System.out.printf(
                    "the configuration is valid; endpoints: %d, receivers: %d, regions: %d%n",
                    config.endpoints().size(),
                    config.receivers().size(),
                    config.regions().size());
            return 0;
        }
        Logs.configure(config.log().level(), config.log().json());
        Vertx vertx = Runtimes.vertx(config);
        Future<Server> starting = Server.start(vertx, config, this::configuration, Libfabric.instance());
        Signals.onHangUp(() -> starting.onSuccess(Server::reload));
        Server server = starting.await();
        if (config.log().figures() != null) {
            vertx.setPeriodic(
                    config.log().figures().toMillis(),
                    _ -> server.node().resources().endpointViews().onSuccess(this::logFigures));
        }
        CompletableFuture<Void> signal = new CompletableFuture<>();
        return Runtimes.untilSignal(() -> signal.complete(null), () -> {
            String example = config.endpoints().keySet().stream()
                    .findFirst()
                    .map(name -> "/v1/endpoints/" + name)
                    .orElse("/v1/endpoints");
            String header = config.http() != null && config.http().tokenFile() != null
                    ? "-H \"Authorization: Bearer $TOKEN\" "
                    : "";
            System.out.printf(
                    "efatx is listening on %s%nTry: curl %s%s%s%n", server.url(), header, server.url(), example);
            signal.join();
            LOG.info("shutting down");
            server.close().await();
            return 0;
        });
    }

    /** The flag wins over the environment, and that over the file. */
    private ServiceConfig configuration() {
        Layers layers = new Layers(file == null ? new JsonObject() : ServiceConfig.load(file), Values.text(file));
        layers.addEnvironment(System.getenv());
        if (listen != null) {
            layers.add("--listen", "http.listen", listen);
        }
        return layers.read();
    }

    private void logFigures(JsonArray endpoints) {
        for (int i = 0; i < endpoints.size(); i++) {
            JsonObject endpoint = endpoints.getJsonObject(i);
            JsonObject stats = endpoint.getJsonObject("stats");
            long payloads = stats.getLong("delivered") + stats.getLong("sent");
            Progress progress = figures.computeIfAbsent(endpoint.getString("name"), _ -> new Progress());
            boolean known = progress.hasMoved(0);
            boolean moved = progress.hasMoved(payloads);
            String line = progress.describe(payloads, stats.getLong("bytes"));
            if (known && moved) {
                LOG.info(
                        "{}: {}; median latency {} us, {} failed, {} late",
                        endpoint.getString("name"),
                        line,
                        stats.getJsonObject("latencyMicros").getLong("p50"),
                        stats.getLong("failed"),
                        stats.getLong("late"));
            }
        }
    }
}
