package dev.efatx.cli.bench;

import dev.efatx.core.Problem;
import dev.efatx.fabric.Libfabric;
import dev.efatx.fabric.NativeFiles;
import dev.efatx.fabric.Provider;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Runs native-glue/baseline.c: the least that C can do to move the same payloads over the same provider. */
public final class BareC implements AutoCloseable {
    private final Path program;
    private final Provider provider;

    public BareC(Provider provider) throws IOException {
        this.provider = provider;
        program = NativeFiles.extract("baseline");
    }

    /** Payloads a second at the receiver. Both ends poll without sleeping, which is their fastest. */
    public double throughput(int packetSize, int payloadSize, Duration length) {
        return run(false, packetSize, payloadSize, 0, length)[0];
    }

    /** The median and the 99th percentile of the one-way latency, in microseconds. */
    public double[] latency(boolean sleeps, int packetSize, int payloadSize, int rate, Duration length) {
        return run(sleeps, packetSize, payloadSize, rate, length);
    }

    @Override
    public void close() throws IOException {
        Files.delete(program);
    }

    private double[] run(boolean sleeps, int packetSize, int payloadSize, int rate, Duration length) {
        List<String> command = new ArrayList<>(List.of(program.toString()));
        command.addAll(Libfabric.instance().baselineArguments(provider, sleeps));
        command.addAll(List.of("" + packetSize, "" + payloadSize, "" + rate, "" + length.toMillis() / 1e3));
        try {
            Process process =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8).strip();
            if (process.onExit().join().exitValue() != 0) {
                throw new IOException(output);
            }
            return Arrays.stream(output.lines().toList().getLast().split(" "))
                    .mapToDouble(Double::parseDouble)
                    .toArray();
        } catch (IOException e) {
            throw Problem.UNAVAILABLE.because("the bare C peer failed: " + Problem.detail(e));
        }
    }
}
