package dev.efatx.events;

import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Numbers events, and keeps those worth looking up later: state changes, errors, and diffs of degraded links. When it
 * is full, a source that takes more than its share loses its own oldest events, so an endpoint that flaps all night
 * cannot push out a link's one glitch. It belongs to one thread.
 */
public final class EventHistory {
    /** Charged for each event beside its text. */
    private static final int OVERHEAD = 256;

    private static final int SHARES = 16;

    /** An event, encoded once for all who read it. */
    public record Entry(long number, EventType type, String node, Instant time, String json) {}

    private record SourceKey(EventType type, String node, String subject) {}

    private static final class Source {
        final SourceKey key;
        final ArrayDeque<Entry> entries = new ArrayDeque<>(1);
        long size;

        Source(SourceKey key) {
            this.key = key;
        }
    }

    private record Kept(Entry entry, Source source) {}

    private final long capacity;
    private final SequencedMap<Long, Kept> kept = new LinkedHashMap<>();
    private final Map<SourceKey, Source> sources = new HashMap<>();
    private long size;
    private long lastNumber;

    /** The capacity is in characters of JSON. */
    public EventHistory(long capacity) {
        this.capacity = capacity;
    }

    public Entry add(EventType type, JsonObject event) {
        Entry entry = new Entry(++lastNumber, type, text(event, "node"), time(event), event.encode());
        String subject = subject(type, event);
        if (subject != null) {
            keep(entry, subject);
        }
        return entry;
    }

    public static boolean isWorthKeeping(EventType type, JsonObject event) {
        return subject(type, event) != null;
    }

    /** Oldest first. */
    public List<Entry> select(Predicate<Entry> wanted) {
        return kept.values().stream().map(Kept::entry).filter(wanted).toList();
    }

    /** What a kept event is about; null for one that is not kept. */
    private static @Nullable String subject(EventType type, JsonObject event) {
        return switch (type) {
            case ENDPOINTS_STATE -> text(event, "name");
            case ERRORS -> text(event, "resource");
            case LINKS_DIFF -> text(event, "health").equals("degraded") ? text(event, "link") : null;
            case ENDPOINTS_STATS, RECEIVERS_STATS -> null;
        };
    }

    private void keep(Entry entry, String subject) {
        Source source = sources.computeIfAbsent(new SourceKey(entry.type(), entry.node(), subject), Source::new);
        source.entries.add(entry);
        source.size += cost(entry);
        size += cost(entry);
        kept.put(entry.number(), new Kept(entry, source));
        while (size > capacity) {
            dropOldest(sources.values().stream()
                    .filter(candidate -> candidate.size > capacity / SHARES)
                    .max(Comparator.comparingLong(candidate -> candidate.size))
                    .orElseGet(() -> kept.firstEntry().getValue().source()));
        }
    }

    private void dropOldest(Source source) {
        Entry entry = source.entries.remove();
        kept.remove(entry.number());
        source.size -= cost(entry);
        size -= cost(entry);
        if (source.entries.isEmpty()) {
            sources.remove(source.key);
        }
    }

    private static long cost(Entry entry) {
        return (long) entry.json().length() + OVERHEAD;
    }

    private static String text(JsonObject event, String field) {
        return Objects.toString(event.getValue(field), "");
    }

    /** An embedder shares the bus and may publish anything there. */
    private static Instant time(JsonObject event) {
        try {
            return Instant.parse(text(event, "time"));
        } catch (DateTimeParseException e) {
            return Instant.now();
        }
    }
}
