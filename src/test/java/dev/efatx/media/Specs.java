package dev.efatx.media;

import dev.efatx.config.EndpointSpec;
import dev.efatx.config.StreamSpec;
import io.vertx.core.json.JsonObject;
import java.util.Map;

/** Specs from JSON in which ' stands for ". */
final class Specs {
    private Specs() {}

    static EndpointSpec endpoint(String fields) {
        return EndpointSpec.read(new JsonObject(("{'remote':'127.0.0.1:1'," + fields + "}").replace('\'', '"')));
    }

    static Map<Integer, StreamSpec> streams(String entries) {
        return endpoint("'streams':{" + entries + "}").streams();
    }

    static StreamSpec stream(String fields) {
        return streams("'1':{" + fields + "}").get(1);
    }
}
