package dev.efatx.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Program;
import dev.efatx.testing.Samples;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A command that cannot do its job says why in one line, and exits with 1, or with 2 if it was written wrongly. */
class StartErrorsTest {
    @TempDir
    Path folder;

    @Test
    void aBusyHttpPortEndsAServiceWhoseReceiverWasAlreadyOpen() throws IOException {
        Path config = config("receivers: {in: {listen: '127.0.0.1:0'}}");
        try (ServerSocket busy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String listen = "127.0.0.1:" + busy.getLocalPort();
            assertFails(Program.efatx("serve", "--config", config, "--listen", listen), 1, listen, "already in use");
        }
    }

    @Test
    void aBusyControlPortLeavesTheOutputUntouched() throws IOException {
        Path out = Files.writeString(folder.resolve("out"), "precious");
        try (DatagramSocket busy = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            String listen = "127.0.0.1:" + busy.getLocalPort();
            assertFails(Program.efatx("receive", "--listen", listen, "--out", out), 1, listen, "already in use");
        }
        assertThat(out).hasContent("precious");
    }

    @Test
    void anAbsentProviderIsNamedAndNothingTakesItsPlace() {
        // This hides every other provider, so that the test holds on a host with EFA too.
        assertFails(
                efatx(Map.of("FI_PROVIDER", "net,tcp"), "send", "--to", nowhere(), "--provider", "efa"),
                1,
                "provider efa is not available");
    }

    @Test
    void aMissingLibfabricIsNamedWithTheRemedy() {
        String library = folder.resolve("libfabric.so.1").toString();
        assertFails(
                efatx(Map.of("EFATX_LIBFABRIC", library), "serve", "--listen", "127.0.0.1:0"),
                1,
                "cannot load libfabric",
                library,
                "install it");
    }

    @Test
    void aRetiredEfaVariableIsNamedBeforeItCanAbortTheProcess() {
        assertFails(
                efatx(Map.of("FI_EFA_MTU_SIZE", "8000"), "receive", "--listen", "127.0.0.1:0", "--provider", "efa"),
                1,
                "unset FI_EFA_MTU_SIZE");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            endpoints: {'no good': {remote: '127.0.0.1:1'}}      | no good   | is not a name
            endpoints: {out: {remote: '127.0.0.1:1', lvie: true}} | out.lvie  | live
            log: {}~endpoints:~  out: a: b                        | not valid | line 3
            """)
    void aBadConfigurationIsNamedWithItsFile(String lines, String what, String more) throws IOException {
        Path config = config(lines.replace('~', '\n'));
        assertFails(
                Program.efatx("serve", "--listen", "127.0.0.1:0", "--config", config),
                2,
                config.toString(),
                what,
                more);
    }

    @Test
    void anEmptyInputIsNotASuccess() {
        assertFails(Program.efatx("send", "--to", nowhere(), "/dev/null"), 1, "empty");
    }

    @Test
    void aPayloadSizeThatIsTooLargeIsWrongUsage() {
        assertFails(Program.efatx("send", "--to", nowhere(), "--payload-size", "8GiB"), 2, "--payload-size", "to 1GiB");
    }

    @Test
    void aSenderThatNobodyAnswersAsksWhetherAReceiverIsListening() throws IOException {
        String to = nowhere();
        assertFails(
                Program.efatx("send", "--to", to, "--timeout", "300ms", Files.writeString(folder.resolve("in"), "x")),
                1,
                to,
                "is a receiver listening");
    }

    private Path config(String yaml) throws IOException {
        return Files.writeString(folder.resolve("config.yaml"), yaml);
    }

    private static String nowhere() {
        return "127.0.0.1:" + Samples.freeUdpPort();
    }

    private static Program efatx(Map<String, String> environment, Object... arguments) {
        return Program.start(environment, Program.efatxCommand(List.of(), arguments));
    }

    private static void assertFails(Program program, int status, String... words) {
        try (program) {
            assertThat(program.exitStatus()).as(program.err()).isEqualTo(status);
            assertThat(program.err().lines().filter(line -> line.startsWith("efatx: ")))
                    .singleElement()
                    .asString()
                    .contains(words);
            assertThat(program.out() + program.err()).doesNotContain("efatx is ");
            Services.assertNoStackTrace(program);
        }
    }
}
