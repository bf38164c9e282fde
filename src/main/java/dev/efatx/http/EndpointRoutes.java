package dev.efatx.http;

import static io.vertx.core.http.HttpMethod.DELETE;
import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.POST;
import static io.vertx.core.http.HttpMethod.PUT;

import dev.efatx.config.EndpointSpec;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.node.Caller;
import dev.efatx.node.Resources;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.path.State;
import io.vertx.core.Future;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;

/** Creates, reads, steers and deletes endpoints. */
public final class EndpointRoutes {
    static final String ENDPOINT = "/v1/endpoints/:name";

    private static final Duration DEFAULT_WAIT = Duration.ofSeconds(10);

    private final Resources resources;

    public EndpointRoutes(Resources resources) {
        this.resources = resources;
    }

    public List<Route> routes() {
        return List.of(
                Route.json(GET, "/v1/endpoints", _ -> resources.endpointViews().map(Answer::ok)),
                Route.json(GET, ENDPOINT, this::read, "waitFor", "timeout"),
                Route.json(PUT, ENDPOINT, this::put),
                Route.json(
                        HttpMethod.PATCH,
                        ENDPOINT,
                        call -> resources
                                .changeEndpoint(call.path("name"), spec -> spec.patched(call.body()), Caller.HTTP)
                                .compose(EndpointHandle::view)
                                .map(Answer::ok)),
                Route.json(
                        DELETE,
                        ENDPOINT,
                        call -> resources.deleteEndpoint(call.path("name")).map(Answer.NO_CONTENT)),
                Route.json(
                        POST,
                        ENDPOINT + "/start",
                        call -> resources.startEndpoint(call.path("name")).map(Answer::ok)),
                Route.json(
                        POST,
                        ENDPOINT + "/stop",
                        call -> resources.stopEndpoint(call.path("name")).map(Answer::ok)),
                Route.json(
                        POST,
                        ENDPOINT + "/reset",
                        call -> endpoint(call).reset().map(Answer::ok)),
                Route.json(
                        POST,
                        ENDPOINT + "/flush",
                        call -> endpoint(call).flush().map(Answer::ok)));
    }

    private EndpointHandle endpoint(Call call) {
        return resources.endpoints().get(call.path("name"));
    }

    private Future<Answer> put(Call call) {
        return resources
                .putEndpoint(
                        Values.name(call.path("name")), EndpointSpec.read(call.body()), Caller.HTTP, call.onlyNew())
                .compose(put -> put.resource().view().map(view -> Answer.put(put, view)));
    }

    private Future<Answer> read(Call call) {
        State wanted = call.query().optional("waitFor", text -> Values.choice(text, List.of(State.values())));
        Duration limit = call.query().duration("timeout", Duration.ZERO, DEFAULT_WAIT);
        if (wanted == null) {
            return endpoint(call).view().map(Answer::ok);
        }
        return endpoint(call).await(wanted, limit, call.gone()).map(view -> {
            if (view.getString("state").equals(wanted.toString())) {
                return Answer.ok(view);
            }
            JsonObject error = view.getJsonObject("lastError");
            String why = error != null
                    ? ": " + error.getString("detail")
                    : wanted == State.CONNECTED
                            ? ": is a receiver listening on "
                                    + view.getJsonObject("destinations").stream()
                                            .map(each -> (JsonObject) each.getValue())
                                            .filter(each ->
                                                    !each.getString("state").equals("connected"))
                                            .map(each -> each.getString("remote"))
                                            .collect(Collectors.joining(" and "))
                                    + "?"
                            : "";
            return Answer.problem(
                    Problem.TIMEOUT,
                    "the endpoint is not " + wanted + " after " + Values.format(limit) + ", but "
                            + view.getString("state") + why,
                    JsonObject.of("state", view.getString("state"), "lastError", error));
        });
    }
}
