package dev.efatx.events;

import dev.efatx.api.ErrorReport;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** An asynchronous error: the body of an {@code errors} event, and a resource's {@code lastError}. */
public record Fault(
        String resource,
        String code,
        String operation,
        String detail,
        @Nullable String providerText,
        @Nullable String hint,
        Instant time,
        @Nullable String destination)
        implements ErrorReport {
    public Fault(
            String resource,
            String code,
            String operation,
            String detail,
            @Nullable String providerText,
            @Nullable String hint,
            Instant time) {
        this(resource, code, operation, detail, providerText, hint, time, null);
    }

    public Fault(String resource, String code, String operation, String detail) {
        this(resource, code, operation, detail, null, null, Instant.now());
    }

    public JsonObject toJson() {
        return new JsonObject()
                .put("resource", resource)
                .put("destination", destination)
                .put("code", code)
                .put("operation", operation)
                .put("detail", detail)
                .put("providerText", providerText)
                .put("hint", hint)
                .put("time", time.toString());
    }
}
