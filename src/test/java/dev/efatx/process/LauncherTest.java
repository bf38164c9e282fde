package dev.efatx.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import dev.efatx.testing.Program;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** bin/efatx on a PATH that has no Maven and no compiler, and whose package manager and sudo are stand-ins. */
class LauncherTest {
    @TempDir
    Path folder;

    private Path checkout;
    private Path tools;

    @BeforeEach
    void makeAFreshMachine() throws IOException {
        checkout = folder.resolve("a checkout");
        for (String name : List.of("bin", "src/main", "native-glue")) {
            Files.createDirectories(checkout.resolve(name));
        }
        for (String name : List.of("pom.xml", "bin/efatx", "bin/setup.sh", "bin/jvm.options")) {
            Files.copy(Path.of(name), checkout.resolve(name), StandardCopyOption.COPY_ATTRIBUTES);
        }
        Files.setLastModifiedTime(checkout.resolve("pom.xml"), FileTime.fromMillis(0));
        tools = Files.createDirectory(folder.resolve("tools"));
        for (String tool : "bash env dirname realpath find sed mkdir flock touch cp chmod".split(" ", -1)) {
            Files.copy(Path.of(Program.output("bash", "-c", "type -P " + tool).strip()), tools.resolve(tool));
        }
        Files.createFile(folder.resolve("calls"));
        writeJarOfTheClassesUnderTest();
        standIn(Files.createDirectory(folder.resolve("packages")).resolve("mvn"), "cp \"$MACHINE/efatx.jar\" target/");
        standIn(folder.resolve("packages/cc"), "");
    }

    @ParameterizedTest
    @CsvSource({
        "apt-get, 0, apt-get install -y --no-install-recommends -q maven gcc libc6-dev",
        "dnf, 1000, dnf install -y -q maven gcc"
    })
    void itInstallsWhatIsMissingAndBuildsOnce(String manager, int user, String install) throws IOException {
        machine(manager, user, "shift; exec \"$@\"");
        try (Program first = launch("--help")) {
            assertThat(first.exitStatus()).as(first.err()).isZero();
            assertThat(first.err()).contains("efatx: installing maven gcc", "efatx: building");
            assertThat(first.out()).startsWith("Usage: efatx ");
        }
        assertThat(calls())
                .anyMatch(call -> call.startsWith(install))
                .filteredOn(call -> call.startsWith("mvn"))
                .hasSize(1);
        assertThat(calls().stream().anyMatch(call -> call.startsWith("sudo"))).isEqualTo(user != 0);
    }

    @ParameterizedTest
    @CsvSource({
        "apt-get, sudo apt-get update; sudo apt-get install -y --no-install-recommends maven gcc libc6-dev",
        "dnf, sudo dnf install -y maven gcc"
    })
    void anOrdinaryUserIsGivenTheOneCommand(String manager, String command) throws IOException {
        machine(manager, 1000, "exit 1");
        try (Program program = launch("--help")) {
            assertThat(program.exitStatus()).isEqualTo(1);
            assertThat(program.err()).contains("may not install", command).hasLineCount(2);
        }
        assertThat(calls())
                .filteredOn(call -> call.startsWith("sudo") || call.contains("install"))
                .containsExactly("sudo -n true");
    }

    @Test
    void aMissingJdkAndLibfabricAreAmongWhatIsAskedFor() throws IOException {
        machine("apt-get", 1000, "exit 1");
        standIn(tools.resolve("apt-cache"), "case $2 in openjdk*) ;; *) echo '  Candidate: 1.17.0' ;; esac");
        hideJdkAndLibfabric();
        try (Program program = launch("--help")) {
            assertThat(program.exitStatus()).isEqualTo(1);
            assertThat(program.err()).contains("maven gcc libc6-dev libfabric-dev temurin-25-jdk");
        }
    }

    @Test
    void aSystemWithoutThemIsGivenTheCommandsThatFetchCondaForges() throws IOException {
        makeItUbuntu2204();
        try (Program program = launch("--help")) {
            assertThat(program.exitStatus()).isEqualTo(1);
            assertThat(program.err()).contains("curl -fL -o", "-c conda-forge libfabric=1.22 openjdk=25");
        }
        assertThat(calls()).noneMatch(call -> call.contains("install") && call.contains("libfabric-dev"));
    }

    @Test
    void withMicromambaAtHandItTakesCondaForgesByItself() throws IOException {
        makeItUbuntu2204();
        standIn(tools.resolve("micromamba"), "");
        try (Program program = launch("--help")) {
            program.exitStatus();
        }
        assertThat(calls())
                .anyMatch(call -> call.matches("micromamba create .* -c conda-forge libfabric=1.22 openjdk=25"));
    }

