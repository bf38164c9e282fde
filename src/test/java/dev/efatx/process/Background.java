package dev.efatx.process;

import dev.efatx.testing.Program;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Runs work that may block for good, so that a fault fails the test instead of hanging it. */
final class Background {
    private Background() {}

    static <T> CompletableFuture<T> call(Callable<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Thread.ofPlatform().daemon().start(() -> {
            try {
                result.complete(work.call());
            } catch (Exception | AssertionError e) {
                result.completeExceptionally(e);
            }
        });
        return result.orTimeout(5 * Program.PATIENCE.toSeconds(), TimeUnit.SECONDS);
    }
}
