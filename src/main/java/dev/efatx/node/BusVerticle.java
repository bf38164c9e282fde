package dev.efatx.node;

import dev.efatx.config.Fields;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.events.EventType;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.input.Writer;
import dev.efatx.tx.queue.Result;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.eventbus.Message;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A node's face on the local event bus: it publishes figures at an interval, and sends small payloads on request. */
public final class BusVerticle extends VerticleBase {
    /** The address of send requests. The body is the payload, and headers name the endpoint and label it. */
    public static final String SEND_ADDRESS = "efatx.endpoints.send";

    private static final int LARGEST_PAYLOAD = 1 << 20;

    /** The bus has no back-pressure, so this much may wait for room in an endpoint's queue, and more is refused. */
    private static final int MAX_WAITING = 16 << 20;

    private final Node node;
    private final Duration interval;
    private final Map<EndpointHandle, Writer> writers = new HashMap<>();

    public BusVerticle(Node node, Duration interval) {
        this.node = node;
        this.interval = interval;
    }

    @Override
    public Future<?> start() {
        vertx.setPeriodic(interval.toMillis(), _ -> {
            writers.keySet().retainAll(node.resources().endpoints().all());
            publish(EventType.ENDPOINTS_STATS, node.resources().endpointViews());
            publish(EventType.RECEIVERS_STATS, node.resources().receiverViews());
        });
        return vertx.eventBus()
                .localConsumer(
                        SEND_ADDRESS,
                        request -> Future.succeededFuture()
                                .compose(_ -> send(request))
                                .onSuccess(result -> request.reply(result.toJson()))
                                .onFailure(refusal -> request.fail(
                                        Problem.of(refusal).status(),
                                        Problem.of(refusal).code() + ": " + Problem.detail(refusal))))
                .completion();
    }

    private void publish(EventType type, Future<JsonArray> views) {
        views.onSuccess(all -> all.forEach(view -> node.events().publish(type, (JsonObject) view)));
    }

    private Future<Result> send(Message<Object> request) {
        JsonObject headers = new JsonObject();
        request.headers().forEach(header -> headers.put(header.getKey(), header.getValue()));
        List<String> known = new ArrayList<>(SendQuery.NAMES);
        known.add("endpoint");
        // Tracers add headers of their own, so only ours are looked at.
        headers.getMap().keySet().retainAll(known);
        Fields fields = Fields.of(headers);
        Buffer payload = switch (request.body()) {
            case Buffer buffer -> buffer;
            case byte[] bytes -> Buffer.buffer(bytes);
            case String text -> Buffer.buffer(text);
            case null, default -> throw Problem.INVALID.because("the body must be a Buffer, a byte[] or a String");
        };
        if (payload.length() > LARGEST_PAYLOAD) {
            throw Problem.TOO_LARGE.because("the event bus takes payloads up to " + Values.formatSize(LARGEST_PAYLOAD)
                    + ": write larger ones to the endpoint's stream");
        }
        Writer writer = writers.computeIfAbsent(
                node.resources().endpoints().get(fields.required("endpoint", Values::name)),
                endpoint -> endpoint.writer(context));
        writer.limit(MAX_WAITING);
        if (writer.isFull()) {
            throw Problem.QUEUE_FULL.because("the queue is full, and " + Values.formatSize(MAX_WAITING)
                    + " of requests are waiting for it: wait for replies");
        }
        return writer.send(payload, SendQuery.read(fields)).outcome();
    }
}
