package dev.efatx.http;

import dev.efatx.core.Problem;
import dev.efatx.node.Put;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.json.Json;
import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/** A status and a JSON object or array, or no body. From status 400 up the body is a problem. */
public record Answer(int status, @Nullable Object json) {
    public static final Answer NO_CONTENT = new Answer(204, null);

    public static Answer ok(Object json) {
        return new Answer(200, json);
    }

    /** 201 for a new resource, and 200 for one that was there. */
    public static Answer put(Put<?> put, JsonObject view) {
        return new Answer(put.created() ? 201 : 200, view);
    }

    public static Answer refusal(Throwable failure) {
        return problem(Problem.of(failure), Problem.detail(failure), new JsonObject());
    }

    /** A problem with further members, such as the figures of a stream that failed. */
    public static Answer problem(Problem problem, String detail, JsonObject members) {
        return new Answer(
                problem.status(),
                new JsonObject()
                        .put("status", problem.status())
                        .put(
                                "title",
                                HttpResponseStatus.valueOf(problem.status()).reasonPhrase())
                        .put("code", problem.code())
                        .put("detail", detail)
                        .mergeIn(members));
    }

    /** Ends the response, unless the client has gone. */
    Future<Void> send(HttpServerResponse response) {
        if (response.closed() || response.headWritten()) {
            return Future.succeededFuture();
        }
        response.setStatusCode(status);
        if (json == null) {
            return response.end();
        }
        return response.putHeader(
                        HttpHeaders.CONTENT_TYPE, status >= 400 ? "application/problem+json" : "application/json")
                .putHeader("X-Content-Type-Options", "nosniff")
                .end(Json.encode(json) + "\n");
    }
}
