package dev.efatx.testing;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/**
 * The JDK's ahead-of-time cache of a running service's classes, which halves the start of the hundreds of JVMs that the
 * tests run. It is made once for each build, and only for a whole run: that takes as long as ten starts.
 */
final class StartCache {
    private static final Path FOLDER = Path.of("target/start-cache").toAbsolutePath();
    private static final Path CLASSES = Path.of("target/classes").toAbsolutePath();
    private static final String CLASS_PATH = System.getProperty("java.class.path");

    /** The options that give a JVM the classes under test. */
    static final List<String> OPTIONS = Boolean.getBoolean("efatx.startCache") ? cached() : List.of("-cp", CLASS_PATH);

    private StartCache() {}

    private static List<String> cached() {
        try (FileChannel lock = FileChannel.open(FOLDER.resolveSibling(".start-cache-lock"), CREATE, WRITE)) {
            lock.lock();
            Path cache = Files.createDirectories(FOLDER).resolve(fingerprint() + ".aot");
            // The JDK caches only what comes from jars.
            Path jar = FOLDER.resolve("classes.jar");
            String jars = Stream.concat(
                            Stream.of(jar.toString()),
                            Stream.of(CLASS_PATH.split(":", -1)).filter(entry -> entry.endsWith(".jar")))
                    .collect(Collectors.joining(":"));
            if (!Files.exists(cache)) {
                Program.output("find", FOLDER, "-type", "f", "-delete");
                Program.output(Path.of(System.getProperty("java.home"), "bin", "jar"), "-c0f", jar, "-C", CLASSES, ".");
                train(List.of("-XX:AOTCacheOutput=" + cache, "-cp", jars));
            }
            return List.of(
                    "-XX:AOTCache=" + cache,
                    "-Xlog:aot=off:stderr",
                    "-cp",
                    jars + ":" + CLASSES.resolveSibling("test-classes"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void train(List<String> options) {
        try (Program service = Program.start(
                Map.of(), Program.java(options, "dev.efatx.cli.Main", "serve", "--listen", "127.0.0.1:0"))) {
            Api api = service.api();
            api.post(api.connected("e", api.receiver("r", ""), "") + "/stream", new byte[1])
                    .expect(200);
            api.get("/metrics").expect(200);
            service.signal("TERM");
            assertThat(service.exitStatus()).as(service.err()).isZero();
        }
    }

    private static long fingerprint() throws IOException {
        CRC32 crc = new CRC32();
        crc.update((Runtime.version() + CLASS_PATH).getBytes(StandardCharsets.UTF_8));
        try (Stream<Path> files = Files.walk(CLASSES)) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                crc.update(Files.readAllBytes(file));
            }
        }
        return crc.getValue();
    }
}
