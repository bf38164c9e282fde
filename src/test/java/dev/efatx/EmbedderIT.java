package dev.efatx;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Program;
import dev.efatx.testing.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Builds docs/examples/embedder as a project of its own against the installed jar, and runs it with plain java. */
class EmbedderIT {
    /** The jar is installed under a version of its own, so that a real installation is left alone. */
    private static final String VERSION = "0-embedder-test";

    @Test
    void aSeparateMavenProjectPipesAFileToAReceiver(@TempDir Path project) throws IOException {
        Path example = Path.of("docs/examples/embedder");
        try (Stream<Path> files = Files.walk(example)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                Path copy = project.resolve(example.relativize(file));
                Files.createDirectories(copy.getParent());
                Files.copy(file, copy);
            }
        }
        Path pom = Files.writeString(
                project.resolve("efatx.pom"),
                Files.readString(Path.of("pom.xml")).replaceFirst("<version>[^<]*", "<version>" + VERSION));
        maven(
                "-f",
                project,
                "-Defatx.version=" + VERSION,
                "org.apache.maven.plugins:maven-install-plugin:3.2.0:install-file",
                "-Dfile=" + Path.of("target/efatx.jar").toAbsolutePath(),
                "-DpomFile=" + pom);
        maven("-f", project, "-Defatx.version=" + VERSION, "compile");
        Path in = Files.write(project.resolve("in"), Samples.bytes(1, 10_000_001));
        Path out = project.resolve("out");

        try (Program receiver = Program.receive(0, "--out", out)) {
            String classPath = project.resolve("target/classes") + ":" + project.resolve("target/lib/*");
            Program.output(
                    "env",
                    "-i",
                    Path.of(System.getProperty("java.home"), "bin", "java"),
                    "-cp",
                    classPath,
                    "example.SendFile",
                    in,
                    "127.0.0.1:" + receiver.port());
        }

        assertThat(out).hasSameBinaryContentAs(in);
        assertThat(project.resolve("target/lib")).isDirectoryNotContaining("regex:.*(hazelcast|logback|picocli).*");
    }

    private static void maven(Object... arguments) {
        List<String> command = Stream.concat(
                        Stream.of("mvn", "-B", "-q"), Stream.of(arguments).map(String::valueOf))
                .toList();
        try (Program maven = Program.start(Map.of("JAVA_HOME", System.getProperty("java.home")), command)) {
            assertThat(maven.exitStatus()).as(maven.out()).isZero();
        }
    }
}
