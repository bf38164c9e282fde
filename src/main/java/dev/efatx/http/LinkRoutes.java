package dev.efatx.http;

import dev.efatx.links.LinkStatus;
import dev.efatx.links.Links;
import io.vertx.core.Future;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Objects;

/** {@code /v1/links}: counters, snapshots and diffs. */
public final class LinkRoutes {
    private final Links links;

    public LinkRoutes(Links links) {
        this.links = links;
    }

    public List<Route> routes() {
        return List.of(
                Route.json(HttpMethod.GET, "/v1/links", _ -> list()),
                Route.json(HttpMethod.GET, "/v1/links/:name/stats", this::stats, "pattern"),
                Route.json(HttpMethod.POST, "/v1/links/:name/snapshots", this::keep, "pattern"),
                Route.json(HttpMethod.DELETE, "/v1/links/:name/snapshots/:id", this::free),
                Route.json(HttpMethod.GET, "/v1/links/:name/snapshots/:id/diff", this::diff, "to", "pattern"));
    }

    private Future<Answer> list() {
        return links.list()
                .map(all -> Answer.ok(
                        new JsonArray(all.stream().map(LinkStatus::toJson).toList())));
    }

    private Future<Answer> stats(Call call) {
        String pattern = pattern(call);
        return links.read(call.path("name")).map(snapshot -> Answer.ok(snapshot.toJson(pattern)));
    }

    private Future<Answer> keep(Call call) {
        String pattern = pattern(call);
        return links.keep(call.path("name"))
                .map(kept -> new Answer(
                        201,
                        new JsonObject()
                                .put("id", kept.id())
                                .mergeIn(kept.snapshot().toJson(pattern))));
    }

    private Future<Answer> free(Call call) {
        links.free(call.path("name"), call.path("id"));
        return Future.succeededFuture(Answer.NO_CONTENT);
    }

    private Future<Answer> diff(Call call) {
        String pattern = pattern(call);
        return links.diff(call.path("name"), call.path("id"), call.query().text("to"))
                .map(diff -> Answer.ok(diff.toJson(pattern)));
    }

    /** Untrimmed, since some counters have spaces in their names. */
    private static String pattern(Call call) {
        return Objects.toString(call.query().json().getValue("pattern"), "");
    }
}
