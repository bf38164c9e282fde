package dev.efatx.http;

import dev.efatx.config.Fields;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonObject;
import java.util.Map;
import java.util.Objects;

/**
 * What a request said: the variable parts of its path, its query, and its JSON body (empty unless it is a PUT or a PATCH).
 *
 * @param onlyNew whether it has {@code If-None-Match: *}
 * @param gone completes if the client hangs up
 */
public record Call(Map<String, String> path, Fields query, JsonObject body, boolean onlyNew, Future<Void> gone) {
    public Call(Map<String, String> path, Fields query, JsonObject body) {
        this(path, query, body, false, Promise.<Void>promise().future());
    }

    public String path(String variable) {
        return Objects.requireNonNull(path.get(variable), variable);
    }
}
