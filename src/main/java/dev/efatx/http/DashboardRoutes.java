package dev.efatx.http;

import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.ext.web.RoutingContext;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** The dashboard's static files. They hold no figures, so they need no token. Each is read when it is first asked for. */
public final class DashboardRoutes {
    /** Only our own files run or are asked, no text can become markup, and no other site may frame the buttons. */
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
            + "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
            + "require-trusted-types-for 'script'";

    private static final Pattern NAME = Pattern.compile("[a-z]+\\.(js|css|svg)");
    private static final Map<String, String> UPLOT = Map.of("uplot.js", "uPlot.esm.js", "uplot.css", "uPlot.min.css");

    private final Map<String, Buffer> files = new ConcurrentHashMap<>();

    public List<Route> routes() {
        return List.of(
                Route.raw(HttpMethod.GET, "/", (context, _) -> serve(context, "index.html"))
                        .opened(),
                Route.raw(HttpMethod.GET, "/dashboard/:file", (context, call) -> {
                            String name = call.path("file");
                            return NAME.matcher(name).matches()
                                    ? serve(context, name)
                                    : Future.failedFuture(missing(name));
                        })
                        .opened());
    }

    private Future<?> serve(RoutingContext context, String name) {
        Buffer known = files.get(name);
        Future<Buffer> content = known != null
                ? Future.succeededFuture(known)
                : context.vertx().executeBlocking(() -> read(name), false);
        return content.onSuccess(bytes -> {
            files.put(name, bytes);
            context.request().resume();
            context.response()
                    .putHeader(HttpHeaders.CONTENT_TYPE, type(name))
                    // A page from before an upgrade must not meet modules from after it.
                    .putHeader(HttpHeaders.CACHE_CONTROL, "no-cache")
                    .putHeader("Content-Security-Policy", POLICY)
                    .putHeader("X-Content-Type-Options", "nosniff")
                    .end(bytes);
        });
    }

    private static String type(String name) {
        return switch (name.substring(name.indexOf('.'))) {
            case ".html" -> "text/html; charset=utf-8";
            case ".css" -> "text/css; charset=utf-8";
            case ".svg" -> "image/svg+xml";
            default -> "text/javascript; charset=utf-8";
        };
    }

    private static Buffer read(String name) throws IOException {
        return UPLOT.containsKey(name)
                ? ClassPath.readWebJar("org.webjars.npm", "uplot", "dist/" + UPLOT.get(name))
                : ClassPath.read("/dev/efatx/dashboard/" + name);
    }

    private static RuntimeException missing(String name) {
        return Problem.NOT_FOUND.because("the dashboard has no file " + Values.quote(name));
    }
}
