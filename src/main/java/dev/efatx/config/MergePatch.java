package dev.efatx.config;

import io.vertx.core.json.JsonObject;

/** JSON merge patches, as in RFC 7396. */
final class MergePatch {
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
}
