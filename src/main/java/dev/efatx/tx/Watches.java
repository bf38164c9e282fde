package dev.efatx.tx;

import dev.efatx.loop.Agent;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Callers who wait for something to become true of an endpoint, each until its own deadline. */
final class Watches {
    private record Watch(BooleanSupplier condition, long deadline, Promise<Boolean> result) {}

    private final List<Watch> watches = new ArrayList<>();

    Future<Boolean> add(BooleanSupplier condition, long deadline) {
        if (condition.getAsBoolean()) {
            return Future.succeededFuture(true);
        }
        Watch watch = new Watch(condition, deadline, Promise.promise());
        watches.add(watch);
        return watch.result().future();
    }

    void check(long now) {
        for (int i = 0; i < watches.size(); i++) {
            Watch watch = watches.get(i);
            boolean holds = watch.condition().getAsBoolean();
            if (holds || now >= watch.deadline()) {
                watches.remove(i--);
                watch.result().complete(holds);
            }
        }
    }

    void endAll() {
        check(Agent.NEVER);
    }

    long nextDeadline() {
        long next = Agent.NEVER;
        for (int i = 0; i < watches.size(); i++) {
            next = Math.min(next, watches.get(i).deadline());
        }
        return next;
    }
}
