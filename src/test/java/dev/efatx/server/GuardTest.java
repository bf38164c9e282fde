package dev.efatx.server;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.efatx.http.Route;
import dev.efatx.testing.Api;
import dev.efatx.testing.LocalService;
import dev.efatx.testing.Program;
import dev.efatx.testing.RawClient;
import dev.efatx.testing.Samples;
import dev.efatx.testing.Settings;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GuardTest {
    private static final String TOKEN = "c2VjcmV0-token";
    private static final String BEARER = "Authorization: Bearer " + TOKEN;

    /** Opening another route takes a decision here too. */
    private static final Set<String> OPEN =
            Set.of("/healthz", "/readyz", "/docs", "/docs/:file", "/", "/dashboard/:file");

    @TempDir
    Path folder;

    @Test
    void withATokenEveryRouteButProbesAndStaticPagesAnswers401WithoutIt() throws IOException {
        try (LocalService service = Settings.serve("http: {tokenFile: %s}", tokenFile("\uFEFF" + TOKEN + "\r\n"))) {
            int port = service.api().port();
            List<Route> routes = service.server().routes();
            assertThat(routes.stream().filter(Route::open).map(Route::path)).containsExactlyInAnyOrderElementsOf(OPEN);
            assertThat(routes).extracting(Route::path).contains("/v1/events", "/v1/endpoints/:name/socket", "/metrics");
            for (Route route : routes) {
                String request = request(route);
                if (route.open()) {
                    assertThat(RawClient.ask(port, request).status())
                            .as(request)
                            .isIn(200, 404);
                    continue;
                }
                RawClient.ask(port, request).refused(401, "unauthorized");
                RawClient.ask(port, request, RawClient.UPGRADE).refused(401, "unauthorized");
                assertThat(RawClient.ask(port, request, BEARER + "x")
                                .refused(401, "unauthorized")
                                .body())
                        .doesNotContain(TOKEN);
                assertThat(RawClient.ask(port, request, BEARER).status())
                        .as(request)
                        .isNotIn(401, 500);
            }
        }
    }

    @Test
    void onlyTheWholeTokenOpensAndARefusedRequestChangesNothing() throws IOException {
        try (LocalService service = Settings.serve(
                        "http: {tokenFile: %s}, endpoints: {e: {remote: '127.0.0.1:%s'}}",
                        tokenFile(TOKEN), Samples.freeUdpPort());
                RawClient client = new RawClient(service.api().port())) {
            int port = service.api().port();
            for (String wrong :
                    List.of("Bearer", "Bearer c2VjcmV0", "Bearer C2VjcmV0-token", "Basic " + TOKEN, TOKEN)) {
                client.begin("DELETE /v1/endpoints/e", "Authorization: " + wrong)
                        .reply()
                        .refused(401, "unauthorized");
                assertThat(client.header("WWW-Authenticate")).isEqualTo("Bearer");
            }
            RawClient.ask(port, "PUT /v1/endpoints/e/payloads", "Expect: 100-continue", "Content-Length: 9")
                    .expect(401);
            RawClient.ask(port, "GET /v1/endpoints/e", "authorization: bearer " + TOKEN, "Host: any.example")
                    .expect(200);
            RawClient.ask(port, "GET /v1/endpoints/e/socket", RawClient.UPGRADE, BEARER)
                    .expect(101);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " \n", "two words", "one\ntwo"})
    void aTokenFileWithoutOneTokenStopsTheStart(String content) {
        assertThatThrownBy(() -> Settings.serve("http: {tokenFile: %s}", tokenFile(content)))
                .hasMessageContainingAll("http.tokenFile", "one token");
    }

    @Test
    void withoutATokenAWebPageCanUseNoRoute() throws IOException {
        try (LocalService service = Settings.serve("http: {allowedHosts: Proxy.Internal}")) {
            int port = service.api().port();
            for (Route route : service.server().routes()) {
                if (!route.open()) {
                    RawClient.ask(port, request(route), "Host: rebound.example:" + port)
                            .refused(403, "forbidden", "Host");
                    RawClient.ask(port, request(route), "Origin: https://page.example")
                            .refused(403, "forbidden", "Origin");
                }
            }
            for (String header : List.of(
                    "Host: localhost.example",
                    "Host: 127.0.0.1.example",
                    "Host: 10.0.0.5",
                    "Origin: null",
                    "Origin: http://127.0.0.1:1")) {
                RawClient.ask(port, "GET /v1/endpoints", header).refused(403, "forbidden");
            }
            for (String host :
                    List.of("localhost:9000", "127.0.0.1:" + port, "[::1]:" + port, "[::1]", "proxy.internal")) {
                RawClient.ask(port, "GET /v1/endpoints", "Host: " + host, "Origin: http://" + host)
                        .expect(200);
            }
            RawClient.ask(port, "GET /readyz", "Host: 10.0.0.5:8080").expect(200);
        }
    }

    @Test
    void theOptOutLetsInAddressesButStillNoWebPage() throws IOException {
        try (LocalService service = Settings.serve("http: {allowAnonymous: true}")) {
            int port = service.api().port();
            RawClient.ask(port, "GET /v1/endpoints", "Host: 10.0.0.5:8080").expect(200);
            RawClient.ask(port, "GET /v1/endpoints", "Host: rebound.example")
                    .refused(403, "forbidden", "http.allowedHosts");
            RawClient.ask(port, "GET /v1/endpoints", "Host: 10.0.0.5", "Origin: http://10.0.0.6")
                    .expect(403);
        }
    }

    @Test
    void tlsServesHttpsAndRefusesAKeyOfAnotherCertificate() throws IOException {
        certificate("ec", "ec", "-pkeyopt", "ec_paramgen_curve:P-256");
        certificate("other", "ec", "-pkeyopt", "ec_paramgen_curve:P-256");
        certificate("rsa", "rsa:2048");
        String tls = "http: {tls: {certFile: %s/%s.crt, keyFile: %s/%s}}";
        for (String name : List.of("ec", "rsa")) {
            try (LocalService service = Settings.serve(tls, folder, name, folder, name + ".key")) {
                String url = service.server().url();
                assertThat(url).startsWith("https://127.0.0.1:");
                assertThat(Program.output(
                                "curl",
                                "-fsS",
                                "--cacert",
                                folder.resolve(name + ".crt"),
                                "-w",
                                "%{http_version}",
                                url + "/v1/endpoints"))
                        .isEqualTo("[]\n1.1");
                try (Program plain = Program.start("curl", "-fsS", url.replace("https", "http") + "/healthz")) {
                    assertThat(plain.exitStatus()).isNotZero();
                }
            }
        }
        assertThatThrownBy(() -> Settings.serve(tls, folder, "ec", folder, "other.key"))
                .hasMessageContaining("do not belong together");
        assertThatThrownBy(() -> Settings.serve(tls, folder, "ec", folder, "ec.crt"))
                .hasMessageContaining("must be PEM");
        assertThatThrownBy(() -> Settings.serve(tls, folder, "ec", folder, "none"))
                .hasMessageContainingAll("http.tls.keyFile", "no such file");
    }

    @Test
    void endpointsSendOnlyToAllowedRemotesWhateverNameOrReceiverLeadsElsewhere() {
        try (LocalService service = Settings.serve("allowedRemotes: [127.0.0.2/31]")) {
            Api api = service.api();
            int port = api.receiver("outside", "");
            api.put("/v1/endpoints/a", "{'remote':'127.0.0.1:" + port + "'}")
                    .refused(403, "forbidden", "allowedRemotes");
            assertThat(api.get("/v1/endpoints").array()).isEmpty();

            api.put("/v1/endpoints/named", "{'remote':'localhost:" + port + "'}")
                    .expect(201);
            assertThat(lastError(api, "/v1/endpoints/named").getString("code")).isEqualTo("forbidden");
            assertThat(api.get("/v1/receivers/outside").json().getJsonArray("transmitters"))
                    .isEmpty();

            for (String advertised : List.of("127.0.0.2", "127.0.0.1")) {
                String listen = api.put(
                                "/v1/receivers/" + advertised,
                                "{'listen':'127.0.0.2:0','advertise':'" + advertised + "'}")
                        .json()
                        .getString("listen");
                api.put("/v1/endpoints/" + advertised, "{'remote':'" + listen + "'}")
                        .expect(201);
            }
            api.post("/v1/endpoints/127.0.0.2/payloads", new byte[1]).expect(200);
            assertThat(lastError(api, "/v1/endpoints/127.0.0.1").encode())
                    .contains("forbidden", "data path at 127.0.0.1");
        }
    }

    @Test
    void receiversAnswerOnlyAllowedSenders() {
        try (LocalService strict = Settings.serve("allowedSenders: [127.0.0.2]");
                LocalService lax = Settings.serve("allowedSenders: [127.0.0.1]")) {
            strict.api()
                    .post(strict.api().connected("let-in", lax.api().receiver("r", ""), "") + "/payloads", new byte[1])
                    .expect(200);
            String shutOut = lax.api().endpoint("shut-out", strict.api().receiver("r", ""), "");
            assertThat(lastError(strict.api(), "/v1/receivers/r").getString("detail"))
                    .contains("allowedSenders");
            assertThat(strict.api().get("/v1/receivers/r").json().getJsonArray("transmitters"))
                    .isEmpty();
            assertThat(lax.api().get(shutOut).json().getString("state")).isEqualTo("connecting");
        }
    }

    @Test
    void httpCallersNameNoFileOutsideTheRoots() throws IOException {
        Path root = Files.createDirectory(folder.resolve("root"));
        Path outside = Files.writeString(folder.resolve("root-sibling"), "private");
        try (LocalService service = new LocalService(root)) {
            for (Path path : List.of(
                    outside,
                    root.resolve("../root-sibling"),
                    Path.of("relative"),
                    Files.createSymbolicLink(root.resolve("link"), outside),
                    Files.createSymbolicLink(root.resolve("dangling"), folder.resolve("new")))) {
                service.api().put("/v1/regions/r", "{'path':'" + path + "'}").refused(403, "outside-file-roots");
                service.api()
                        .put("/v1/receivers/r", "{'listen':'127.0.0.1:0','file':'" + path + "'}")
                        .refused(403, "outside-file-roots");
                service.api()
                        .put(
                                "/v1/endpoints/e",
                                "{'remote':'127.0.0.1:" + Samples.freeUdpPort() + "','source':{'file':'" + path + "'}}")
                        .refused(403, "outside-file-roots");
            }
            assertThat(folder.resolve("new")).doesNotExist();
            service.api()
                    .put("/v1/regions/r", "{'path':'" + Files.copy(outside, root.resolve("inside")) + "'}")
                    .expect(201);
        }
    }

    private static JsonObject lastError(Api api, String path) {
        return eventually().until(() -> api.get(path).json().getJsonObject("lastError"), error -> error != null);
    }

    private static String request(Route route) {
        return route.method() + " " + route.path().replaceAll(":\\w+|\\*", "x");
    }

    private Path tokenFile(String content) throws IOException {
        return Files.writeString(folder.resolve("token"), content);
    }

    private void certificate(String name, String... key) {
        List<Object> command = new ArrayList<>(List.of(
                "openssl",
                "req",
                "-x509",
                "-nodes",
                "-subj",
                "/CN=efatx",
                "-addext",
                "subjectAltName=IP:127.0.0.1",
                "-out",
                folder.resolve(name + ".crt"),
                "-keyout",
                folder.resolve(name + ".key"),
                "-newkey"));
        command.addAll(List.of(key));
        Program.output(command.toArray());
    }
}
