package dev.efatx.tx;

import dev.efatx.core.Problem;
import dev.efatx.loop.Agent;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/** Callers who wait for something to become true of an endpoint, each until its own deadline or until it hangs up. */
final class Waiters {
    static final int MAX = 8192;

    private record Waiter(BooleanSupplier condition, long deadline, Promise<Boolean> result) {}

    private final Set<Waiter> waiters = new LinkedHashSet<>();
    private long checkAt;
    private long nextDeadline = Agent.NEVER;
    private boolean skipped;

    /** Completes with true once the condition holds, or with false when the time is up or the caller has gone. */
    Future<Boolean> add(BooleanSupplier condition, long deadline, Future<?> gone, Executor loop) {
        if (condition.getAsBoolean()) {
            return Future.succeededFuture(true);
        }
        if (waiters.size() >= MAX) {
            throw Problem.LIMIT.because(
                    MAX + " callers are waiting for this endpoint, which is its limit: try again later");
        }
        Waiter waiter = new Waiter(condition, deadline, Promise.promise());
        waiters.add(waiter);
        nextDeadline = Math.min(nextDeadline, deadline);
        gone.onComplete(_ -> loop.execute(() -> {
            waiters.remove(waiter);
            waiter.result().tryComplete(false);
        }));
        return waiter.result().future();
    }

    /** The more there are, the less often it looks, so that they cannot slow the endpoint. */
    void check(long now) {
        skipped = now < checkAt;
        if (skipped || waiters.isEmpty()) {
            nextDeadline = skipped ? nextDeadline : Agent.NEVER;
            return;
        }
        checkAt = now == Agent.NEVER ? 0 : now + 1000L * waiters.size();
        nextDeadline = Agent.NEVER;
        for (Waiter waiter : List.copyOf(waiters)) {
            boolean holds = waiter.condition().getAsBoolean();
            if (holds || now >= waiter.deadline()) {
                waiters.remove(waiter);
                waiter.result().tryComplete(holds);
            } else {
                nextDeadline = Math.min(nextDeadline, waiter.deadline());
            }
        }
    }

    long restUntil() {
        return skipped ? checkAt : nextDeadline;
    }
}
