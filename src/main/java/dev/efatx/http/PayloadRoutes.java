package dev.efatx.http;

import static dev.efatx.http.EndpointRoutes.ENDPOINT;
import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.POST;
import static io.vertx.core.http.HttpMethod.PUT;

import dev.efatx.api.EfatxException;
import dev.efatx.config.Fields;
import dev.efatx.core.Problem;
import dev.efatx.core.Rate;
import dev.efatx.core.Values;
import dev.efatx.node.Resources;
import dev.efatx.tx.Cut;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.Labels;
import dev.efatx.tx.Result;
import dev.efatx.tx.Spool;
import dev.efatx.tx.Tally;
import dev.efatx.tx.Ticket;
import dev.efatx.tx.Upload;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * Takes payloads and long bodies, and reports their outcomes. A request is judged before its body is asked for, and
 * nothing but a refusal is written until that body has ended: ffmpeg loses data if it is answered early.
 */
public final class PayloadRoutes {
    private static final String[] PAYLOAD_QUERY = {
        "flush", "wait", "stream", "timestamp", "userData", "region", "offset", "length"
    };
    private static final String[] STREAM_QUERY = {
        "payloadSize", "rate", "pace", "flush", "stream", "timestamp", "userData"
    };

    private final Resources resources;

    public PayloadRoutes(Resources resources) {
        this.resources = resources;
    }

    public List<Route> routes() {
        return List.of(
                Route.raw(POST, ENDPOINT + "/payloads", this::payload, PAYLOAD_QUERY),
                Route.raw(PUT, ENDPOINT + "/payloads", this::payload, PAYLOAD_QUERY),
                Route.json(GET, ENDPOINT + "/payloads/:id", this::outcome, "timeout"),
                Route.raw(POST, ENDPOINT + "/stream", this::stream, STREAM_QUERY),
                Route.raw(PUT, ENDPOINT + "/stream", this::stream, STREAM_QUERY));
    }

    private Future<?> payload(RoutingContext context, Call call) {
        return send(context, call, (endpoint, query) -> {
            boolean wait = query.flag("wait", true);
            return ticket(context.request(), endpoint, query)
                    .compose(ticket -> wait
                            ? ticket.outcome().map(PayloadRoutes::answer)
                            : ticket.accepted().map(id -> new Answer(202, JsonObject.of("id", id))));
        });
    }

    private Future<?> stream(RoutingContext context, Call call) {
        return send(context, call, (endpoint, query) -> {
            Cut cut = new Cut(
                    query.has("payloadSize") ? (int) query.size("payloadSize", 1, Integer.MAX_VALUE, 0) : null,
                    query.optional("rate", Rate::parse),
                    query.flag("pace", true));
            return pump(context.request(), endpoint.stream(cut, Labels.read(query)))
                    .tally()
                    .map(tally -> {
                        if (tally.error() != null && tally.failed() == 0) {
                            endpoint.refused(tally.error());
                        }
                        return answer(tally);
                    });
        });
    }

    private Future<?> send(
            RoutingContext context, Call call, BiFunction<EndpointHandle, Fields, Future<Answer>> sender) {
        EndpointHandle endpoint = resources.endpoints().get(call.path("name"));
        try {
            return sender.apply(endpoint, call.query()).onSuccess(answer -> Dispatcher.answer(context, answer));
        } catch (EfatxException refusal) {
            endpoint.refused(refusal);
            throw refusal;
        }
    }

    private Future<Ticket> ticket(HttpServerRequest request, EndpointHandle endpoint, Fields query) {
        Labels labels = Labels.read(query);
        if (query.has("region")) {
            if (Dispatcher.hasBody(request)) {
                throw Problem.INVALID.because("a payload from a region has no body");
            }
            return Future.succeededFuture(endpoint.send(
                    resources
                            .regions()
                            .get(query.required("region", Function.identity()))
                            .region(),
                    query.get("offset", Values::size, 0L),
                    query.required("length", Values::size),
                    labels));
        }
        if (query.has("offset") || query.has("length")) {
            throw Problem.INVALID.because("offset and length name a part of a region: give `region` too");
        }
        String length = request.getHeader(HttpHeaders.CONTENT_LENGTH);
        if (length == null && Dispatcher.hasBody(request)) {
            return gather(request, endpoint.spool(labels));
        }
        return Future.succeededFuture(
                pump(request, endpoint.payload(length == null ? 0 : Long.parseLong(length), labels))
                        .ticket());
    }

    private static Upload pump(HttpServerRequest request, Upload upload) {
        if (request.isEnded()) {
            upload.end();
            return upload;
        }
        Valve valve = new Valve(request);
        upload.onDrain(_ -> valve.set(true));
        Dispatcher.welcomeBody(request);
        request.handler(chunk -> {
                    upload.write(chunk);
                    if (upload.isFull()) {
                        valve.set(false);
                    }
                })
                .exceptionHandler(_ -> upload.breakOff())
                .endHandler(_ -> {
                    upload.end();
                    valve.set(true);
                })
                .resume();
        return upload;
    }

    private static Future<Ticket> gather(HttpServerRequest request, Spool spool) {
        Promise<Void> gathered = Promise.promise();
        Dispatcher.welcomeBody(request);
        request.handler(chunk -> {
                    try {
                        spool.write(chunk);
                    } catch (EfatxException refusal) {
                        gathered.tryFail(refusal);
                    }
                })
                .exceptionHandler(_ -> {
                    spool.discard();
                    gathered.tryFail(Problem.MALFORMED.because("the upload broke off"));
                })
                .endHandler(_ -> gathered.tryComplete())
                .resume();
        return gathered.future().map(_ -> spool.end());
    }

    private Future<Answer> outcome(Call call) {
        String id = call.path("id");
        return resources
                .endpoints()
                .get(call.path("name"))
                .outcome(id, call.query().duration("timeout", Duration.ZERO, Duration.ZERO))
                .map(result -> Answer.ok(
                        result.map(Result::toJson).orElseGet(() -> JsonObject.of("id", id, "outcome", "pending"))));
    }

    private static Answer answer(Result result) {
        return result.failure() == null
                ? Answer.ok(result.toJson())
                : Answer.problem(
                        result.failure().cause().problem(), result.failure().detail(), result.toJson());
    }

    private static Answer answer(Tally tally) {
        if (tally.error() == null) {
            return Answer.ok(tally.toJson());
        }
        JsonObject figures = tally.toJson();
        if (tally.last() != null) {
            figures.put("id", tally.last().id()).put("cause", tally.last().cause());
        }
        return Answer.problem(Problem.of(tally.error()), Problem.detail(tally.error()), figures);
    }
}
