package dev.efatx.http;

import io.vertx.core.Future;
import io.vertx.core.http.HttpMethod;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * One row of the route table.
 *
 * @param path in Vert.x's form, such as {@code /v1/links/:name}
 * @param parameters the query parameters that it takes; any other is refused
 * @param open whether it answers without a token
 */
public record Route(HttpMethod method, String path, List<String> parameters, boolean open, Action action) {
    /** What a route does. One that throws, or fails its future, is answered with the problem. */
    public sealed interface Action {}

    /** Answers JSON and knows nothing of the connection, so that another node can ask too. A PUT's body is read first. */
    public record Json(Function<Call, Future<Answer>> handler) implements Action {}

    /** Reads and writes the connection itself. The request is paused, and an {@code Expect} not yet answered. */
    public record Raw(BiFunction<RoutingContext, Call, Future<?>> handler) implements Action {}

    public static Route json(
            HttpMethod method, String path, Function<Call, Future<Answer>> handler, String... parameters) {
        return new Route(method, path, List.of(parameters), false, new Json(handler));
    }

    public static Route raw(
            HttpMethod method, String path, BiFunction<RoutingContext, Call, Future<?>> handler, String... parameters) {
        return new Route(method, path, List.of(parameters), false, new Raw(handler));
    }

    /** The same route, answering without a token. */
    public Route opened() {
        return new Route(method, path, parameters, true, action);
    }
}
