package dev.efatx.http;

import static io.vertx.core.http.HttpMethod.DELETE;
import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.PUT;

import dev.efatx.config.RegionSpec;
import dev.efatx.core.Values;
import dev.efatx.node.Caller;
import dev.efatx.node.Resources;
import dev.efatx.node.SharedRegions;
import io.vertx.core.Future;
import io.vertx.core.json.JsonArray;
import java.util.List;

/** Creates, reads and deletes regions. */
public final class RegionRoutes {
    private static final String REGION = "/v1/regions/:name";

    private final Resources resources;

    public RegionRoutes(Resources resources) {
        this.resources = resources;
    }

    public List<Route> routes() {
        return List.of(
                Route.json(
                        GET,
                        "/v1/regions",
                        _ -> ok(new JsonArray(resources.regions().all().stream()
                                .map(SharedRegions.Entry::toJson)
                                .toList()))),
                Route.json(
                        GET,
                        REGION,
                        call -> ok(resources.regions().get(call.path("name")).toJson())),
                Route.json(PUT, REGION, this::put),
                Route.json(
                        DELETE,
                        REGION,
                        call -> resources.deleteRegion(call.path("name")).map(Answer.NO_CONTENT)));
    }

    private static Future<Answer> ok(Object json) {
        return Future.succeededFuture(Answer.ok(json));
    }

    private Future<Answer> put(Call call) {
        return resources
                .putRegion(Values.name(call.path("name")), RegionSpec.read(call.body()), Caller.HTTP, call.onlyNew())
                .map(put -> Answer.put(put, put.resource().toJson()));
    }
}
