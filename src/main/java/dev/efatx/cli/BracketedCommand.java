package dev.efatx.cli;

import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * The command of {@code links diff -- COMMAND}. A signal to efatx ends the command and holds the exit until this is
 * closed, so a stream that is stopped with Ctrl-C still gets its diff.
 */
final class BracketedCommand implements AutoCloseable {
    private static final long GRACE_SECONDS = 15;

    private final CountDownLatch closed = new CountDownLatch(1);
    private final Process process;

    BracketedCommand(List<String> command, boolean outputToStandardError) {
        // The words stay arguments, never script. The shell is there because Java cannot point a child's output at
        // our standard error, and it gives the usual 126 and 127 for a command that cannot run.
        String script = outputToStandardError ? "exec \"$@\" >&2" : "exec \"$@\"";
        List<String> words = new ArrayList<>(List.of("/bin/sh", "-c", script, "efatx"));
        words.addAll(command);
        // The hook comes first and waits for this lock, so that no signal can leave the command running.
        synchronized (this) {
            Runtime.getRuntime().addShutdownHook(new Thread(this::interrupt, "efatx-end-command"));
            try {
                process = new ProcessBuilder(words).inheritIO().start();
            } catch (IOException e) {
                closed.countDown();
                throw Problem.UNAVAILABLE.because(
                        "cannot run " + Values.quote(command.getFirst()) + ": " + Values.printable(Problem.detail(e)));
            }
        }
    }

    /** The exit status; 128 plus the signal's number if one ended it. */
    int waitFor() throws InterruptedException {
        return process.waitFor();
    }

    @Override
    public void close() {
        closed.countDown();
    }

    private synchronized void interrupt() {
        try {
            // Ctrl-C has reached the command too, and a second signal makes ffmpeg give up on its output.
            if (!closed.await(1, TimeUnit.SECONDS)) {
                process.destroy();
                if (!closed.await(GRACE_SECONDS, TimeUnit.SECONDS)) {
                    process.destroyForcibly();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
