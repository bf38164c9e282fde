package dev.efatx.http;

import static dev.efatx.http.EndpointRoutes.ENDPOINT;
import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.POST;
import static io.vertx.core.http.HttpMethod.PUT;

import dev.efatx.api.EfatxException;
import dev.efatx.api.SendOptions;
import dev.efatx.config.Fields;
import dev.efatx.core.Problem;
import dev.efatx.core.Rate;
import dev.efatx.core.Values;
import dev.efatx.core.VertxInternals;
import dev.efatx.node.Resources;
import dev.efatx.node.SendQuery;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.input.Framer;
import dev.efatx.tx.input.Upload;
import dev.efatx.tx.input.UploadStats;
import dev.efatx.tx.input.Writer;
import dev.efatx.tx.queue.Result;
import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * Takes payloads and long bodies, and reports their outcomes. A request is judged before its body is asked for, and
 * nothing but a refusal is written until that body has ended: ffmpeg loses data if it is answered early.
 */
public final class PayloadRoutes {
    private static final String[] PAYLOAD_QUERY = {
        "flush", "wait", "stream", "timestamp", "userData", "region", "offset", "length", "format"
    };
    private static final String[] STREAM_QUERY = {
        "payloadSize", "rate", "pace", "flush", "stream", "timestamp", "userData", "format", "whenBusy"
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
            return single(context.request(), endpoint.writer(), query)
                    .compose(upload -> wait
                            ? upload.outcome().map(PayloadRoutes::answer)
                            : upload.accepted().map(id -> new Answer(202, JsonObject.of("id", id))));
        });
    }

    private Future<?> stream(RoutingContext context, Call call) {
        return send(context, call, (endpoint, query) -> {
            Writer writer = endpoint.writer();
            Upload upload = writer.stream(
                    query.size("payloadSize", Integer.MAX_VALUE),
                    new Upload.Pacing(query.optional("rate", Rate::parse), query.flag("pace", true)),
                    SendQuery.read(query));
            return pump(context.request(), writer, upload).result().map(PayloadRoutes::answer);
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

    private Future<Upload> single(HttpServerRequest request, Writer writer, Fields query) {
        SendOptions options = SendQuery.read(query);
        if (query.has("region")) {
            if (Dispatcher.hasBody(request)) {
                throw Problem.INVALID.because("a payload from a region has no body");
            }
            return writer.send(
                    resources
                            .regions()
                            .get(query.required("region", Function.identity()))
                            .region(),
                    query.get("offset", Values::size, 0L),
                    query.required("length", Values::size),
                    options);
        }
        if (query.has("offset") || query.has("length")) {
            throw Problem.INVALID.because("offset and length name a part of a region: give `region` too");
        }
        String length = request.getHeader(HttpHeaders.CONTENT_LENGTH);
        long size = length != null ? Long.parseLong(length) : Dispatcher.hasBody(request) ? Framer.UNTIL_END : 0;
        // A task of this loop runs when it has read all its sockets, whose payloads then share a batch.
        Executor afterReading =
                VertxInternals.handlerContext(request.connection()).executor();
        return Future.succeededFuture(pump(request, writer, writer.payload(size, options, afterReading)));
    }

    private static Upload pump(HttpServerRequest request, Writer writer, Upload upload) {
        if (request.isEnded()) {
            upload.end();
            return upload;
        }
        Valve valve = new Valve(request);
        writer.onDrain(_ -> valve.set(true));
        Dispatcher.welcomeBody(request);
        BodyTap.take(request, chunk -> {
            upload.write(chunk);
            if (writer.isFull()) {
                valve.set(false);
            }
        });
        request.exceptionHandler(_ -> upload.breakOff())
                .endHandler(_ -> {
                    upload.end();
                    valve.set(true);
                })
                .resume();
        return upload;
    }

    private Future<Answer> outcome(Call call) {
        String id = call.path("id");
        return resources
                .endpoints()
                .get(call.path("name"))
                .outcome(id, call.query().duration("timeout", Duration.ZERO, Duration.ZERO), call.gone())
                .map(result -> Answer.ok(
                        result.map(Result::toJson).orElseGet(() -> JsonObject.of("id", id, "outcome", "pending"))));
    }

    private static Answer answer(Result result) {
        return result.failure() == null
                ? Answer.ok(result.toJson())
                : Answer.problem(result.failure().problem(), result.failure().detail(), result.toJson());
    }

    private static Answer answer(UploadStats stats) {
        if (stats.error() == null) {
            return Answer.ok(stats.toJson());
        }
        JsonObject figures = stats.toJson();
        if (stats.last() != null) {
            figures.put("id", stats.last().id()).put("cause", stats.last().cause());
        }
        return Answer.problem(Problem.of(stats.error()), Problem.detail(stats.error()), figures);
    }
}
