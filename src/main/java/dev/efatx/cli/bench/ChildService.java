package dev.efatx.cli.bench;

import dev.efatx.core.Problem;
import io.vertx.core.json.JsonObject;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code efatx serve} in a process of its own, on loopback, driven through its HTTP API as a user would. */
public final class ChildService implements AutoCloseable {
    private final Process process;
    private final String url;

    public ChildService(JsonObject settings) throws IOException {
        Path config = Files.createTempFile("efatx-bench-", ".json");
        try {
            Files.writeString(
                    config,
                    settings.copy()
                            .put("log", JsonObject.of("level", "warn"))
                            .put("drainTimeout", "0s")
                            .encode());
            ProcessBuilder builder = new ProcessBuilder(
                    java("dev.efatx.cli.Main", "serve", "--listen", "127.0.0.1:0", "--config", config.toString()));
            // The user's settings are for the user's service.
            builder.environment()
                    .keySet()
                    .removeIf(name -> name.startsWith("EFATX_") && !name.equals("EFATX_LIBFABRIC"));
            process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
            Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
            BufferedReader out = process.inputReader(StandardCharsets.UTF_8);
            String line = out.readLine();
            if (line == null) {
                throw new IOException("a service for the benchmark did not start");
            }
            url = line.substring(line.indexOf("http://"));
        } finally {
            Files.delete(config);
        }
    }

    /** The command for another JVM like this one. */
    public static List<String> java(String... mainAndArguments) {
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(mainAndArguments));
        return command;
    }

    public String url() {
        return url;
    }

    public Process process() {
        return process;
    }

    public JsonObject get(String path) {
        return call("GET", path, null);
    }

    /** Makes a request that must succeed, and gives its answer; an empty object if it has none. */
    public JsonObject call(String method, String path, @Nullable JsonObject body) {
        try {
            HttpURLConnection connection =
                    (HttpURLConnection) URI.create(url + path).toURL().openConnection(Proxy.NO_PROXY);
            connection.setRequestMethod(method);
            if (body != null) {
                connection.setDoOutput(true);
                connection.getOutputStream().write(body.toBuffer().getBytes());
            }
            boolean refused = connection.getResponseCode() >= 400;
            String answer = new String(
                    (refused ? connection.getErrorStream() : connection.getInputStream()).readAllBytes(),
                    StandardCharsets.UTF_8);
            if (refused) {
                throw new IOException(new JsonObject(answer).getString("detail"));
            }
            return answer.isEmpty() ? new JsonObject() : new JsonObject(answer);
        } catch (IOException e) {
            throw Problem.UNAVAILABLE.because(
                    "the benchmark's " + method + " " + path + " failed: " + Problem.detail(e));
        }
    }

    @Override
    public void close() {
        process.destroy();
        process.onExit().join();
    }
}
