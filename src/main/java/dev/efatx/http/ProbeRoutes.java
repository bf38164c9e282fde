package dev.efatx.http;

import dev.efatx.core.Problem;
import io.vertx.core.Future;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Liveness and readiness. Neither depends on what peers do. */
public final class ProbeRoutes {
    private final BooleanSupplier draining;

    public ProbeRoutes(BooleanSupplier draining) {
        this.draining = draining;
    }

    public List<Route> routes() {
        return List.of(
                Route.json(HttpMethod.GET, "/healthz", _ -> status("ok")).opened(),
                Route.json(
                                HttpMethod.GET,
                                "/readyz",
                                _ -> draining.getAsBoolean()
                                        ? Future.failedFuture(Problem.DRAINING.because("the service is shutting down"))
                                        : status("ready"))
                        .opened());
    }

    private static Future<Answer> status(String status) {
        return Future.succeededFuture(Answer.ok(JsonObject.of("status", status)));
    }
}
