package dev.efatx.config;

import dev.efatx.core.Cidr;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A whole service's settings.
 *
 * @param http null for no HTTP server
 * @param cluster null for a node on its own
 * @param stateDir where what HTTP callers create is kept; null to forget it
 * @param drainTimeout how long pending payloads get at shutdown
 */
public record ServiceConfig(
        @Setting(bare = true) @Nullable HttpConfig http,
        LinksConfig links,
        Loops transmit,
        Loops receive,
        LogConfig log,
        Limits limits,
        List<Path> fileRoots,
        @Nullable Path stateDir,
        @Setting(or = "0.0.0.0/0") List<Cidr> allowedRemotes,
        @Setting(or = "0.0.0.0/0") List<Cidr> allowedSenders,
        @Setting(or = "5s") Duration drainTimeout,
        @Nullable ClusterConfig cluster,
        Map<String, RegionSpec> regions,
        Map<String, ReceiverSpec> receivers,
        Map<String, EndpointSpec> endpoints) {

    /**
     * The transmit verticles, or the receive verticles.
     *
     * @param busyPoll whether they poll without ever sleeping, which costs each a core
     */
    public record Loops(
            @Setting(min = "1", max = "256", or = "1") int verticles,
            @Setting(or = "false") boolean busyPoll) {}

    public static ServiceConfig read(JsonObject document) {
        ServiceConfig config = Binder.read(document, ServiceConfig.class);
        config.limits.check(config.endpoints, config.receivers, config.regions.size());
        return config;
    }

    /** Parses a configuration file, which may be YAML or JSON. */
    public static JsonObject load(Path file) {
        try {
            return Documents.yaml(Files.readAllBytes(file), Values.printable(file.toString()));
        } catch (IOException e) {
            throw Problem.INVALID.because("cannot read " + Values.quote(file.toString()) + ": " + FileRoots.reason(e));
        }
    }
}
