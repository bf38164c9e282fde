package dev.efatx;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import dev.efatx.testing.Program;
import dev.efatx.testing.RawClient;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The release archive, unpacked elsewhere, and run by an ordinary user with nothing of the build in the environment. */
class ReleaseIT {
    private static final String NAME = "efatx-" + System.getProperty("efatx.version");

    @TempDir
    static Path folder;

    private static Path home;

    @BeforeAll
    static void unpack() throws IOException {
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
        Path place = Files.createDirectory(folder.resolve("a place"));
        Program.output(
                "tar", "-xzf", "target/" + NAME + "-linux-" + System.getProperty("os.arch") + ".tar.gz", "-C", place);
        home = place.resolve(NAME);
        Files.createSymbolicLink(folder.resolve("efatx"), home.resolve("bin/efatx"));
    }

    @Test
    void sendsAFileToAReceiver() throws IOException {
        byte[] bytes = Samples.bytes(8, 5_000_001);
        Files.write(folder.resolve("in file"), bytes);
        try (Program receiver = efatx("receive", "--listen", "127.0.0.1:0", "--out", "out", "--count", "5");
                Program sender = efatx("send", "--to", "127.0.0.1:" + receiver.port(), "in file")) {
            assertThat(sender.exitStatus()).as(sender.err()).isZero();
            assertThat(receiver.exitStatus()).as(receiver.err()).isZero();
            assertThat(new JsonObject(sender.out()).getInteger("delivered")).isEqualTo(5);
        }
        assertThat(folder.resolve("out")).hasBinaryContent(bytes);
        assertThat(Files.getAttribute(folder.resolve("out"), "unix:uid")).isNotEqualTo(0);
    }

    @Test
    void aFileNameWithAnAccentWorksWithoutALocale() throws IOException {
        Program.output("sh", "-c", "printf frames > \"$0/$(printf 'caf\\303\\251')\"", folder);
        Files.writeString(folder.resolve("accent.yaml"), "{stateDir: state, fileRoots: ['" + folder + "']}");
        try (Program service = efatx("serve", "--listen", "127.0.0.1:0", "--config", "accent.yaml")) {
            service.api().receiver("r", "'file':'" + folder + "/re\u00e7u'");
        }

        try (Program service = efatx("serve", "--listen", "127.0.0.1:0", "--config", "accent.yaml");
                Program sender = run(
                        "sh",
                        "-c",
                        "exec ./efatx send --to \"$0\" \"$(printf 'caf\\303\\251')\"",
                        service.api().get("/v1/receivers/r").expect(200).json().getString("listen"))) {
            assertThat(sender.exitStatus()).as(sender.err()).isZero();
        }
        assertThat(Program.output("sh", "-c", "cat \"$0/$(printf 're\\303\\247u')\"", folder))
                .isEqualTo("frames");
    }

    @Test
    void whatIsFirstAskedForWhileDescriptorsAreShortWorksAfterwards() throws IOException {
        List<String> pages = List.of("/metrics", "/v1/links", "/docs/swagger-ui.css", "/", "/openapi.yaml");
        byte[] receiver = "{\"listen\": \"127.0.0.1:0\"}".getBytes(StandardCharsets.UTF_8);
        try (Program service = efatx("serve", "--listen", "127.0.0.1:0");
                RawClient client = new RawClient(service.port())) {
            client.begin("GET /healthz").reply().expect(200);
            limitDescriptors(service, 0);
            for (String page : pages) {
                client.begin("GET " + page).reply();
            }
            assertThat(client.begin("PUT /v1/receivers/r", "Content-Length: " + receiver.length)
                            .write(receiver)
                            .reply()
                            .status())
                    .isGreaterThan(399);
            limitDescriptors(service, 1024);

            Api api = service.api();
            pages.forEach(page -> api.get(page).expect(200));
            api.post(api.connected("e", api.receiver("r", ""), "") + "/payloads", new byte[1])
                    .expect(200);
        }
    }

    @Test
    void hasTheJavadocOfTheApiAndOneJackson() {
        assertThat(home.resolve("docs/javadoc/dev/efatx/api/Endpoint.html"))
                .content()
                .contains("A way into a transmit endpoint");
        assertThat(home.resolve("docs/javadoc/dev/efatx/Efatx.html")).exists();
        assertThat(home.resolve("lib").toFile().list())
                .filteredOn(jar -> jar.startsWith("jackson-databind"))
                .hasSize(1);
    }

    @Test
    void versionNamesEfatxLibfabricAndItsProviders() {
        try (Program version = efatx("--version")) {
            assertThat(version.exitStatus()).isZero();
            assertThat(version.out())
                    .startsWith(NAME.replaceFirst("-", " ") + "\n")
                    .containsPattern("\nlibfabric \\d+\\.\\d+ .*\nproviders: .*tcp");
            assertThat(version.err()).isEmpty();
        }
    }

    @Test
    void servesWithBothSetsOfJvmOptionsAndEndsOnSigterm() {
        assertThat(home.resolve("configs").toFile().list())
                .containsExactlyInAnyOrder(Path.of("configs").toFile().list());
        try (Program service = efatx("serve", "--listen", "127.0.0.1:0")) {
            for (String path : List.of("/openapi.yaml", "/docs/swagger-ui.css", "/metrics")) {
                service.api().get(path).expect(200);
            }
            assertThat(Path.of("/proc/" + service.process().pid() + "/cmdline"))
                    .content()
                    .contains("@" + home.resolve("bin/jvm.options"), "\0-Xmx256m\0");
            service.signal("TERM");
            assertThat(service.exitStatus()).isZero();
        }
    }

    private static void limitDescriptors(Program service, int limit) {
        try (Program prlimit =
                run("prlimit", "--pid", Long.toString(service.process().pid()), "--nofile=" + limit + ":")) {
            assertThat(prlimit.exitStatus()).as(prlimit.err()).isZero();
        }
    }

    private static Program efatx(String... arguments) {
        return run("./efatx", arguments);
    }

    private static Program run(String program, String... arguments) {
        List<String> command = new ArrayList<>();
        if (Program.output("id", "-u").strip().equals("0")) {
            command.addAll(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
        }
        command.addAll(List.of(
                "env",
                "-i",
                "-C",
                folder.toString(),
                "PATH=/usr/bin:/bin",
                "JAVA_HOME=" + System.getProperty("java.home"),
                "JAVA_OPTS=-XX:TieredStopAtLevel=1 -Xmx256m",
                program));
        command.addAll(List.of(arguments));
        return Program.start(Map.of(), command);
    }
}
