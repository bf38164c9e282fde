package dev.efatx.http;

import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.concurrent.Callable;

/** The API's description, and Swagger UI to browse it. The page is open, since a browser cannot load it with a token. */
public final class OpenApiRoutes {
    private static final String OWN = "/dev/efatx/openapi/";
    private static final String SCRIPT = "text/javascript; charset=utf-8";

    /** Holds the page to this service, whatever Swagger UI would like to call. */
    private static final String POLICY =
            "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'";

    public List<Route> routes() {
        return List.of(
                Route.raw(
                        HttpMethod.GET,
                        "/openapi.yaml",
                        (context, _) -> send(context, "application/yaml", () -> ClassPath.read(OWN + "openapi.yaml"))),
                Route.raw(
                                HttpMethod.GET,
                                "/docs",
                                // The page's URLs are relative, so that it works below a proxy's prefix.
                                (context, _) ->
                                        context.request().resume().path().endsWith("/")
                                                ? context.redirect("../docs")
                                                : send(
                                                        context,
                                                        "text/html; charset=utf-8",
                                                        () -> ClassPath.read(OWN + "index.html")))
                        .opened(),
                Route.raw(HttpMethod.GET, "/docs/:file", (context, call) -> file(context, call.path("file")))
                        .opened());
    }

    private Future<?> file(RoutingContext context, String name) {
        return switch (name) {
            case "start.js" -> send(context, SCRIPT, () -> ClassPath.read(OWN + name));
            case "swagger-ui-bundle.js" ->
                send(context, SCRIPT, () -> ClassPath.readWebJar("org.webjars", "swagger-ui", name));
            case "swagger-ui.css" ->
                send(context, "text/css; charset=utf-8", () -> ClassPath.readWebJar("org.webjars", "swagger-ui", name));
            default -> throw Problem.NOT_FOUND.because("the page at /docs has no file " + Values.quote(name));
        };
    }

    private Future<?> send(RoutingContext context, String type, Callable<Buffer> content) {
        if (!context.request().isEnded()) {
            context.request().resume();
        }
        return context.vertx().executeBlocking(content, false).onSuccess(bytes -> {
            if (!context.response().closed()) {
                context.response()
                        .putHeader(HttpHeaders.CONTENT_TYPE, type)
                        .putHeader("Content-Security-Policy", POLICY)
                        .putHeader("X-Content-Type-Options", "nosniff")
                        .end(bytes);
            }
        });
    }
}
