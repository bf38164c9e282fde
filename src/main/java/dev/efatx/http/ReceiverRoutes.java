package dev.efatx.http;

import static io.vertx.core.http.HttpMethod.DELETE;
import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.PUT;

import dev.efatx.config.Fields;
import dev.efatx.config.ReceiverSpec;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.Values;
import dev.efatx.node.Caller;
import dev.efatx.node.Resources;
import dev.efatx.rx.ReceiverHandle;
import dev.efatx.rx.Tap;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Creates, reads and deletes receivers, and lets clients watch what arrives. */
public final class ReceiverRoutes {
    private static final String RECEIVER = "/v1/receivers/:name";

    /** How much may be on its way to one reader, and to all of them, before payloads are missed. */
    private static final long READER_BYTES = 16 << 20;

    private static final long ALL_READERS_BYTES = 64 << 20;

    /** What a reader keeps however many others have stalled. */
    private static final long ASSURED_BYTES = 2 << 20;

    /** What a payload costs on the heap beside its bytes. */
    private static final int OVERHEAD = 256;

    private final Resources resources;
    private final AtomicLong unsentToAll = new AtomicLong();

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
                        DELETE,
                        RECEIVER,
                        call -> resources.deleteReceiver(call.path("name")).map(Answer.NO_CONTENT)),
                Route.raw(GET, RECEIVER + "/stream", this::watch, "stream"));
    }

    private Future<Answer> put(Call call) {
        return resources
                .putReceiver(Values.name(call.path("name")), ReceiverSpec.read(Fields.of(call.body())), Caller.HTTP)
                .compose(put -> put.resource().view().map(view -> Answer.put(put, view)));
    }

    private Future<?> watch(RoutingContext context, Call call) {
        ReceiverHandle receiver = resources.receivers().get(call.path("name"));
        HttpServerResponse response = context.response();
        Reader reader = new Reader(
                context.vertx().getOrCreateContext(), response, call.query().optional("stream", StreamSpec::id));
        context.request().resume();
        response.setChunked(true)
                .putHeader(HttpHeaders.CONTENT_TYPE, "application/octet-stream")
                .putHeader("X-Content-Type-Options", "nosniff")
                .closeHandler(_ -> receiver.detach(reader));
        // Whoever has the head knows that it will miss nothing that is sent from now on.
        return receiver.attach(reader).onSuccess(_ -> response.writeHead());
    }

    private final class Reader implements Tap {
        private final Context context;
        private final HttpServerResponse response;
        private final @Nullable Integer stream;
        private final AtomicLong unsent = new AtomicLong();

        Reader(Context context, HttpServerResponse response, @Nullable Integer stream) {
            this.context = context;
            this.response = response;
            this.stream = stream;
        }

        @Override
        public boolean follows(int id) {
            return stream == null || stream == id;
        }

        @Override
        public boolean hasRoom(int size) {
            return unsent.get() < ASSURED_BYTES
                    || (unsent.get() < READER_BYTES && unsentToAll.get() < ALL_READERS_BYTES);
        }

        @Override
        public void payload(Buffer payload) {
            long cost = (long) payload.length() + OVERHEAD;
            count(cost);
            context.runOnContext(_ -> response.write(payload).onComplete(_ -> count(-cost)));
        }

        @Override
        public void end() {
            context.runOnContext(_ -> response.end());
        }

        private void count(long bytes) {
            unsent.addAndGet(bytes);
            unsentToAll.addAndGet(bytes);
        }
    }
}
