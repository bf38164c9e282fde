package dev.efatx.http;

import dev.efatx.core.VertxInternals;
import dev.efatx.events.EventHistory.Entry;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.util.ArrayDeque;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client of the event stream. It gets every event in order or is cut off, so it never has a gap unawares. */
final class EventReader {
    /** How many characters of live events may wait. Entries are shared, so readers do not multiply this. */
    private static final long MAX_BACKLOG = 4L << 20;

    private static final int MAX_STALLED_TICKS = 3;
    private static final Logger LOG = LoggerFactory.getLogger(EventReader.class);

    private final HttpServerRequest request;
    private final HttpServerResponse response;
    private final String idPrefix;
    private final Predicate<Entry> wanted;
    private final Consumer<EventReader> onGone;
    private final ArrayDeque<Entry> replay = new ArrayDeque<>();
    private final ArrayDeque<Entry> live = new ArrayDeque<>();
    private long backlog;
    private int stalledTicks;
    private boolean replaying = true;
    private boolean follows;
    private boolean gone;

    EventReader(HttpServerRequest request, String idPrefix, Predicate<Entry> wanted, Consumer<EventReader> onGone) {
        this.request = request;
        this.response = request.response();
        this.idPrefix = idPrefix;
        this.wanted = wanted;
        this.onGone = onGone;
    }

    /** One that does not follow is ended after the history. */
    void start(List<Entry> missed, boolean follow) {
        follows = follow;
        replay.addAll(missed);
        if (!request.isEnded()) {
            request.resume();
        }
        response.setChunked(true)
                .putHeader(HttpHeaders.CONTENT_TYPE, "text/event-stream")
                .putHeader(HttpHeaders.CACHE_CONTROL, "no-store")
                .putHeader("X-Accel-Buffering", "no")
                .closeHandler(_ -> leave())
                .exceptionHandler(_ -> leave())
                .drainHandler(_ -> {
                    stalledTicks = 0;
                    pump();
                });
        response.write(": connected\n\n");
        pump();
    }

    void offer(Entry entry) {
        if (gone || !wanted.test(entry)) {
            return;
        }
        live.add(entry);
        backlog += entry.json().length();
        pump();
        if (backlog > MAX_BACKLOG) {
            cutOff();
        }
    }

    /** Keeps proxies from closing a quiet stream, and finds a reader that has stopped reading a slow one. */
    void tick() {
        if (gone) {
            return;
        }
        if (!response.writeQueueFull()) {
            response.write(": keep-alive\n\n");
        } else if (++stalledTicks > MAX_STALLED_TICKS) {
            cutOff();
        }
    }

    void end() {
        if (gone) {
            return;
        }
        if (response.writeQueueFull()) {
            cutOff();
        } else {
            leave();
            response.end();
        }
    }

    private void pump() {
        while (!gone && (replaying || !live.isEmpty()) && !response.writeQueueFull()) {
            if (replaying && replay.isEmpty()) {
                replaying = false;
                if (follows) {
                    response.write(": live\n\n");
                } else {
                    leave();
                    response.end();
                }
                continue;
            }
            Entry entry = replay.poll();
            if (entry == null) {
                entry = live.remove();
                backlog -= entry.json().length();
            }
            response.write("id: " + idPrefix + entry.number() + "\nevent: " + entry.type() + "\ndata: " + entry.json()
                    + "\n\n");
        }
    }

    private void cutOff() {
        LOG.info("cut off the reader of events at {}: it does not keep up", request.remoteAddress());
        leave();
        // Vert.x's own close first waits for the unsent bytes, which this peer will never take.
        var _ = VertxInternals.handlerContext(request.connection()).close();
    }

    private void leave() {
        gone = true;
        replay.clear();
        live.clear();
        backlog = 0;
        onGone.accept(this);
    }
}
