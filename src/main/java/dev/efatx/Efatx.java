package dev.efatx;

import dev.efatx.api.EfatxException;
import dev.efatx.api.Endpoint;
import dev.efatx.api.ErrorReport;
import dev.efatx.api.Receiver;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.ServiceConfig;
import dev.efatx.core.Address;
import dev.efatx.fabric.Libfabric;
import dev.efatx.node.Caller;
import dev.efatx.node.EmbeddedEndpoint;
import dev.efatx.node.EmbeddedReceiver;
import dev.efatx.node.Node;
import dev.efatx.node.Resources;
import dev.efatx.rx.ReceiverHandle;
import dev.efatx.server.Server;
import dev.efatx.tx.EndpointHandle;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import java.util.Objects;
import java.util.OptionalInt;

/**
 * efatx inside a caller's own Vert.x. Settings and specs are the JSON that the configuration file and the HTTP API
 * take. Any thread may call it. Futures fail with an {@link EfatxException} that names the cause.
 *
 * {@snippet :
 * Efatx efatx = Efatx.deploy(vertx, new JsonObject()).await();
 * Endpoint studio = efatx.endpoint("studio", JsonObject.of("remote", "127.0.0.1:2000")).await();
 * file.pipeTo(studio).await();
 * }
 */
public final class Efatx {

    private final Server server;
    private final Node node;
    private final Resources resources;

    private Efatx(Server server) {
        this.server = server;
        node = server.node();
        resources = node.resources();
    }

    /** Deploys efatx's verticles. There is an HTTP server only if the configuration has {@code http}. */
    public static Future<Efatx> deploy(Vertx vertx, JsonObject configuration) {
        return Future.succeededFuture()
                .compose(_ -> Server.start(vertx, ServiceConfig.read(configuration), Libfabric.instance()))
                .map(Efatx::new);
    }

    /** Creates or replaces an endpoint and starts it, without waiting for its peer. */
    public Future<Endpoint> endpoint(String name, JsonObject spec) {
        return node.forEmbedder(() -> resources.putEndpoint(name, EndpointSpec.read(spec), Caller.OWNER))
                .map(_ -> endpoint(name));
    }

    /** The same, but fails with the code {@code exists} if the name is taken. */
    public Future<Endpoint> createEndpoint(String name, JsonObject spec) {
        return node.forEmbedder(() -> resources.putEndpoint(name, EndpointSpec.read(spec), Caller.OWNER, true))
                .map(_ -> endpoint(name));
    }

    /** Changes an endpoint on air by a JSON merge patch, as {@code PATCH} does, and gives its status. */
    public Future<JsonObject> patchEndpoint(String name, JsonObject patch) {
        JsonObject own = patch.copy();
        return node.forEmbedder(() -> resources
                .changeEndpoint(name, spec -> spec.patched(own), Caller.OWNER)
                .compose(EndpointHandle::view));
    }

    /** The same for a receiver. */
    public Future<JsonObject> patchReceiver(String name, JsonObject patch) {
        JsonObject own = patch.copy();
        return node.forEmbedder(() -> resources
                .changeReceiver(name, spec -> spec.patched(own), Caller.OWNER)
                .compose(ReceiverHandle::view));
    }

    /** A new way into an endpoint that exists, such as one from the configuration.
     *
     * @throws EfatxException if there is none of that name
     */
    public Endpoint endpoint(String name) {
        return new EmbeddedEndpoint(node, name);
    }

    /** Creates or replaces a receiver whose payloads are read as a stream, on the calling context. */
    public Future<Receiver> receiver(String name, JsonObject spec) {
        return receiver(name, spec, false);
    }

    /** The same, but fails with the code {@code exists} if the name is taken. */
    public Future<Receiver> createReceiver(String name, JsonObject spec) {
        return receiver(name, spec, true);
    }

    private Future<Receiver> receiver(String name, JsonObject spec, boolean onlyNew) {
        return node.forEmbedder(() -> EmbeddedReceiver.open(
                node, Objects.requireNonNullElse(Vertx.currentContext(), node.callbacks()), name, spec, onlyNew));
    }

    /** Replaces the handler that logs asynchronous errors. It is called on a worker, one error at a time. */
    public void errorHandler(Handler<ErrorReport> handler) {
        node.events().errorHandler(handler, node.callbacks());
    }

    /** The HTTP server's port, if there is one. */
    public OptionalInt httpPort() {
        Address address = server.address();
        return address == null ? OptionalInt.empty() : OptionalInt.of(address.port());
    }

    /** Lets pending payloads finish for up to {@code drainTimeout}, says goodbye and undeploys. Vert.x stays open. */
    public Future<Void> close() {
        return server.close();
    }
}
