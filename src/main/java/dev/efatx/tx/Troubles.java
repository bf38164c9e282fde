package dev.efatx.tx;

import dev.efatx.config.DestinationSpec;
import dev.efatx.core.Values;
import dev.efatx.events.Blame;
import dev.efatx.events.Fault;
import dev.efatx.loop.Agent;
import dev.efatx.tx.path.Destination;
import dev.efatx.tx.path.State;
import dev.efatx.tx.queue.Failure;
import dev.efatx.tx.queue.SendQueue;
import io.vertx.core.json.JsonObject;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** An endpoint's errors and its health: reports drops and late payloads at a bounded rate, and asks the link whose fault it was. */
final class Troubles {
    /** How long a failed or late payload keeps an endpoint degraded. */
    private static final long RECENT_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** With no success for this long before its last failure, every recent payload has failed. */
    private static final long FAILING_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long REPORT_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** The errors that a link may have caused, and who is suspected if it has not. */
    private static final Map<String, Blame> SUSPECTS = Map.of(
            "connection-lost",
            Blame.RECEIVER,
            "timeout",
            Blame.RECEIVER,
            "data-path",
            Blame.LINK,
            "fabric",
            Blame.HOST);

    /** A count that is reported when it has risen. */
    private static final class Watch {
        long reported;
        long seen;
        long mayReportAt;
        Blame suspect = Blame.RECEIVER;

        @Nullable
        Destination slowest;

        Watch(long count) {
            reported = count;
            seen = count;
        }

        long dueAt() {
            return seen > reported ? mayReportAt : Agent.NEVER;
        }
    }

    private final String resource;
    private final SendQueue queue;
    private final Endpoint.Setting setting;
    private final Destinations destinations;
    private final Watch dropped;
    private final Watch late;
    private @Nullable Fault lastError;

    Troubles(String resource, SendQueue queue, Endpoint.Setting setting, Destinations destinations) {
        this.resource = resource;
        this.queue = queue;
        this.setting = setting;
        this.destinations = destinations;
        dropped = new Watch(queue.stats().dropped());
        late = new Watch(queue.stats().late());
    }

    void report(Fault fault) {
        lastError = fault;
        setting.events().report(fault);
    }

    void report(Destination destination, Fault fault) {
        Blame suspect = SUSPECTS.get(fault.code());
        if (suspect == null) {
            report(fault);
        } else {
            diagnose(fault, destination, suspect);
        }
    }

    void work(long now) {
        if (isDue(dropped, queue.stats().dropped(), now)) {
            Destination slowest = Objects.requireNonNull(dropped.slowest);
            Fault loss = slowest.lastError();
            tell(
                    dropped,
                    "dropped",
                    " dropped, because "
                            + (queue.hasPeer() && slowest.state() == State.CONNECTED
                                    ? "the queue was full"
                                    : slowest.setup().spec().remote() + " is not connected"
                                            + (loss == null ? "" : " (" + loss.detail() + ")")),
                    now);
        }
        if (isDue(late, queue.stats().late(), now)) {
            tell(
                    late,
                    "late",
                    " late, past the deadline of " + Values.text(queue.spec().deadline()),
                    now);
        }
    }

    long restUntil() {
        return Math.min(dropped.dueAt(), late.dueAt());
    }

    /** Its health, the reason for that in words, and its last error. */
    JsonObject toJson(State state, long now) {
        Failure failure = queue.stats().failureSince(Math.max(0, now - RECENT_NANOS));
        String down = destinations.all().stream()
                .filter(each -> each.state() != State.CONNECTED)
                .map(Troubles::describe)
                .collect(Collectors.joining("; "));
        String why = failure == null ? "" : ": " + failure.cause() + ": " + failure.detail();
        JsonObject json = state == State.STOPPED
                ? health("stopped", null)
                : state != State.CONNECTED
                        ? health("failing", down)
                        : failure != null && queue.stats().onlyFailedFor(FAILING_NANOS)
                                ? health("failing", "every recent payload has failed" + why)
                                : !down.isEmpty()
                                        ? health("degraded", down)
                                        : failure != null
                                                ? health("degraded", "payloads failed in the last 30s" + why)
                                                : queue.stats().wasLateSince(now - RECENT_NANOS)
                                                        ? health("degraded", "payloads were late in the last 30s")
                                                        : health("ok", null);
        return json.put("lastError", lastError == null ? null : lastError.toJson());
    }

    private static JsonObject health(String word, @Nullable String reason) {
        return JsonObject.of("health", word, "healthReason", reason);
    }

    private static String describe(Destination down) {
        Fault loss = down.lastError();
        String name = down.setup().name();
        return (name.equals(DestinationSpec.DEFAULT) ? "" : name + " is ") + "not connected to "
                + down.setup().spec().remote() + (loss == null ? "" : ": " + loss.describe());
    }

    /** The suspect is found while the count rises, since the report may come seconds later. */
    private boolean isDue(Watch watch, long count, long now) {
        if (count > watch.seen) {
            watch.seen = count;
            watch.slowest = destinations.slowest(now);
            boolean connected = watch.slowest.state() == State.CONNECTED;
            watch.suspect = connected && setting.host().isStrained()
                    ? Blame.HOST
                    : watch.slowest.isHeldUp(now) ? Blame.RECEIVER : Blame.PRODUCER;
        }
        return now >= watch.dueAt();
    }

    private void tell(Watch watch, String code, String what, long now) {
        long count = watch.seen - watch.reported;
        watch.reported = watch.seen;
        watch.mayReportAt = now + REPORT_NANOS;
        Fault fault =
                new Fault(resource, code, "send", (count == 1 ? "1 payload was" : count + " payloads were") + what);
        Destination slowest = Objects.requireNonNull(watch.slowest);
        Fault.Diagnosis outage = slowest.outage();
        if (outage == null) {
            diagnose(fault, slowest, watch.suspect);
        } else {
            report(fault.with(outage));
        }
    }

    /** The error stands at once. Its event waits for the link's reading. */
    private void diagnose(Fault fault, Destination destination, Blame suspect) {
        lastError = fault;
        setting.witness()
                .diagnose(destination.link(), suspect)
                .onSuccess(diagnosis -> setting.host().execute(() -> {
                    Fault whole = fault.with(diagnosis);
                    lastError = fault.equals(lastError) ? whole : lastError;
                    if (fault.destination() != null) {
                        destination.amend(whole);
                    }
                    setting.events().report(whole);
                }));
    }
}
