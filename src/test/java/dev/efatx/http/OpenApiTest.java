package dev.efatx.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.efatx.config.ServiceConfig;
import dev.efatx.core.Problem;
import dev.efatx.links.Tree;
import dev.efatx.testing.Api;
import dev.efatx.testing.LocalService;
import dev.efatx.testing.RawClient;
import dev.efatx.testing.Samples;
import dev.efatx.testing.Settings;
import io.vertx.core.json.Json;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.vertx.json.schema.Draft;
import io.vertx.json.schema.JsonSchema;
import io.vertx.json.schema.JsonSchemaOptions;
import io.vertx.json.schema.OutputFormat;
import io.vertx.json.schema.OutputUnit;
import io.vertx.json.schema.SchemaRepository;
import io.vertx.json.schema.Validator;
import io.vertx.openapi.contract.OpenAPIVersion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds the route table, and real answers, to the description that the service itself serves. */
class OpenApiTest {
    private static final String NONE = "";

    @TempDir
    Path folder;

    private final Set<String> answered = new TreeSet<>();
    private LocalService service;
    private JsonObject served;

    /** By method and path, with references resolved and the path's parameters added. */
    private final Map<String, JsonObject> operations = new TreeMap<>();

    @BeforeEach
    void start() throws IOException {
        new Tree(folder).load("efa-constructed-before").net("eth0/statistics/rx_errors", 0);
        service = Settings.serve("fileRoots: %s, links: {sysfs: %s}, limits: {regions: 1}", folder, folder);
        served = new JsonObject(new YAMLMapper()
                .readTree(service.api().get("/openapi.yaml").expect(200).body())
                .toString());
        JsonObject paths = (JsonObject) strict(served.getJsonObject("paths"));
        for (String path : paths.fieldNames()) {
            JsonObject item = paths.getJsonObject(path);
            JsonArray shared = item.getJsonArray("parameters", new JsonArray());
            item.remove("parameters");
            for (String method : item.fieldNames()) {
                JsonObject operation = item.getJsonObject(method);
                operation.put(
                        "parameters",
                        operation.getJsonArray("parameters", new JsonArray()).addAll(shared));
                operations.put(method.toUpperCase(Locale.ROOT) + " " + path, operation);
            }
        }
    }

    @AfterEach
    void stop() {
        service.close();
    }

    @Test
    void itIsValidOpenApiAndNamesEveryProblem() {
        OpenAPIVersion version = OpenAPIVersion.fromContract(served);
        SchemaRepository rules =
                version.getRepository(service.vertx(), "app://efatx").await();
        assertThat(version.validateContract(service.vertx(), rules, served.copy())
                        .await()
                        .getValid())
                .isTrue();
        assertThat(version.validateContract(
                                service.vertx(),
                                rules,
                                served.copy().put("paths", JsonObject.of("/x", JsonObject.of("fetch", 1))))
                        .await()
                        .getValid())
                .isFalse();
        assertThat(operations.values())
                .extracting(operation -> operation.getString("operationId"))
                .doesNotHaveDuplicates();
        String codes = schema("Problem")
                .getJsonObject("properties")
                .getJsonObject("code")
                .getString("description");
        for (Problem problem : Problem.values()) {
            assertThat(codes).containsPattern(problem.status() + ":[^.]*`" + problem.code() + "`");
        }
    }

    @Test
    void itHasExactlyTheRoutesWithTheirParametersAndOpenness() {
        // A wildcard only words the refusal of what is not a route.
        List<Route> routes = service.server().routes().stream()
                .filter(route -> !route.path().endsWith("*"))
                .toList();
        assertThat(operations.keySet())
                .containsExactlyInAnyOrderElementsOf(
                        routes.stream().map(OpenApiTest::key).toList());
        for (Route route : routes) {
            JsonObject operation = operations.get(key(route));
            assertThat(parameters(operation, "query"))
                    .as(key(route))
                    .containsExactlyInAnyOrderElementsOf(route.parameters());
            assertThat(parameters(operation, "path"))
                    .as(key(route))
                    .containsExactlyInAnyOrderElementsOf(Stream.of(route.path().split("/"))
                            .filter(part -> part.startsWith(":"))
                            .map(part -> part.substring(1))
                            .toList());
            assertThat(new JsonArray().equals(operation.getValue("security")))
                    .as(key(route))
                    .isEqualTo(route.open());
        }
    }

