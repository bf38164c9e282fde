package dev.efatx.config;

import io.vertx.core.json.JsonObject;
import java.util.Objects;

/** JSON merge patches, as in RFC 7396. */
public final class MergePatch {
    private MergePatch() {}

    /** Changes the target, and returns it. */
    static JsonObject apply(JsonObject target, JsonObject patch) {
        for (String name : patch.fieldNames()) {
            switch (patch.getValue(name)) {
                case null -> target.remove(name);
                case JsonObject nested ->
                    target.put(
                            name,
                            apply(target.getValue(name) instanceof JsonObject old ? old : new JsonObject(), nested));
                case Object value -> target.put(name, value);
            }
        }
        return target;
    }

    /** The patch that turns one document into another. */
    public static JsonObject between(JsonObject from, JsonObject to) {
        JsonObject patch = new JsonObject();
        from.fieldNames().stream().filter(name -> !to.containsKey(name)).forEach(patch::putNull);
        for (String name : to.fieldNames()) {
            if (!Objects.equals(from.getValue(name), to.getValue(name))) {
                patch.put(
                        name,
                        from.getValue(name) instanceof JsonObject old && to.getValue(name) instanceof JsonObject next
                                ? between(old, next)
                                : to.getValue(name));
            }
        }
        return patch;
    }
}
