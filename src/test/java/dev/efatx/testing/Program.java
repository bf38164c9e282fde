package dev.efatx.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A child process whose output is kept in files. Closing it kills it. */
public final class Program implements AutoCloseable {
    /** Long enough for a loaded machine; a test that passes never waits for it. */
    public static final Duration PATIENCE = Duration.ofSeconds(Integer.getInteger("efatx.patience", 60));

    private final Process process;
    private final Path out;
    private final Path err;

    private Program(List<String> command, Map<String, String> environment) {
        try {
            out = Files.createTempFile("efatx-test-", ".out");
            err = Files.createTempFile("efatx-test-", ".err");
            ProcessBuilder builder =
                    new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile());
            builder.environment().put("no_proxy", "*");
            builder.environment().putAll(environment);
            process = builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Any command. */
    public static Program start(Object... command) {
        return new Program(texts(command), Map.of());
    }

    public static Program start(Map<String, String> environment, List<String> command) {
        return new Program(command, environment);
    }

    /** The efatx program, from the classes under test. */
    public static Program efatx(Object... arguments) {
        return start(Map.of(), efatxCommand(List.of(), arguments));
    }

    public static List<String> efatxCommand(List<String> jvmOptions, Object... arguments) {
        List<String> command = javaCommand(jvmOptions, "dev.efatx.cli.Main", arguments);
        if (Providers.needsNaming()
                && (command.contains("send") || command.contains("receive"))
                && !command.contains("--provider")) {
            command.addAll(List.of("--provider", Providers.UNDER_TEST));
        }
        return command;
    }

    /** A JVM with the launcher's options that starts quickly, unless the options given say otherwise. */
    public static List<String> javaCommand(List<String> jvmOptions, String mainClass, Object... arguments) {
        return java(
                Stream.concat(jvmOptions.stream(), StartCache.OPTIONS.stream()).toList(), mainClass, arguments);
    }

    public static List<String> java(List<String> jvmOptions, String mainClass, Object... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@" + Path.of("bin/jvm.options").toAbsolutePath(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx256m"));
        command.addAll(jvmOptions);
        command.add(mainClass);
        command.addAll(texts(arguments));
        return command;
    }

    /** {@code efatx receive} on a port of loopback, 0 for any, once it listens. */
    public static Program receive(int port, Object... arguments) {
        List<Object> all = new ArrayList<>(
                List.of("receive", "--listen", "127.0.0.1:" + (port == 0 ? Samples.freeUdpPort() : port)));
        all.addAll(List.of(arguments));
        Program receiver = efatx(all.toArray());
        receiver.port();
        return receiver;
    }

    /** {@code efatx serve} on any port of loopback, once it listens. */
    public static Program serve(Object... arguments) {
        List<Object> all = new ArrayList<>(List.of("serve", "--listen", "127.0.0.1:0"));
        all.addAll(List.of(arguments));
        Program service = efatx(all.toArray());
        service.port();
        return service;
    }

    /** Runs a command that must succeed, and gives its standard output. */
    public static String output(Object... command) {
        try (Program program = start(command)) {
            assertThat(program.exitStatus())
                    .as("%s said: %s", command[0], program.err())
                    .isZero();
            return program.out();
        }
    }

    /** The port that {@code serve} or {@code receive} says it is on. */
    public int port() {
        return Integer.parseInt(awaitOutput("efatx is (?:listening|receiving) on \\S*:(\\d+)\\s")
                .group(1));
    }

    public Api api() {
        return new Api(port());
    }

    /** Waits until either output matches, and fails if the process ends first. */
    public Matcher awaitOutput(String regex) {
        Matcher matcher = Pattern.compile(regex).matcher("");
        await().atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .until(() -> {
                    boolean alive = process.isAlive();
                    return matcher.reset(err()).find() || matcher.reset(out()).find() || !alive;
                });
        assertThat(matcher.reset().find())
                .as("%s in: %s%s", regex, out(), err())
                .isTrue();
        return matcher;
    }

    public int exitStatus() {
        try {
            assertThat(process.waitFor(PATIENCE.toSeconds() * 2, TimeUnit.SECONDS))
                    .as("ended; it said: %s", err())
                    .isTrue();
            return process.exitValue();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Sends a signal by its name, such as TERM or STOP. */
    public void signal(String name) {
        output("sh", "-c", "kill -s \"$0\" \"$1\"", name, process.pid());
    }

    public Process process() {
        return process;
    }

    public String out() {
        return read(out);
    }

    public Path outFile() {
        return out;
    }

    public String err() {
        return read(err);
    }

    /** Kills it as kill -9 does, and waits until it has gone. */
    public void kill() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
        out.toFile().delete();
        err.toFile().delete();
    }

    private static List<String> texts(Object... parts) {
        return Arrays.stream(parts).map(String::valueOf).toList();
    }

    private static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
