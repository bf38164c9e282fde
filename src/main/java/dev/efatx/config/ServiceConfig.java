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
        @Nullable HttpConfig http,
        LinksConfig links,
        Loops transmit,
        Loops receive,
        LogConfig log,
        Limits limits,
        List<Path> fileRoots,
        @Nullable Path stateDir,
        List<Cidr> allowedRemotes,
        List<Cidr> allowedSenders,
        Duration drainTimeout,
        @Nullable ClusterConfig cluster,
        Map<String, RegionSpec> regions,
        Map<String, ReceiverSpec> receivers,
        Map<String, EndpointSpec> endpoints) {

    /**
     * The transmit verticles, or the receive verticles.
     *
     * @param busyPoll whether they poll without ever sleeping, which costs each a core
     */
    public record Loops(int verticles, boolean busyPoll) {
        static Loops read(Fields fields) {
            fields.only("verticles", "busyPoll");
            return new Loops(fields.integer("verticles", 1, 256, 1), fields.flag("busyPoll", false));
        }
    }

    public static ServiceConfig read(JsonObject document) {
        Fields fields = Fields.of(document)
                .only(
                        "http",
                        "links",
                        "transmit",
                        "receive",
                        "log",
                        "limits",
                        "fileRoots",
                        "stateDir",
                        "allowedRemotes",
                        "allowedSenders",
                        "drainTimeout",
                        "cluster",
                        "regions",
                        "receivers",
                        "endpoints");
        ServiceConfig config = new ServiceConfig(
                document.containsKey("http") ? HttpConfig.read(fields.object("http")) : null,
                LinksConfig.read(fields.object("links")),
                Loops.read(fields.object("transmit")),
                Loops.read(fields.object("receive")),
                LogConfig.read(fields.object("log")),
                Limits.read(fields.object("limits")),
                fields.list("fileRoots", Values::path),
                fields.optional("stateDir", Values::path),
                fields.has("allowedRemotes") ? fields.list("allowedRemotes", Cidr::parse) : Cidr.ANYWHERE,
                fields.has("allowedSenders") ? fields.list("allowedSenders", Cidr::parse) : Cidr.ANYWHERE,
                fields.duration("drainTimeout", Duration.ZERO, Duration.ofSeconds(5)),
                fields.has("cluster") ? ClusterConfig.read(fields.object("cluster")) : null,
                fields.entries("regions", Values::name, RegionSpec::read),
                fields.entries("receivers", Values::name, ReceiverSpec::read),
                fields.entries("endpoints", Values::name, EndpointSpec::read));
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
