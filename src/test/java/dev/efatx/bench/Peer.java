package dev.efatx.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.efatx.cli.bench.ChildService;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.time.Duration;

/**
 * A JVM that runs when it is told to. It prints a line once it is ready. Then, for each line {@code SIZE MILLIS} on its
 * standard input, it runs that long and prints its payloads a second.
 */
final class Peer implements AutoCloseable {
    /** How long it runs before it counts. */
    static final Duration WARM_UP = Duration.ofMillis(500);

    /** One run, in the peer's own process. */
    interface Work {
        double run(int size, Duration length);
    }

    private final Process process;

    Peer(String... optionsMainAndArguments) throws IOException {
        process = new ProcessBuilder(ChildService.java(optionsMainAndArguments))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        if (process.inputReader(UTF_8).readLine() == null) {
            throw new IOException("a peer did not start");
        }
    }

    /** The peer's side: does as it is told, until its standard input ends. */
    static void serve(Work work) throws IOException {
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        System.out.println("ready");
        for (String line = commands.readLine(); line != null; line = commands.readLine()) {
            String[] words = line.split(" ", 2);
            System.out.println(work.run(Integer.parseInt(words[0]), Duration.ofMillis(Long.parseLong(words[1]))));
        }
    }

    Peer begin(int size, Duration length) {
        try {
            process.outputWriter(UTF_8)
                    .append(size + " " + length.toMillis() + "\n")
                    .flush();
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    double result() {
        try {
            return Double.parseDouble(process.inputReader(UTF_8).readLine());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        process.getOutputStream().close();
        process.onExit().join();
    }
}
