package dev.efatx.node;

import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.loop.LoopVerticle;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Makes a change and its record in the state file one step. Without a stateDir it only makes the change. Calls must not overlap. */
final class StateStore {
    private interface Step {
        void run() throws IOException;
    }

    private volatile @Nullable StateDir dir;
    private volatile Saved saved = Saved.NOTHING;

    Future<Saved> open(@Nullable Path folder) {
        return folder == null
                ? Future.succeededFuture(saved)
                : LoopVerticle.blocking(() -> {
                    dir = StateDir.lock(folder);
                    saved = StateDir.read(folder);
                    return saved;
                });
    }

    Saved saved() {
        return saved;
    }

    /**
     * Writes a draft, makes the change, and only then commits. So a disk that takes nothing refuses the change, and a
     * refused change leaves no record.
     */
    <T> Future<T> keep(UnaryOperator<Saved> edit, Supplier<Future<T>> change) {
        StateDir to = dir;
        Saved next = to == null ? saved : edit.apply(saved);
        if (to == null || next.equals(saved)) {
            return change.get();
        }
        return step(to, () -> to.draft(next), Problem.UNAVAILABLE, "nothing was changed")
                .compose(_ -> change.get())
                .recover(refusal -> step(to, to::discardDraft, Problem.INTERNAL, "a draft is left")
                        .transform(_ -> Future.failedFuture(refusal)))
                .compose(result -> step(
                                to, to::commit, Problem.INTERNAL, "the change was made, but may not outlast a restart")
                        .map(_ -> {
                            saved = next;
                            return result;
                        }));
    }

    Future<?> close() {
        StateDir held = dir;
        dir = null;
        return held == null
                ? Future.succeededFuture()
                : step(held, held::close, Problem.INTERNAL, "it may stay locked");
    }

    private static Future<?> step(StateDir dir, Step step, Problem problem, String consequence) {
        return LoopVerticle.blocking(() -> {
            try {
                step.run();
                return true;
            } catch (IOException e) {
                throw problem.because("cannot write to stateDir "
                        + Values.quote(dir.folder().toString()) + " (" + FileRoots.reason(e) + "): " + consequence);
            }
        });
    }
}
