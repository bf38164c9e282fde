package dev.efatx.http;

import dev.efatx.config.StreamSpec;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.media.Preview;
import dev.efatx.media.Previews;
import dev.efatx.node.Resources;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A confidence picture, or audio levels, of an endpoint's or a receiver's stream. */
public final class PreviewRoutes {
    private final Resources resources;

    public PreviewRoutes(Resources resources) {
        this.resources = resources;
    }

    public List<Route> routes() {
        return List.of(
                Route.raw(
                        HttpMethod.GET,
                        "/v1/endpoints/:name/preview",
                        (context, call) ->
                                answer(context, call, resources.endpoints().get(call.path("name"))::preview),
                        "stream"),
                Route.raw(
                        HttpMethod.GET,
                        "/v1/receivers/:name/preview",
                        (context, call) ->
                                answer(context, call, resources.receivers().get(call.path("name"))::preview),
                        "stream"));
    }

    private static Future<?> answer(
            RoutingContext context, Call call, Function<@Nullable Integer, Future<Preview>> source) {
        Integer stream = call.query().optional("stream", StreamSpec::id);
        return source.apply(stream)
                .timeout(Previews.PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .recover(_ -> Future.failedFuture(Problem.NOT_FOUND.because(
                        "no " + (stream == null ? "frame" : "frame or audio of stream " + stream) + " came within "
                                + Values.format(Previews.PATIENCE))))
                .compose(preview -> !preview.isPicture()
                        ? Dispatcher.answer(context, Answer.ok(preview.levels()))
                        : context.vertx().executeBlocking(preview::png, false).map(png -> {
                            context.request().resume();
                            if (!context.response().closed()) {
                                context.response()
                                        .putHeader(HttpHeaders.CONTENT_TYPE, "image/png")
                                        .putHeader(HttpHeaders.CACHE_CONTROL, "no-store")
                                        .end(Buffer.buffer(png));
                            }
                            return null;
                        }));
    }
}
