package dev.efatx.server;

import dev.efatx.config.Binder;
import dev.efatx.config.Declared;
import dev.efatx.config.HttpConfig;
import dev.efatx.config.MergePatch;
import dev.efatx.config.ServiceConfig;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.node.Reload;
import dev.efatx.node.Resources;
import io.vertx.core.Future;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the configuration, the token and the certificate again. It belongs to the HTTP verticle's context. */
final class Reloader {
    private static final Logger LOG = LoggerFactory.getLogger(Reloader.class);

    /** The settings under {@code http} that hold at once. */
    private static final Pattern IN_PLACE = Pattern.compile("http\\.(tokenFile|allowAnonymous|allowedHosts|tls\\..*)");

    private record Read(
            ServiceConfig config,
            @Nullable HttpConfig http,
            @Nullable Secrets secrets) {}

    private final ServiceConfig started;
    private final Supplier<ServiceConfig> source;
    private final Reload reload;
    private final BiFunction<HttpConfig, Secrets, Future<?>> secure;
    private Declared declared;
    private Future<?> last = Future.succeededFuture();

    /** The source blocks, and refuses by throwing. */
    Reloader(
            ServiceConfig started,
            Supplier<ServiceConfig> source,
            Resources resources,
            BiFunction<HttpConfig, Secrets, Future<?>> secure) {
        this.started = started;
        this.source = source;
        this.secure = secure;
        reload = new Reload(resources);
        declared = Declared.of(started);
    }

    /** One at a time. Gives what was added, changed and removed, and what needs a restart. */
    Future<JsonObject> reload() {
        Future<JsonObject> next = last.transform(_ -> LoopVerticle.blocking(this::read))
                .compose(this::apply)
                .recover(failure -> Future.failedFuture(
                        Problem.INVALID.because("nothing was reloaded: " + Problem.detail(failure))))
                .onSuccess(result -> LOG.info("reloaded: {}", result.encode()))
                .onFailure(failure -> LOG.error("{}", Values.printable(Problem.detail(failure))));
        last = next;
        return next;
    }

    private Read read() {
        ServiceConfig config = source.get();
        HttpConfig now = started.http();
        if (now == null || config.http() == null) {
            return new Read(config, null, null);
        }
        // It goes on listening where and how it does, so the rest must be safe there.
        JsonObject settings =
                Binder.write(config.http()).put("listen", now.listen().toString());
        if (now.tls() == null || config.http().tls() == null) {
            settings.put("tls", now.tls() == null ? null : Binder.write(now.tls()));
        }
        HttpConfig http = Binder.read(settings, HttpConfig.class);
        return new Read(config, http, Secrets.read(http));
    }

    private Future<JsonObject> apply(Read read) {
        Declared next = Declared.of(read.config);
        List<Declared.Difference> differences = declared.until(next);
        JsonObject result = JsonObject.of(
                "added",
                new JsonArray(),
                "changed",
                new JsonArray(),
                "removed",
                new JsonArray(),
                "needsRestart",
                new JsonArray());
        differences.forEach(difference -> result.getJsonArray(difference.verb()).add(difference.path()));
        paths(MergePatch.between(Binder.write(started), Binder.write(read.config)), "", Binder.write(started))
                .filter(path -> !IN_PLACE.matcher(path).matches())
                .forEach(result.getJsonArray("needsRestart")::add);
        return reload.apply(next, differences)
                .compose(_ -> {
                    declared = next;
                    return read.http == null || read.secrets == null
                            ? Future.succeededFuture()
                            : secure.apply(read.http, read.secrets);
                })
                .map(result);
    }

    private static java.util.stream.Stream<String> paths(JsonObject patch, String prefix, JsonObject old) {
        return patch.fieldNames().stream()
                .filter(name -> !Declared.KINDS.contains(prefix + name))
                .flatMap(name -> patch.getValue(name) instanceof JsonObject nested
                                && old.getValue(name) instanceof JsonObject was
                        ? paths(nested, prefix + name + ".", was)
                        : java.util.stream.Stream.of(prefix + name));
    }
}
