package dev.efatx.cluster;

import dev.efatx.config.ClusterConfig;
import dev.efatx.http.Answer;
import dev.efatx.http.Route;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The nodes that this one knows. It is made, and its routes are called, on the HTTP verticle's context. */
public final class Fleet {
    private final String node;

    /** A fleet of this node alone, unless there is a cluster. {@code local} is this node's own route table. */
    public Fleet(Vertx vertx, String node, @Nullable ClusterConfig cluster, List<Route> local) {
        this.node = node;
    }

    public List<Route> routes() {
        return List.of(Route.json(
                HttpMethod.GET,
                "/v1/nodes",
                _ -> Future.succeededFuture(Answer.ok(JsonArray.of(JsonObject.of("name", node))))));
    }

    /** Joins the cluster, if there is one. {@code url} is where this node's HTTP server listens; null if it has none. */
    public Future<Void> start(@Nullable String url) {
        return Future.succeededFuture();
    }

    public Future<Void> close() {
        return Future.succeededFuture();
    }
}
