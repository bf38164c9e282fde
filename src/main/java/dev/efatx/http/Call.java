package dev.efatx.http;

import dev.efatx.config.Fields;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonObject;
import java.util.Map;
import java.util.Objects;

/**
 * What a request said: the variable parts of its path, its query, and its JSON body (empty unless it is a PUT).
 *
 * @param gone completes if the client hangs up
 */
public record Call(Map<String, String> path, Fields query, JsonObject body, Future<Void> gone) {
    public Call(Map<String, String> path, Fields query, JsonObject body) {
        this(path, query, body, Promise.<Void>promise().future());
    }

    public String path(String variable) {
        return Objects.requireNonNull(path.get(variable), variable);
    }
}
