package dev.efatx.cluster;

import dev.efatx.config.Fields;
import dev.efatx.http.Call;
import dev.efatx.http.Route;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * A request as it crosses the cluster. It has no body.
 *
 * @param route as in the route table, such as {@code /v1/links/:name/stats}
 * @param variables the values of that route's variables
 */
record Question(String method, String route, Map<String, String> variables, JsonObject query) {
    /** No route waits longer than this unless its {@code timeout} says so. */
    private static final Duration LONGEST_DEFAULT_WAIT = Duration.ofSeconds(10);

    static Question of(Route route, Call call) {
        return new Question(
                route.method().name(), route.path(), call.path(), call.query().json());
    }

    static Question read(JsonObject json) {
        Fields fields = Fields.of(json);
        JsonObject given = json.getJsonObject("variables", new JsonObject());
        Map<String, String> variables = new HashMap<>();
        given.forEach(entry -> variables.put(entry.getKey(), String.valueOf(entry.getValue())));
        return new Question(
                fields.required("method", text -> text),
                fields.required("route", text -> text),
                variables,
                json.getJsonObject("query", new JsonObject()));
    }

    JsonObject toJson() {
        return JsonObject.of(
                "method",
                method,
                "route",
                route,
                "variables",
                new JsonObject(new HashMap<>(variables)),
                "query",
                query);
    }

    /** How long a healthy node may hold the answer back because the caller asked it to wait for something. */
    Duration patience() {
        Fields fields = Fields.of(query);
        return fields.duration("timeout", Duration.ZERO, fields.has("waitFor") ? LONGEST_DEFAULT_WAIT : Duration.ZERO);
    }
}
