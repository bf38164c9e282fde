package dev.efatx.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Program;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** What the tests of whole processes share. */
final class Services {
    /** For a resource whose test is not about timeouts, so that a loaded machine does not cause one. */
    static final String PATIENT_PEER = "'peerTimeout':'120s'";

    static final String PATIENT = PATIENT_PEER + ",'timeout':'120s'";

    private Services() {}

    /** Starts {@code efatx serve} with these further lines of YAML. HTTP callers may name files in the folder. */
    static Program serve(Path folder, String yaml, String... jvmOptions) throws IOException {
        Path config = Files.writeString(
                Files.createTempFile(folder, "config-", ".yaml"), "fileRoots: [" + folder + "]\n" + yaml);
        // Each further arena of glibc's would look like 64 MiB of growth.
        return Program.start(
                Map.of("MALLOC_ARENA_MAX", "1"),
                Program.efatxCommand(List.of(jvmOptions), "serve", "--listen", "127.0.0.1:0", "--config", config));
    }

    /** A figure of the process's /proc status: a count, or bytes. */
    static long status(Program program, String name) throws IOException {
        String line = Files.readAllLines(Path.of("/proc/" + program.process().pid() + "/status")).stream()
                .filter(each -> each.startsWith(name + ":"))
                .findFirst()
                .orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", "")) * (line.endsWith("kB") ? 1024 : 1);
    }

    static void assertBooksBalance(JsonObject stats) {
        assertThat(stats.getLong("pending")).as("%s", stats).isZero();
        assertThat(stats.getLong("delivered") + stats.getLong("sent") + stats.getLong("failed"))
                .isEqualTo(stats.getLong("accepted"));
    }

    static void assertNoStackTrace(Program program) {
        assertThat(program.err() + program.out()).doesNotContain("\tat ", "Exception", "WARNING");
    }

    static double secondsSince(long nanoTime) {
        return (System.nanoTime() - nanoTime) / 1e9;
    }

    /** Prints a figure that depends on the machine, and so is not asserted. */
    static void measured(String what, double value, String unit) {
        System.out.printf("measured: %s: %.2f %s%n", what, value, unit);
    }
}
