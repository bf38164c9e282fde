package dev.efatx.http.metrics;

import dev.efatx.http.Route;
import dev.efatx.links.LinkStatus;
import dev.efatx.links.Links;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.json.JsonArray;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** {@code /metrics}. Each scrape is made from what exists then, so the series of a deleted resource just end. */
public final class MetricsRoutes implements AutoCloseable {
    private static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    private final Vertx vertx;
    private final Links links;
    private final Supplier<Future<JsonArray>> endpoints;
    private final Supplier<Future<JsonArray>> receivers;

    /** Made at the first scrape, because loading Micrometer would slow every start. */
    private volatile @Nullable MetricsPage page;

    private volatile boolean closed;

    /** The suppliers give the answers of {@code GET /v1/endpoints} and {@code GET /v1/receivers}. */
    public MetricsRoutes(
            Vertx vertx, Links links, Supplier<Future<JsonArray>> endpoints, Supplier<Future<JsonArray>> receivers) {
        this.vertx = vertx;
        this.links = links;
        this.endpoints = endpoints;
        this.receivers = receivers;
    }

    public List<Route> routes() {
        return List.of(Route.raw(HttpMethod.GET, "/metrics", (context, _) -> scrape(context)));
    }

    @Override
    public void close() {
        closed = true;
        MetricsPage made = page;
        if (made != null) {
            made.close();
        }
    }

    private Future<?> scrape(RoutingContext context) {
        if (!context.request().isEnded()) {
            context.request().resume();
        }
        Future<JsonArray> endpointList = endpoints.get();
        Future<JsonArray> receiverList = receivers.get();
        Future<List<LinkStatus>> linkList = links.list();
        return Future.all(endpointList, receiverList, linkList)
                .compose(_ -> vertx.executeBlocking(
                        () -> render(endpointList.result(), receiverList.result(), linkList.result()), false))
                .onSuccess(text -> {
                    if (!context.response().closed()) {
                        context.response()
                                .putHeader(HttpHeaders.CONTENT_TYPE, CONTENT_TYPE)
                                .end(text);
                    }
                });
    }

    private synchronized String render(JsonArray endpointList, JsonArray receiverList, List<LinkStatus> linkList) {
        MetricsPage made = page;
        if (made == null) {
            made = new MetricsPage();
            page = made;
        }
        try {
            return made.render(ServiceMetrics.of(endpointList, receiverList, linkList));
        } finally {
            // close() takes no lock, being on an event loop, so it may have missed a page that was being made.
            if (closed) {
                made.close();
            }
        }
    }
}