    @Test
    void anInstallThatFailsIsSaidToHaveFailed() throws IOException {
        machine("apt-get", 0, "");
        standIn(tools.resolve("apt-get"), "exit 100");
        try (Program program = launch("--help")) {
            assertThat(program.exitStatus()).isEqualTo(1);
            assertThat(program.err())
                    .contains("that failed. Install them another way")
                    .doesNotContain("building");
        }
    }

    @Test
    void aSecondStartBuildsNothingWarnsOfNothingAndIsTheJvmItself() throws IOException {
        machine("apt-get", 0, "");
        try (Program first = launch("--help")) {
            assertThat(first.exitStatus()).as(first.err()).isZero();
        }
        List<String> calls = calls();
        long start = System.nanoTime();
        try (Program second = launch("serve", "--listen", "127.0.0.1:0")) {
            Api api = second.api();
            Services.measured("a second start was ready after", Services.secondsSince(start), "s");
            api.post(api.endpoint("out", api.receiver("in", ""), Services.PATIENT) + "/payloads", new byte[1])
                    .expect(200);
            assertThat(second.out()).contains("Try: curl " + api.url(""));
            second.signal("TERM");
            assertThat(second.exitStatus()).isZero();
            assertThat(second.err()).doesNotContain("WARNING", "warning", "efatx: ");
        }
        assertThat(calls()).isEqualTo(calls);

        Files.createFile(checkout.resolve("src/main/Changed.java"));
        try (Program third = launch("--help")) {
            assertThat(third.exitStatus()).isZero();
        }
        assertThat(calls()).hasSize(calls.size() + 1).last().asString().startsWith("mvn");
    }

    /** Its libfabric is 1.11, and it has no JDK 25. */
    private void makeItUbuntu2204() throws IOException {
        machine("apt-get", 0, "");
        standIn(tools.resolve("apt-cache"), "case $2 in *25*) ;; *) echo '  Candidate: 1.11.0-3' ;; esac");
        hideJdkAndLibfabric();
    }

    /** These two are looked for at fixed places, which no PATH can hide. */
    private void hideJdkAndLibfabric() throws IOException {
        Path setup = checkout.resolve("bin/setup.sh");
        Files.writeString(setup, Files.readString(setup) + "find_jdk() { false; }\nlibfabric_prefixes=()\n");
    }

    private void machine(String manager, int user, String sudo) throws IOException {
        standIn(
                tools.resolve(manager),
                "case $* in install*) cp \"$MACHINE\"/packages/* \"$MACHINE/tools\" ;; *repoquery*) echo 1.22 ;; esac");
        standIn(tools.resolve("apt-cache"), "echo '  Candidate: 1.17.0'");
        standIn(tools.resolve("sudo"), sudo);
        standIn(tools.resolve("true"), "");
        executable(tools.resolve("id"), "echo " + user);
    }

    private Program launch(String... arguments) {
        List<String> command =
                new ArrayList<>(List.of(checkout.resolve("bin/efatx").toString()));
        command.addAll(List.of(arguments));
        return Program.start(
                Map.of(
                        "PATH",
                        tools.toString(),
                        "MACHINE",
                        folder.toString(),
                        "CC",
                        "cc",
                        "JAVA_HOME",
                        System.getProperty("java.home")),
                command);
    }

    private List<String> calls() throws IOException {
        return Files.readAllLines(folder.resolve("calls"));
    }

    private static void standIn(Path file, String script) throws IOException {
        executable(file, "echo \"${0##*/} $*\" >>\"$MACHINE/calls\"\n" + script);
    }

    private static void executable(Path file, String script) throws IOException {
        Files.setPosixFilePermissions(
                Files.writeString(file, "#!/bin/sh\n" + script + "\n"), PosixFilePermissions.fromString("rwx------"));
    }

    private void writeJarOfTheClassesUnderTest() throws IOException {
        Manifest manifest = new Manifest();
        Attributes attributes = manifest.getMainAttributes();
        attributes.put(Attributes.Name.MANIFEST_VERSION, "1.0");
        attributes.put(Attributes.Name.MAIN_CLASS, "dev.efatx.cli.Main");
        attributes.put(
                Attributes.Name.CLASS_PATH,
                Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                        .map(entry -> Path.of(entry).toUri().toString())
                        .collect(Collectors.joining(" ")));
        new JarOutputStream(Files.newOutputStream(folder.resolve("efatx.jar")), manifest).close();
    }
}
