package dev.efatx.events;

import dev.efatx.api.ErrorReport;
import dev.efatx.core.Values;
import io.vertx.core.Handler;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** The default error handler: logs each resource's errors of one code at most once in five seconds. */
final class ErrorLog implements Handler<ErrorReport> {
    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final int MAX_KINDS = 4096;

    private record Logged(long at, int suppressed) {}

    private final LongSupplier clock;
    private final Consumer<String> log;
    private final Map<String, Logged> recent = new HashMap<>();

    ErrorLog(LongSupplier clock, Consumer<String> log) {
        this.clock = clock;
        this.log = log;
    }

    @Override
    public synchronized void handle(ErrorReport error) {
        long now = clock.getAsLong();
        String kind = error.resource()
                + (error.destination() == null || "default".equals(error.destination())
                        ? ""
                        : " to " + error.destination())
                + ": " + error.code();
        Logged last = recent.get(kind);
        if (last != null && now - last.at() < QUIET_NANOS) {
            recent.put(kind, new Logged(last.at(), last.suppressed() + 1));
            return;
        }
        if (recent.size() >= MAX_KINDS) {
            recent.clear();
        }
        recent.put(kind, new Logged(now, 0));
        String repeats = last == null || last.suppressed() == 0 ? "" : " (and " + last.suppressed() + " more like it)";
        log.accept(Values.printable(kind + ": " + error.describe() + repeats));
    }
}
