package dev.efatx.events;

import dev.efatx.api.ErrorReport;
import io.vertx.core.Handler;
import io.vertx.core.eventbus.EventBus;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Publishes this node's events on the bus. */
public final class Events {
    private static final Logger LOG = LoggerFactory.getLogger(Events.class);

    private final EventBus bus;
    private final String node;
    private volatile Handler<ErrorReport> errorHandler = new ErrorLog(System::nanoTime, LOG::warn);

    public Events(EventBus bus, String node) {
        this.bus = bus;
        this.node = node;
    }

    public String node() {
        return node;
    }

    /** Publishes the fields beside {@code type}, {@code time} and {@code node}. */
    public void publish(EventType type, JsonObject fields) {
        JsonObject event = new JsonObject()
                .put("type", type.toString())
                .put("time", Instant.now().toString())
                .put("node", node)
                .mergeIn(fields);
        bus.publish(type.address(), event);
    }

    /** Publishes an error and gives it to the error handler. */
    public void report(Fault fault) {
        publish(EventType.ERRORS, fault.toJson());
        try {
            errorHandler.handle(fault);
        } catch (RuntimeException e) {
            LOG.error("the error handler failed", e);
        }
    }

    /** Replaces the handler that logs errors. */
    public void errorHandler(Handler<ErrorReport> handler) {
        errorHandler = handler;
    }
}
