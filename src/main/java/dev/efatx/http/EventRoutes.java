package dev.efatx.http;

import dev.efatx.config.Fields;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.events.EventHistory;
import dev.efatx.events.EventHistory.Entry;
import dev.efatx.events.EventType;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.eventbus.MessageConsumer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** {@code /v1/events}: relays the bus as server-sent events. Make it on the context that serves its routes. */
public final class EventRoutes implements AutoCloseable {
    private static final Duration KEEP_ALIVE = Duration.ofSeconds(10);
    private static final long HISTORY_SIZE = 8L << 20;

    private final Vertx vertx;
    private final int maxReaders;
    private final EventHistory history = new EventHistory(HISTORY_SIZE);
    private final Set<EventReader> readers = new LinkedHashSet<>();
    private final List<MessageConsumer<Object>> consumers = new ArrayList<>();
    private final long timer;

    /** Starts each id, so that one from before a restart is not mistaken for one of this run. */
    private final String idPrefix =
            Long.toUnsignedString(ThreadLocalRandom.current().nextLong(), 36) + "-";

    private boolean closed;

    public EventRoutes(Vertx vertx, int maxReaders) {
        this(vertx, maxReaders, KEEP_ALIVE);
    }

    EventRoutes(Vertx vertx, int maxReaders, Duration keepAlive) {
        this.vertx = vertx;
        this.maxReaders = maxReaders;
        for (EventType type : EventType.values()) {
            consumers.add(vertx.eventBus().localConsumer(type.address(), message -> {
                if (message.body() instanceof JsonObject event
                        && (!readers.isEmpty() || EventHistory.isWorthKeeping(type, event))) {
                    relay(history.add(type, event));
                }
            }));
        }
        timer = vertx.setPeriodic(
                keepAlive.toMillis(), _ -> List.copyOf(readers).forEach(EventReader::tick));
    }

    public List<Route> routes() {
        return List.of(Route.raw(HttpMethod.GET, "/v1/events", this::open, "types", "node", "since", "follow"));
    }

    /** Ends every reader's stream. */
    @Override
    public void close() {
        closed = true;
        vertx.cancelTimer(timer);
        consumers.forEach(MessageConsumer::unregister);
        List.copyOf(readers).forEach(EventReader::end);
    }

    private Future<?> open(RoutingContext context, Call call) {
        Predicate<Entry> wanted = filter(call.query());
        Instant since = call.query().optional("since", EventRoutes::time);
        if (closed) {
            throw Problem.DRAINING.because("the service is shutting down");
        }
        boolean follows = call.query().flag("follow", true);
        if (follows && readers.size() >= maxReaders) {
            throw Problem.LIMIT.because(
                    "there are already " + maxReaders + " readers of events: close one, or raise limits.eventReaders");
        }
        // Its close handler would never run, and its place would stay taken.
        if (!context.response().closed()) {
            List<Entry> replay =
                    history.select(wanted.and(missed(context.request().getHeader("Last-Event-ID"), since)));
            EventReader reader = new EventReader(context.request(), idPrefix, wanted, readers::remove);
            if (follows) {
                readers.add(reader);
            }
            reader.start(replay, follows);
        }
        return Future.succeededFuture();
    }

    private void relay(Entry entry) {
        List.copyOf(readers).forEach(reader -> reader.offer(entry));
    }

    /** The id wins, because a browser that reconnects repeats its first URL. All is new to an id of another run. */
    private Predicate<Entry> missed(@Nullable String lastId, @Nullable Instant since) {
        if (lastId == null || lastId.isEmpty()) {
            return entry -> since != null && !entry.time().isBefore(since);
        }
        String number = lastId.startsWith(idPrefix) ? lastId.substring(idPrefix.length()) : "";
        long seen = number.matches("[0-9]{1,18}") ? Long.parseLong(number) : 0;
        return entry -> entry.number() > seen;
    }

    private static Predicate<Entry> filter(Fields query) {
        Set<EventType> types = query.get("types", EventRoutes::types, EnumSet.allOf(EventType.class));
        String node = query.text("node");
        return entry -> types.contains(entry.type()) && (node == null || node.equals(entry.node()));
    }

    private static Set<EventType> types(String text) {
        Set<EventType> types = EnumSet.noneOf(EventType.class);
        for (String name : text.split(",", -1)) {
            types.add(Values.choice(name.strip(), List.of(EventType.values())));
        }
        return types;
    }

    private static Instant time(String text) {
        try {
            // An offset's '+' that was not escaped in the URL arrives as a space.
            return OffsetDateTime.parse(text.replace(' ', '+')).toInstant();
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException("an RFC 3339 time, such as 2026-01-31T22:00:00Z", e);
        }
    }
}
