package dev.efatx.bench;

import dev.efatx.cli.bench.ChildService;
import dev.efatx.testing.Samples;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;

/** An Aeron sender and receiver in two processes, which use no CPU between runs. */
final class AeronPair implements AutoCloseable {
    private final List<Process> ends;

    AeronPair(int mtu) throws IOException {
        String port = Integer.toString(Samples.freeUdpPort());
        ends = List.of(start("receive", port, mtu), start("send", port, mtu));
    }

    /** Messages a second at the receiver. */
    double throughput(int size, Duration length) {
        try {
            for (Process end : ends) {
                end.outputWriter(StandardCharsets.UTF_8)
                        .append(size + " " + length.toMillis() + "\n")
                        .flush();
            }
            ends.getLast().inputReader(StandardCharsets.UTF_8).readLine();
            return Double.parseDouble(
                    ends.getFirst().inputReader(StandardCharsets.UTF_8).readLine());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        for (Process end : ends) {
            end.getOutputStream().close();
            end.onExit().join();
        }
    }

    private static Process start(String role, String port, int mtu) throws IOException {
        Process process = new ProcessBuilder(ChildService.java(
                        "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
                        "--add-opens=java.base/java.util.zip=ALL-UNNAMED",
                        "-Dagrona.disable.bounds.checks=true",
                        AeronPeer.class.getName(),
                        role,
                        port,
                        Integer.toString(mtu)))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        if (process.inputReader(StandardCharsets.UTF_8).readLine() == null) {
            throw new IOException("Aeron's " + role + " end did not start");
        }
        return process;
    }
}
