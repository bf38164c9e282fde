package dev.efatx.http;

import dev.efatx.core.Problem;
import dev.efatx.node.Node;
import io.vertx.core.Future;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.json.JsonObject;
import java.util.List;

/** Liveness and readiness. Neither depends on what peers do. */
public final class ProbeRoutes {
    private final Node node;

    public ProbeRoutes(Node node) {
        this.node = node;
    }

    public List<Route> routes() {
        return List.of(
                Route.json(
                                HttpMethod.GET,
                                "/healthz",
                                _ -> node.isStuck()
                                        ? Future.failedFuture(Problem.UNAVAILABLE.because(
                                                "an event loop has not turned for " + Node.STUCK_SECONDS
                                                        + "s: the log has its stack; restart the service"))
                                        : status("ok"))
                        .opened(),
                Route.json(
                                HttpMethod.GET,
                                "/readyz",
                                _ -> node.resources().isDraining()
                                        ? Future.failedFuture(Problem.DRAINING.because("the service is shutting down"))
                                        : status("ready"))
                        .opened());
    }

    private static Future<Answer> status(String status) {
        return Future.succeededFuture(Answer.ok(JsonObject.of("status", status)));
    }
}