    @Test
    void itDescribesEveryFieldOfTheSpecs() {
        ServiceConfig all = ServiceConfig.read(ServiceConfig.load(Path.of("configs/reference.yaml")));
        all.endpoints().values().forEach(spec -> validate("an endpoint", schema("EndpointSpec"), spec.toJson()));
        all.receivers().values().forEach(spec -> validate("a receiver", schema("ReceiverSpec"), spec.toJson()));
        all.regions().values().forEach(spec -> validate("a region", schema("RegionSpec"), spec.toJson()));
        assertThatThrownBy(() -> validate("a region", schema("RegionSpec"), JsonObject.of("path", "/p", "novelty", 1)))
                .hasMessageContaining("novelty");
    }

    @Test
    void everyOperationAnswersAsDescribed() throws IOException {
        String node = "/v1/nodes/"
                + new JsonArray(call(200, "GET /v1/nodes", NONE))
                        .getJsonObject(0)
                        .getString("name");
        String listen =
                new JsonObject(call(201, "PUT /v1/receivers/r", "{'listen':'127.0.0.1:0'}")).getString("listen");
        call(409, "PUT /v1/receivers/twin", "{'listen':'" + listen + "'}");
        String region = "{'path':'" + Files.write(folder.resolve("region"), new byte[64]) + "'}";
        call(201, "PUT /v1/regions/g", region);
        call(429, "PUT /v1/regions/h", region);
        call(403, "PUT /v1/regions/g", "{'path':'/elsewhere'}");

        String endpoint = "/v1/endpoints/e";
        call(
                201,
                "PUT " + endpoint,
                "{'remote':'" + listen + "','queueSize':'1KiB','timeout':'60s','streams':{'3':{'ancillary':{}}}}");
        call(200, "GET " + endpoint + "?waitFor=connected&timeout=50s", NONE);
        for (String method : List.of("POST ", "PUT ")) {
            call(200, method + endpoint + "/payloads", "four");
            call(200, method + endpoint + "/stream?payloadSize=4", "fourfour");
        }
        call(200, "POST " + endpoint + "/payloads?region=g&length=8", NONE);
        call(413, "POST " + endpoint + "/payloads", "four".repeat(257));
        String id = new JsonObject(call(202, "POST " + endpoint + "/payloads?wait=false", "four")).getString("id");
        call(101, "GET " + endpoint + "/socket", NONE, RawClient.UPGRADE);
        call(200, "GET /v1/receivers/r/stream", NONE);
        call(101, "GET /v1/receivers/r/socket", NONE, RawClient.UPGRADE);
        call(200, "PATCH /v1/receivers/r", "{'peerTimeout':'50s'}");
        call(200, "PATCH " + endpoint, "{'batch':{'packets':4}}");
        call(409, "PATCH " + endpoint, "{'queueSize':'2KiB'}");

        call(
                201,
                "PUT /v1/endpoints/bars",
                "{'remote':'" + listen
                        + "','streams':{'1':{'video':{'width':16,'height':2,'rate':50}},'2':{'audio':{}}},'source':{'pattern':'bars'}}");
        call(200, "GET /v1/endpoints/bars?waitFor=connected&timeout=50s", NONE);
        call(200, "GET /v1/endpoints/bars/preview", NONE);
        call(200, "GET /v1/receivers/r/preview?stream=2", NONE);
        call(201, "PUT /v1/endpoints/lonely", "{'remote':'127.0.0.1:" + Samples.freeUdpPort() + "','timeout':'1ms'}");
        call(504, "POST /v1/endpoints/lonely/payloads", "x");
        call(504, "POST /v1/endpoints/lonely/stream", "x");
        call(400, "PUT /v1/endpoints/lonely", "{'remot':1}");

        for (String v1 : List.of("/v1", node)) {
            for (String path : List.of(
                    "endpoints",
                    "endpoints/e",
                    "endpoints/e/payloads/" + id + "?timeout=50s",
                    "receivers",
                    "receivers/r",
                    "regions",
                    "regions/g",
                    "links",
                    "links/eth0/stats",
                    "events")) {
                call(200, "GET " + v1 + "/" + path, NONE);
            }
            call(504, "GET " + v1 + "/endpoints/lonely?waitFor=connected&timeout=1ms", NONE);
            call(404, "GET " + v1 + "/endpoints/none", NONE);
            String snapshots = v1 + "/links/" + Tree.EFA + "/snapshots";
            new Tree(folder).load("efa-constructed-before");
            String snapshot = snapshots + "/" + new JsonObject(call(201, "POST " + snapshots, NONE)).getString("id");
            new Tree(folder)
                    .load("efa-constructed-after")
                    .rdma(Tree.EFA + "/hw_counters/completed_cmds", 1)
                    .rdma(Tree.EFA + "/hw_counters/odd", "n/a");
            assertThat(call(200, "GET " + snapshot + "/diff", NONE)).contains("perSecond", "fell", "reason", "meaning");
            call(204, "DELETE " + snapshot, NONE);
        }
        for (String verb : List.of("flush", "reset", "start", "stop")) {
            call(200, "POST " + endpoint + "/" + verb, NONE);
        }
        call(409, "POST " + endpoint + "/reset", NONE);
        call(200, "POST /v1/reload", NONE);
        for (String path : List.of(
                node,
                "/metrics",
                "/healthz",
                "/readyz",
                "/openapi.yaml",
                "/docs",
                "/docs/start.js",
                "/",
                "/dashboard/uplot.css")) {
            call(200, "GET " + path, NONE);
        }
        for (String path : List.of(endpoint, "/v1/receivers/r", "/v1/regions/g")) {
            call(204, "DELETE " + path, NONE);
        }
        assertThat(answered).containsExactlyElementsOf(operations.keySet());
    }

