package dev.efatx.http;

import dev.efatx.config.Documents;
import dev.efatx.config.Fields;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns a route table into a router: checks queries, reads JSON bodies, and answers every failure as a problem. */
public final class Dispatcher {
    /** The largest JSON body. */
    public static final int MAX_JSON_BYTES = 256 * 1024;

    /** How long the rest of a refused body is read: some clients see no answer if the connection closes at once. */
    private static final long LINGER_MILLIS = 2000;

    private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);

    private Dispatcher() {}

    /** A router for the routes. The guard sees each request first, and refuses it by throwing. */
    public static Router router(Vertx vertx, List<Route> routes, BiConsumer<Route, HttpServerRequest> guard) {
        Router router = Router.router(vertx);
        for (Route route : routes) {
            router.route(route.method(), route.path()).handler(context -> {
                try {
                    guard.accept(route, context.request());
                    dispatch(route, context).onFailure(failure -> refuse(context, failure));
                } catch (RuntimeException e) {
                    refuse(context, e);
                }
            });
        }
        router.errorHandler(
                400,
                context -> refuse(
                        context, Problem.MALFORMED.because("the request's path, query or Host header cannot be read")));
        router.errorHandler(
                404,
                context -> refuse(
                        context,
                        Problem.NOT_FOUND.because(
                                "no route " + Values.quote(context.request().path()) + ": /openapi.yaml lists them")));
        router.errorHandler(
                405,
                context -> refuse(
                        context,
                        Problem.METHOD_NOT_ALLOWED.because(
                                Values.quote(context.request().path()) + " does not take "
                                        + context.request().method() + ": /openapi.yaml lists what it takes")));
        return router;
    }

    /** Tells a client that is waiting to send its body to go ahead. */
    static void welcomeBody(HttpServerRequest request) {
        if (request.headers().contains(HttpHeaders.EXPECT, HttpHeaders.CONTINUE, true)) {
            request.response().writeContinue();
        }
    }

    /** Sends an answer. If a body is still coming, the connection closes once that has ended or lingered. */
    static Future<Void> answer(RoutingContext context, Answer answer) {
        HttpServerRequest request = context.request();
        if (request.isEnded()) {
            return answer.send(context.response());
        }
        request.handler(_ -> {}).exceptionHandler(_ -> {}).endHandler(null).resume();
        if (!hasBody(request)) {
            return answer.send(context.response());
        }
        if (answer.status() >= 400 && !context.response().headWritten()) {
            // A client that was never told to go on sends no body, and its next request would be taken for one.
            context.response().putHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE);
        }
        long timer = context.vertx()
                .setTimer(LINGER_MILLIS, _ -> request.connection().close());
        request.endHandler(_ -> context.vertx().cancelTimer(timer));
        return answer.send(context.response());
    }

    static boolean hasBody(HttpServerRequest request) {
        String length = request.getHeader(HttpHeaders.CONTENT_LENGTH);
        return length == null ? request.headers().contains(HttpHeaders.TRANSFER_ENCODING) : !length.equals("0");
    }

    private static Future<?> dispatch(Route route, RoutingContext context) {
        HttpServerRequest request = context.request();
        if (!request.isEnded()) {
            request.pause();
        }
        Fields query = query(request).only(route.parameters());
        Map<String, String> path = Map.copyOf(context.pathParams());
        Promise<Void> gone = Promise.promise();
        context.addEndHandler(end -> {
            if (end.failed()) {
                gone.tryComplete();
            }
        });
        return switch (route.action()) {
            case Route.Raw raw -> raw.handler().apply(context, new Call(path, query, new JsonObject()));
            case Route.Json json ->
                (route.method().equals(HttpMethod.PUT) || route.method().equals(HttpMethod.PATCH)
                                ? body(request)
                                : Future.succeededFuture(new JsonObject()))
                        .compose(body -> json.handler()
                                .apply(new Call(
                                        path,
                                        query,
                                        body,
                                        "*".equals(request.getHeader(HttpHeaders.IF_NONE_MATCH)),
                                        gone.future())))
                        .onSuccess(answer -> answer(context, answer));
        };
    }

    private static Fields query(HttpServerRequest request) {
        JsonObject parameters = new JsonObject();
        try {
            new QueryStringDecoder(request.uri()).parameters().forEach((name, values) -> {
                if (values.size() > 1) {
                    throw Problem.INVALID.because("query parameter " + Values.quote(name) + " is given twice");
                }
                parameters.put(name, values.getFirst());
            });
        } catch (IllegalArgumentException e) {
            throw Problem.MALFORMED.because("the query cannot be read: " + Problem.detail(e));
        }
        return Fields.of(parameters);
    }

    private static Future<JsonObject> body(HttpServerRequest request) {
        Promise<Buffer> read = Promise.promise();
        Buffer body = Buffer.buffer();
        String length = request.getHeader(HttpHeaders.CONTENT_LENGTH);
        if (length != null && Long.parseLong(length) > MAX_JSON_BYTES) {
            throw tooLarge();
        }
        welcomeBody(request);
        request.handler(chunk -> {
                    if (body.length() + chunk.length() > MAX_JSON_BYTES) {
                        read.tryFail(tooLarge());
                    } else {
                        body.appendBuffer(chunk);
                    }
                })
                .exceptionHandler(failure ->
                        read.tryFail(Problem.MALFORMED.because("the body broke off: " + Problem.detail(failure))))
                .endHandler(_ -> read.tryComplete(body))
                .resume();
        return read.future().map(bytes -> Documents.json(bytes.getBytes(), "the body"));
    }

    private static RuntimeException tooLarge() {
        return Problem.TOO_LARGE.because("the JSON body is over the limit of " + Values.formatSize(MAX_JSON_BYTES));
    }

    private static void refuse(RoutingContext context, Throwable failure) {
        HttpServerRequest request = context.request();
        if (Problem.of(failure) == Problem.INTERNAL) {
            LOG.error("{} {} failed", request.method(), Values.quote(request.path()), failure);
        } else if (hasBody(request)) {
            // ffmpeg never reads the answer, so the log may be the only place where anyone sees it.
            LOG.info(
                    "refused {} {}: {}",
                    request.method(),
                    Values.quote(request.path()),
                    Values.printable(Problem.detail(failure)));
        }
        if (Problem.of(failure) == Problem.UNAUTHORIZED && !context.response().headWritten()) {
            context.response().putHeader("WWW-Authenticate", "Bearer");
        }
        answer(context, Answer.refusal(failure));
    }
}
