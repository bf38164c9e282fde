package dev.efatx.cluster;

import static io.vertx.core.http.HttpMethod.DELETE;
import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.POST;
import static io.vertx.core.http.HttpMethod.PUT;

import dev.efatx.config.Fields;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.http.Answer;
import dev.efatx.http.Call;
import dev.efatx.http.Route;
import io.vertx.core.Future;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.web.RoutingContext;
import java.util.ArrayList;
import java.util.List;

/** {@code /v1/nodes}: the list, each node's readings and events, and the refusal of all else. */
final class NodeRoutes {
    private static final String V1 = "/v1";
    private static final String NODE = "/v1/nodes/:node";

    private final Fleet fleet;
    private final List<Route> local;

    NodeRoutes(Fleet fleet, List<Route> local) {
        this.fleet = fleet;
        this.local = local;
    }

    List<Route> routes(List<Route> readings) {
        List<Route> routes = new ArrayList<>();
        routes.add(Route.json(GET, "/v1/nodes", this::list, "gone"));
        routes.add(Route.json(GET, NODE, call -> ok(view(fleet.present(call.path("node"))))));
        for (Route route : readings) {
            routes.add(new Route(
                    route.method(),
                    below(route),
                    route.parameters(),
                    false,
                    new Route.Json(call -> fleet.ask(call.path("node"), Question.of(route, call)))));
        }
        for (Route route : local) {
            if (route.path().equals("/v1/events") && route.action() instanceof Route.Raw events) {
                routes.add(Route.raw(
                        GET,
                        below(route),
                        (context, call) -> events.handler().apply(context, onlyFromItsNode(call)),
                        "types",
                        "since",
                        "follow"));
            }
        }
        // Every parameter is let through, so that the caller hears the real objection.
        String[] parameters = local.stream()
                .flatMap(route -> route.parameters().stream())
                .distinct()
                .toArray(String[]::new);
        for (HttpMethod method : List.of(GET, PUT, HttpMethod.PATCH, POST, DELETE)) {
            routes.add(Route.raw(method, NODE + "/*", this::refuse, parameters));
        }
        return List.copyOf(routes);
    }

    private Future<Answer> list(Call call) {
        JsonArray nodes = new JsonArray();
        fleet.members().forEach(member -> nodes.add(view(member)));
        if (call.query().flag("gone", false)) {
            fleet.gone().forEach((member, how) -> nodes.add(view(member).put("gone", how)));
        }
        return ok(nodes);
    }

    private static String below(Route route) {
        return NODE + route.path().substring(V1.length());
    }

    private static Future<Answer> ok(Object json) {
        return Future.succeededFuture(Answer.ok(json));
    }

    private JsonObject view(Member member) {
        return member.toJson().put("self", fleet.isSelf(member.name()));
    }

    /** A node that has gone still has a history here, and may come back. */
    private Call onlyFromItsNode(Call call) {
        String node = fleet.known(call.path("node")).name();
        return new Call(call.path(), Fields.of(call.query().json().copy().put("node", node)), call.body());
    }

    private Future<?> refuse(RoutingContext context, Call call) {
        Member member = fleet.known(call.path("node"));
        String path = context.normalizedPath().replaceFirst("^/v1/nodes/[^/]*", V1);
        if (local.stream().noneMatch(route -> path.matches(route.path().replaceAll(":\\w+", "[^/]+") + "/?"))) {
            throw Problem.NOT_FOUND.because("no route " + Values.quote(path) + " on a node: /openapi.yaml lists them");
        }
        throw SharedRoutes.refusal(member, path);
    }
}
