package dev.efatx.cli;

import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Rates from running totals, and a line of them that a terminal shows in place. */
final class Progress {
    private long lastPayloads;
    private long lastBytes;
    private long lastAt = System.nanoTime();

    /** Waits for a result. Meanwhile a terminal is shown the {@code payloads} and {@code bytes} of some figures. */
    static <T> T await(Future<T> result, Supplier<Future<JsonObject>> figures) {
        if (onTerminal()) {
            Progress progress = new Progress();
            CountDownLatch done = new CountDownLatch(1);
            result.onComplete(_ -> done.countDown());
            try {
                while (!done.await(500, TimeUnit.MILLISECONDS)) {
                    JsonObject now = figures.get().await();
                    show(progress.describe(now.getLong("payloads"), now.getLong("bytes")));
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            show("");
        }
        return result.await();
    }

    /** Whether standard error is a terminal. The JDK can tell that only of standard input and output. */
    private static boolean onTerminal() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString().matches("/dev/(pts/|tty).*");
        } catch (IOException e) {
            return false;
        }
    }

    /** Replaces the terminal's line, and goes back to its start so that a log line would overwrite it. */
    private static void show(String line) {
        System.err.print(line + "\033[K\r");
    }

    private static String bytes(long bytes) {
        return bytes < 1_000_000
                ? bytes + " bytes"
                : String.format(Locale.ROOT, bytes < 1e9 ? "%.1f MB" : "%.2f GB", bytes / (bytes < 1e9 ? 1e6 : 1e9));
    }

    boolean hasMoved(long payloads) {
        return payloads != lastPayloads;
    }

    /** The totals, and the rates since the last call. */
    String describe(long payloads, long bytes) {
        long now = System.nanoTime();
        double seconds = (now - lastAt) / 1e9;
        double megabits = Math.max(0, bytes - lastBytes) * 8 / 1e6 / seconds;
        String line = String.format(
                Locale.ROOT,
                "%d payloads, %s; %.1f a second, %s",
                payloads,
                bytes(bytes),
                Math.max(0, payloads - lastPayloads) / seconds,
                String.format(
                        Locale.ROOT,
                        megabits < 1000 ? "%.1f Mbit/s" : "%.2f Gbit/s",
                        megabits < 1000 ? megabits : megabits / 1000));
        lastPayloads = payloads;
        lastBytes = bytes;
        lastAt = now;
        return line;
    }
}
