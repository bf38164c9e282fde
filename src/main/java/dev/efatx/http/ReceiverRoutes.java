package dev.efatx.http;

import static io.vertx.core.http.HttpMethod.DELETE;
import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.PUT;

import dev.efatx.config.ReceiverSpec;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.node.Caller;
import dev.efatx.node.Resources;
import dev.efatx.rx.ReceiverHandle;
import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.util.List;

/** Creates, reads and deletes receivers, and lets clients watch what arrives. */
public final class ReceiverRoutes {
    private static final String RECEIVER = "/v1/receivers/:name";

    private static final int MAX_READERS = 1024;

    private final Resources resources;
    private int readers;

    public ReceiverRoutes(Resources resources) {
        this.resources = resources;
    }

    public List<Route> routes() {
        return List.of(
                Route.json(GET, "/v1/receivers", _ -> resources.receiverViews().map(Answer::ok)),
                Route.json(
                        GET,
                        RECEIVER,
                        call -> resources
                                .receivers()
                                .get(call.path("name"))
                                .view()
                                .map(Answer::ok)),
                Route.json(PUT, RECEIVER, this::put),
                Route.json(
                        HttpMethod.PATCH,
                        RECEIVER,
                        call -> resources
                                .changeReceiver(call.path("name"), spec -> spec.patched(call.body()), Caller.HTTP)
                                .compose(ReceiverHandle::view)
                                .map(Answer::ok)),
                Route.json(
                        DELETE,
                        RECEIVER,
                        call -> resources.deleteReceiver(call.path("name")).map(Answer.NO_CONTENT)),
                Route.raw(GET, RECEIVER + "/stream", this::watch, "stream", "format", "lossless"),
                Route.raw(GET, RECEIVER + "/socket", this::listen, "stream", "format", "lossless"));
    }

    private Future<Answer> put(Call call) {
        return resources
                .putReceiver(
                        Values.name(call.path("name")), ReceiverSpec.read(call.body()), Caller.HTTP, call.onlyNew())
                .compose(put -> put.resource().view().map(view -> Answer.put(put, view)));
    }

    private Future<?> watch(RoutingContext context, Call call) {
        HttpServerResponse response = context.response();
        StreamReader reader = reader(context, call);
        context.addEndHandler(_ -> reader.leave());
        context.request().resume();
        // Whoever has the head knows that it will miss nothing that is sent from now on.
        return reader.attach().onSuccess(_ -> {
            response.setChunked(true)
                    .putHeader(HttpHeaders.CONTENT_TYPE, "application/octet-stream")
                    .putHeader("X-Content-Type-Options", "nosniff")
                    .writeHead();
            reader.start(new ReaderConnection.Body(response));
        });
    }

    private Future<?> listen(RoutingContext context, Call call) {
        SocketRoutes.checkUpgrade(context.request(), "GET /stream");
        StreamReader reader = reader(context, call);
        return reader.attach()
                .compose(_ -> SocketRoutes.upgrade(context.request()))
                .onFailure(_ -> reader.leave())
                .onSuccess(socket -> {
                    socket.frameHandler(_ -> {}).exceptionHandler(_ -> {}).closeHandler(_ -> reader.leave());
                    reader.start(new ReaderConnection.Socket(socket));
                });
    }

    private StreamReader reader(RoutingContext context, Call call) {
        if (readers >= MAX_READERS) {
            throw Problem.LIMIT.because(
                    "there are already " + MAX_READERS + " readers of streams, which is the limit: close one");
        }
        StreamReader reader =
                new StreamReader(context, resources.receivers().get(call.path("name")), call.query(), () -> readers--);
        readers++;
        return reader;
    }
}
