package dev.efatx.server;

import dev.efatx.cluster.Fleet;
import dev.efatx.config.HttpConfig;
import dev.efatx.config.ServiceConfig;
import dev.efatx.core.Address;
import dev.efatx.core.Problem;
import dev.efatx.http.Answer;
import dev.efatx.http.BodyTap;
import dev.efatx.http.DashboardRoutes;
import dev.efatx.http.Dispatcher;
import dev.efatx.http.EndpointRoutes;
import dev.efatx.http.EventRoutes;
import dev.efatx.http.Guard;
import dev.efatx.http.IdleWatch;
import dev.efatx.http.LinkRoutes;
import dev.efatx.http.OpenApiRoutes;
import dev.efatx.http.PayloadRoutes;
import dev.efatx.http.PreviewRoutes;
import dev.efatx.http.ProbeRoutes;
import dev.efatx.http.ReceiverRoutes;
import dev.efatx.http.RegionRoutes;
import dev.efatx.http.Route;
import dev.efatx.http.SocketRoutes;
import dev.efatx.http.metrics.MetricsRoutes;
import dev.efatx.links.Links;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.node.Node;
import dev.efatx.node.Resources;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.ServerSSLOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The route table, the HTTP server that serves it if there is one, and the cluster that may ask it too. */
final class HttpVerticle extends VerticleBase {

    private final ServiceConfig config;
    private final Node node;
    private final Links links;
    private final Reloader reloader;
    private @Nullable HttpServer server;
    private @Nullable Guard guard;

    private final List<Supplier<Future<?>>> closers = new ArrayList<>();

    private volatile List<Route> routes = List.of();
    private volatile @Nullable Address address;

    HttpVerticle(ServiceConfig config, Supplier<ServiceConfig> source, Node node) {
        this.config = config;
        this.node = node;
        links = node.links();
        reloader = new Reloader(config, source, node.resources(), this::secure);
    }

    /** Any thread may call this. The log has the result. */
    void reload() {
        context.runOnContext(_ -> reloader.reload());
    }

    List<Route> routes() {
        return routes;
    }

    /** Where it listens; null if it does not. */
    @Nullable
    Address address() {
        return address;
    }

    @Nullable
    String url() {
        return address == null
                ? null
                : (config.http() != null && config.http().tls() != null ? "https://" : "http://") + address;
    }

    @Override
    public Future<?> start() {
        Resources resources = node.resources();
        EventRoutes events = new EventRoutes(vertx, config.limits().eventReaders());
        MetricsRoutes metrics = new MetricsRoutes(vertx, links, resources::endpointViews, resources::receiverViews);
        List<Route> local = Stream.of(
                        // The router tries them in turn, so the busiest come first.
                        new PayloadRoutes(resources).routes(),
                        new EndpointRoutes(resources).routes(),
                        new SocketRoutes(resources).routes(),
                        new ReceiverRoutes(resources).routes(),
                        new PreviewRoutes(resources).routes(),
                        new RegionRoutes(resources).routes(),
                        new LinkRoutes(links).routes(),
                        events.routes(),
                        metrics.routes(),
                        new ProbeRoutes(node).routes(),
                        List.of(Route.json(
                                HttpMethod.POST,
                                "/v1/reload",
                                _ -> reloader.reload().map(Answer::ok))),
                        new OpenApiRoutes().routes(),
                        new DashboardRoutes().routes())
                .flatMap(List::stream)
                .toList();
        Fleet fleet = new Fleet(vertx, node.events(), config.cluster(), local);
        routes = Stream.concat(local.stream(), fleet.routes().stream()).toList();
        closers.add(() -> {
            events.close();
            metrics.close();
            return fleet.close();
        });
        // The resources come first, so that whoever gets an answer from the port finds them there.
        HttpConfig http = config.http();
        Future<?> opened = http == null
                ? node.open()
                : LoopVerticle.blocking(() -> Secrets.read(http))
                        .compose(secrets -> node.open().compose(_ -> listen(http, secrets)));
        return opened.compose(_ -> fleet.start(url()))
                .recover(failure -> stop().transform(_ -> Future.failedFuture(failure)));
    }

    @Override
    public Future<?> stop() {
        return Future.join(closers.stream().map(Supplier::get).toList());
    }

    /** Connections that are open keep their certificate, and requests that are under way go on. */
    private Future<?> secure(HttpConfig http, Secrets secrets) {
        guard = new Guard(http, secrets.token());
        return secrets.tls() == null
                ? Future.succeededFuture()
                : Objects.requireNonNull(server)
                        .updateSSLOptions(new ServerSSLOptions().setKeyCertOptions(secrets.tls()));
    }

    private Future<?> listen(HttpConfig http, Secrets secrets) {
        HttpServerOptions options = new HttpServerOptions()
                // Back-pressure works on the socket, which HTTP/2 would share between uploads.
                .setHttp2ClearTextEnabled(false)
                .setMaxChunkSize(BodyTap.CHUNK_BYTES)
                .setPerFrameWebSocketCompressionSupported(false)
                .setPerMessageWebSocketCompressionSupported(false);
        if (secrets.tls() != null) {
            options.setSsl(true).setUseAlpn(false).setKeyCertOptions(secrets.tls());
        }
        guard = new Guard(http, secrets.token());
        HttpServer server = vertx.createHttpServer(options)
                .connectionHandler(connection -> {
                    IdleWatch.install(connection, config.limits().idleTimeout());
                    BodyTap.install(connection);
                })
                .requestHandler(Dispatcher.router(
                        vertx,
                        routes,
                        (route, request) -> Objects.requireNonNull(guard).check(route, request)));
        this.server = server;
        return server.listen(http.listen().port(), http.listen().host())
                .recover(failure -> Future.failedFuture(Problem.cannotListen("TCP", http.listen(), failure)))
                .onSuccess(_ -> {
                    address = new Address(http.listen().host(), server.actualPort());
                    // Answers that are on their way get a moment to leave.
                    closers.add(() -> server.shutdown(500, TimeUnit.MILLISECONDS)
                            .timeout(700, TimeUnit.MILLISECONDS)
                            .otherwiseEmpty());
                });
    }
}
