package dev.efatx.events;

import dev.efatx.api.ErrorReport;
import dev.efatx.core.Values;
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
        @Nullable String destination,
        @Nullable Diagnosis diagnosis)
        implements ErrorReport {
    /**
     * Whether the link was at fault, and if not, what was.
     *
     * @param linkDiff over the seconds before; null if the link is not known or not sampled
     */
    public record Diagnosis(
            Blame blame, String text, @Nullable JsonObject linkDiff) {}

    public Fault with(Diagnosis found) {
        return new Fault(resource, code, operation, detail, providerText, hint, time, destination, found);
    }

    @Override
    public String describe() {
        return ErrorReport.super.describe() + (diagnosis == null ? "" : " [" + diagnosis.text + "]");
    }

    public Fault(
            String resource,
            String code,
            String operation,
            String detail,
            @Nullable String providerText,
            @Nullable String hint,
            Instant time) {
        this(resource, code, operation, detail, providerText, hint, time, null, null);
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
                .mergeIn(
                        diagnosis == null
                                ? new JsonObject()
                                : Values.present(JsonObject.of(
                                        "blame",
                                        diagnosis.blame.toString(),
                                        "diagnosis",
                                        diagnosis.text,
                                        "linkDiff",
                                        diagnosis.linkDiff)))
                .put("time", time.toString());
    }
}