    /** Makes a request, in whose body ' stands for ", and holds its answer to the operation that it matches. */
    private String call(int status, String request, String body, String... headers) throws IOException {
        String key = operations.keySet().stream()
                .filter(candidate ->
                        request.replaceFirst("\\?.*", "").matches(candidate.replaceAll("\\{\\w+}", "[^/]+")))
                .findFirst()
                .orElseThrow(() -> new AssertionError(request + " is not described"));
        try (RawClient client = new RawClient(service.api().port())) {
            Api.Reply reply = client.begin(
                            request, body.isEmpty() ? headers : new String[] {"Content-Length: " + body.length()})
                    .write(body.replace('\'', '"').getBytes(UTF_8))
                    .reply()
                    .expect(status);
            JsonObject response = operations
                    .get(key)
                    .getJsonObject("responses")
                    .getJsonObject(status == 400 ? "default" : String.valueOf(status));
            assertThat(response).as("%s gives %d", key, status).isNotNull();
            String type = client.header("content-type");
            assertThat(response.containsKey("content")).as(key).isEqualTo(type != null);
            if (type != null) {
                JsonObject content = response.getJsonObject("content").getJsonObject(type.replaceFirst(";.*", ""));
                assertThat(content).as("%s gives %s", key, type).isNotNull();
                if (type.endsWith("json")) {
                    validate(request, content.getJsonObject("schema"), Json.decodeValue(reply.body()));
                }
            }
            if (status < 400) {
                answered.add(key);
            }
            return reply.body();
        }
    }

    private static void validate(String what, JsonObject schema, Object value) {
        OutputUnit result = Validator.create(
                        JsonSchema.of(schema.copy()),
                        new JsonSchemaOptions()
                                .setDraft(Draft.DRAFT202012)
                                .setBaseUri("app://efatx")
                                .setOutputFormat(OutputFormat.Basic))
                .validate(value);
        assertThat(result.getValid())
                .withFailMessage(() -> what + " gave " + value + ": "
                        + result.getErrors().stream().map(OutputUnit::getError).toList())
                .isTrue();
    }

    private JsonObject schema(String name) {
        return (JsonObject) strict(
                served.getJsonObject("components").getJsonObject("schemas").getJsonObject(name));
    }

    /** A copy with references resolved, in which objects allow no undescribed field. Clients must; the description may not lag. */
    private Object strict(Object part) {
        if (part instanceof JsonArray array) {
            return new JsonArray(
                    new ArrayList<>(array.stream().map(this::strict).toList()));
        }
        if (!(part instanceof JsonObject object)) {
            return part;
        }
        if (object.containsKey("$ref")) {
            JsonObject target = served;
            for (String name : object.getString("$ref").substring(2).split("/", -1)) {
                target = target.getJsonObject(name);
            }
            return strict(target);
        }
        JsonObject copy = new JsonObject();
        object.fieldNames().forEach(name -> copy.put(name, strict(object.getValue(name))));
        return copy.containsKey("properties") ? copy.put("additionalProperties", false) : copy;
    }

    private static List<String> parameters(JsonObject operation, String place) {
        return operation.getJsonArray("parameters").stream()
                .map(JsonObject.class::cast)
                .filter(parameter -> parameter.getString("in").equals(place))
                .map(parameter -> parameter.getString("name"))
                .toList();
    }

    private static String key(Route route) {
        return route.method() + " " + route.path().replaceAll(":(\\w+)", "{$1}");
    }
}
