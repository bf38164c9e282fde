package dev.efatx.events;

import dev.efatx.api.ErrorReport;
import io.vertx.core.Context;
import io.vertx.core.Handler;
import io.vertx.core.eventbus.EventBus;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.concurrent.Semaphore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Publishes this node's events on the bus. */
public final class Events {
    private static final Logger LOG = LoggerFactory.getLogger(Events.class);

    private static final int MAX_WAITING_ERRORS = 1024;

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

    /** Replaces the handler that logs errors. It is called on efatx's loops. */
    public void errorHandler(Handler<ErrorReport> handler) {
        errorHandler = handler;
    }

    /** The same for a handler that may block, and so runs on a worker's context. What it is too slow for is logged. */
    public void errorHandler(Handler<ErrorReport> handler, Context worker) {
        Semaphore room = new Semaphore(MAX_WAITING_ERRORS);
        Handler<ErrorReport> log = new ErrorLog(System::nanoTime, LOG::warn);
        errorHandler = error -> {
            if (room.tryAcquire()) {
                worker.runOnContext(_ -> {
                    room.release();
                    handler.handle(error);
                });
            } else {
                log.handle(error);
            }
        };
    }
}
