package dev.efatx.cli;

import dev.efatx.api.EfatxException;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.server.Secrets;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of a command that talks to a running service, and its requests. */
final class ServiceClient {
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    @Option(
            names = "--url",
            paramLabel = "URL",
            defaultValue = "http://127.0.0.1:8080",
            description = "The service (default: ${DEFAULT-VALUE}).")
    private String url;

    @Option(names = "--token-file", paramLabel = "FILE", description = "Holds the service's token.")
    private @Nullable Path tokenFile;

    @Option(
            names = "--ca-file",
            paramLabel = "FILE",
            description = "A PEM certificate to trust, in place of the system's.")
    private @Nullable Path caFile;

    private @Nullable HttpClient client;

    JsonArray list(String kind) {
        return new JsonArray(request("GET", kind, null));
    }

    /** Gives the answer's body, or throws the service's refusal. The path is below /v1. */
    String request(String method, String path, @Nullable JsonObject body) {
        HttpRequest.Builder request;
        try {
            request = HttpRequest.newBuilder(
                            URI.create((url.contains("://") ? "" : "http://") + url.replaceFirst("/*$", "/v1/") + path))
                    .timeout(PATIENCE);
        } catch (IllegalArgumentException e) {
            throw Problem.INVALID.because("--url is " + Values.quote(url) + " but must be like http://127.0.0.1:8080");
        }
        if (tokenFile != null) {
            request.header("Authorization", "Bearer " + Secrets.readToken("--token-file", tokenFile));
        }
        request.method(
                method,
                body == null
                        ? HttpRequest.BodyPublishers.noBody()
                        : HttpRequest.BodyPublishers.ofString(body.encode()));
        try {
            HttpResponse<String> response = client().sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                    .join();
            if (response.statusCode() != 204
                    && !response.headers().firstValue("content-type").orElse("").endsWith("json")) {
                throw Problem.UNAVAILABLE.because(
                        url + " answered " + response.statusCode() + ", and not as efatx does");
            }
            if (response.statusCode() < 400) {
                return response.body();
            }
            JsonObject problem = new JsonObject(response.body());
            throw new EfatxException(
                    problem.getString("code", "unavailable"),
                    path + ": "
                            + (response.statusCode() == 401
                                    ? "the service needs its token: give --token-file"
                                    : problem.getString("detail")));
        } catch (CompletionException e) {
            throw Problem.UNAVAILABLE.because("no answer from " + url + " (" + e.getCause()
                    + "): is efatx serving there? --url names another address");
        }
    }

    private HttpClient client() {
        if (client == null) {
            HttpClient.Builder builder = HttpClient.newBuilder()
                    .version(HttpClient.Version.HTTP_1_1)
                    .proxy(HttpClient.Builder.NO_PROXY)
                    .connectTimeout(PATIENCE);
            client = (caFile == null ? builder : builder.sslContext(trusting(caFile))).build();
        }
        return client;
    }

    private static SSLContext trusting(Path certificate) {
        try (InputStream pem = Files.newInputStream(certificate)) {
            KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
            trusted.load(null, null);
            for (Certificate each : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
                trusted.setCertificateEntry("ca" + trusted.size(), each);
            }
            TrustManagerFactory managers = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            managers.init(trusted);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, managers.getTrustManagers(), null);
            return context;
        } catch (IOException | GeneralSecurityException e) {
            throw Problem.INVALID.because("--ca-file: cannot use " + Values.quote(certificate.toString()) + ": "
                    + (e instanceof IOException failure ? FileRoots.reason(failure) : Problem.detail(e)));
        }
    }
}
