package dev.efatx.http;

import dev.efatx.config.Fields;
import io.vertx.core.json.JsonObject;
import java.util.Map;
import java.util.Objects;

/** What a request said: the variable parts of its path, its query, and its JSON body (empty unless it is a PUT). */
public record Call(Map<String, String> path, Fields query, JsonObject body) {
    public String path(String variable) {
        return Objects.requireNonNull(path.get(variable), variable);
    }
}
