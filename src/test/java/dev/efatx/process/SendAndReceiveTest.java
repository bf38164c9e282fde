package dev.efatx.process;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Program;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The two commands that need no service. */
@Tag("transport")
class SendAndReceiveTest {
    @TempDir
    Path folder;

    @Test
    void aFileReplacesWhatTheOutputHeldAndBothEndsPrintTheirFigures() throws IOException {
        byte[] bytes = Samples.bytes(1, 2_500_000);
        Path out = Files.write(folder.resolve("out"), new byte[3_000_000]);
        try (Program receiver = Program.receive(0, "--out", out);
                Program sender = send(receiver, Files.write(folder.resolve("in"), bytes))) {
            assertThat(sender.exitStatus()).as(sender.err()).isZero();
            assertThat(new JsonObject(sender.out()).getMap())
                    .containsEntry("delivered", 3)
                    .containsEntry("bytes", bytes.length);
            assertThat(sender.err()).as("progress, away from a terminal").isEmpty();
            assertThat(Files.readAllBytes(out)).isEqualTo(bytes);

            receiver.signal("TERM");
            assertThat(receiver.exitStatus()).isZero();
            assertThat(new JsonObject(receiver.out()).getMap())
                    .containsEntry("payloads", 3)
                    .containsEntry("bytes", bytes.length);
        }
    }

    @Test
    void standardInputComesOutOfStandardOutputNoFasterThanTheRate() throws IOException {
        byte[] bytes = Samples.bytes(2, 11_000);
        try (Program receiver = Program.receive(0, "--out", "-", "--count", 12);
                Program sender = send(receiver, "--payload-size", 1000, "--rate", 10, "-")) {
            receiver.awaitOutput("connected");
            long start = System.nanoTime();
            try (OutputStream in = sender.process().getOutputStream()) {
                in.write(bytes);
                in.write(7);
            }
            assertThat(sender.exitStatus()).as(sender.err()).isZero();
            assertThat(receiver.exitStatus()).isZero();
            assertThat(Files.readAllBytes(receiver.outFile()))
                    .isEqualTo(Samples.joined(List.of(bytes, new byte[] {7})));
            assertThat(Services.secondsSince(start)).isGreaterThanOrEqualTo(1.1);
        }
    }

    @Test
    void aReceiverAppendsItsCountAndTheSenderOfMoreFails() throws IOException {
        byte[] old = Samples.bytes(3, 10);
        byte[] bytes = Samples.bytes(4, 5000);
        Path out = Files.write(folder.resolve("out"), old);
        try (Program receiver = Program.receive(0, "--out", out, "--append", "--count", 2);
                Program sender = send(receiver, "--payload-size", 1000, Files.write(folder.resolve("in"), bytes))) {
            assertThat(receiver.exitStatus()).isZero();
            assertThat(out).hasBinaryContent(Samples.joined(List.of(old, Arrays.copyOf(bytes, 2000))));
            assertThat(sender.exitStatus()).isEqualTo(1);
            assertThat(new JsonObject(sender.out()).getInteger("delivered")).isEqualTo(2);
            assertThat(sender.err()).contains("has closed").hasLineCount(1);
        }
    }

    @Test
    void aTerminalShowsProgressAndCtrlCEndsTheSender() throws IOException {
        Path out = folder.resolve("out");
        try (Program receiver = Program.receive(0, "--out", out)) {
            String line = Program.efatxCommand(
                            List.of(),
                            "send",
                            "--to",
                            "127.0.0.1:" + receiver.port(),
                            "--timeout",
                            "60s",
                            "--payload-size",
                            1000,
                            "--rate",
                            50,
                            "/dev/zero")
                    .stream()
                    .map(word -> "'" + word.replace("'", "'\\''") + "'")
                    .collect(Collectors.joining(" "));
            // A build that was started in the background passes on SIGINT as ignored.
            try (Program terminal = Program.start(
                    Map.of("SHELL", "/bin/sh"),
                    List.of("script", "-qec", "exec env --default-signal=INT " + line, "/dev/null"))) {
                terminal.awaitOutput("[1-9]\\d* payloads, \\d+ bytes; [\\d.]+ a second, [\\d.]+ Mbit/s\033\\[K\r");
                terminal.process().getOutputStream().write(3);
                terminal.process().getOutputStream().flush();
                assertThat(terminal.exitStatus()).as(terminal.out()).isEqualTo(1);
                assertThat(terminal.out()).contains("\"delivered\":", "efatx: ");
                Services.assertNoStackTrace(terminal);
            }
            eventually().until(() -> Files.size(out) > 0 && Files.size(out) % 1000 == 0);
        }
    }

    private static Program send(Program receiver, Object... arguments) {
        Object[] all = Arrays.copyOf(
                new Object[] {"send", "--to", "127.0.0.1:" + receiver.port(), "--timeout", "60s"},
                5 + arguments.length);
        System.arraycopy(arguments, 0, all, 5, arguments.length);
        return Program.efatx(all);
    }
}
