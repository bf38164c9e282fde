package dev.efatx.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A network of software EFA devices that is one test's own, and the programs on it. Closing it kills them. */
public final class SoftEfa implements AutoCloseable {
    private final Path folder;
    private final Map<String, String> environment = new HashMap<>();
    private final List<Program> programs = new ArrayList<>();

    public SoftEfa(Path folder) {
        this.folder = folder;
        environment.put("SOFT_EFA_DIR", folder.resolve("net").toString());
        environment.put("EFATX_LINKS_SYSFS", folder.resolve("net/sys").toString());
    }

    /** Sets a variable for the programs that start from now on. */
    public SoftEfa with(String variable, Object value) {
        environment.put(variable, value.toString());
        return this;
    }

    /** {@code efatx serve} with these lines of YAML. HTTP callers may name files in the folder. */
    public Program serve(String yaml, String... jvmOptions) throws IOException {
        Path config = Files.writeString(
                Files.createTempFile(folder, "config-", ".yaml"), "fileRoots: [" + folder + "]\n" + yaml);
        return start(Program.efatxCommand(List.of(jvmOptions), "serve", "--listen", "127.0.0.1:0", "--config", config));
    }

    public Program efatx(Object... arguments) {
        return start(Program.efatxCommand(List.of(), arguments));
    }

    public Program start(List<String> command) {
        programs.add(Program.start(
                environment,
                Stream.concat(Stream.of("bin/with-soft-efa"), command.stream()).toList()));
        return programs.getLast();
    }

    /** From now on no packet passes. The control channel is not on the fabric. */
    public void cut() throws IOException {
        Files.createFile(folder.resolve("net/cut"));
    }

    public void mend() throws IOException {
        Files.delete(folder.resolve("net/cut"));
    }

    @Override
    public void close() {
        programs.forEach(Program::close);
    }
}
