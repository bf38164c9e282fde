package dev.efatx.testing;

import dev.efatx.config.Documents;
import dev.efatx.fabric.Libfabric;
import io.vertx.core.json.JsonObject;
import java.nio.charset.StandardCharsets;

/** Settings written as the members of a YAML flow mapping, with {@code %s} for values. */
public final class Settings {
    private Settings() {}

    @SuppressWarnings("AnnotateFormatMethod")
    public static JsonObject of(String members, Object... values) {
        return Documents.yaml(("{" + members.formatted(values) + "}").getBytes(StandardCharsets.UTF_8), "the test");
    }

    public static LocalService serve(String members, Object... values) {
        return new LocalService(Libfabric.instance(), of(members, values));
    }
}
