package dev.efatx.http;

import dev.efatx.api.EfatxException;
import dev.efatx.api.SendOptions;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.core.VertxInternals;
import dev.efatx.node.Resources;
import dev.efatx.node.SendQuery;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.input.Framer;
import dev.efatx.tx.input.Upload;
import dev.efatx.tx.input.Writer;
import dev.efatx.tx.queue.Result;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.ServerWebSocket;
import io.vertx.core.http.WebSocketFrame;
import io.vertx.core.json.Json;
import io.vertx.ext.web.RoutingContext;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The WebSocket way in: each binary message is a payload, and each gets one text message back, in the same order. */
public final class SocketRoutes {
    /** The largest message. One in several frames is gathered outside the queue, so larger payloads belong in a body. */
    public static final int MAX_MESSAGE_BYTES = 32 << 20;

    private static final int MAX_UNANSWERED = 65_536;
    private static final int MAX_UNREAD_BYTES = 256 << 10;
    private static final int LONGEST_COMMAND = 256;

    private final Resources resources;

    public SocketRoutes(Resources resources) {
        this.resources = resources;
    }

    public List<Route> routes() {
        return List.of(Route.raw(
                HttpMethod.GET,
                EndpointRoutes.ENDPOINT + "/socket",
                this::open,
                "flush",
                "stream",
                "userData",
                "format"));
    }

    static void checkUpgrade(HttpServerRequest request, String otherwise) {
        if (!request.canUpgradeToWebSocket()) {
            throw Problem.INVALID.because(
                    "this route is a WebSocket: connect with a WebSocket client, or " + otherwise);
        }
    }

    /** At shutdown the socket closes without waiting for the client to agree. */
    static Future<ServerWebSocket> upgrade(HttpServerRequest request) {
        return request.resume().toWebSocket().onSuccess(socket -> {
            FrameSplitter.install(request.connection());
            socket.shutdownHandler(_ -> {
                close(socket, WebSocketCloseStatus.ENDPOINT_UNAVAILABLE, "the service is shutting down");
                var _ = VertxInternals.handlerContext(request.connection())
                        .flush()
                        .close();
            });
        });
    }

    /** Vert.x takes every close for a shutdown. A reason has room for 123 bytes. */
    static void close(ServerWebSocket socket, WebSocketCloseStatus status, String reason) {
        socket.shutdownHandler(null)
                .close(
                        (short) status.code(),
                        reason.substring(0, Math.min(reason.length(), 123)).replaceAll("[^ -~]", "?"));
    }

    private Future<?> open(RoutingContext context, Call call) {
        resources.endpoints().get(call.path("name"));
        checkUpgrade(context.request(), "POST to /payloads");
        Conversation conversation = new Conversation(
                new Valve(context.request()),
                resources.endpoints().get(call.path("name")),
                SendQuery.read(call.query()));
        return upgrade(context.request())
                .onFailure(_ -> conversation.writer.close())
                .onSuccess(conversation::start);
    }

    private final class Conversation {
        private final Valve valve;
        private final SendOptions options;
        private final ArrayDeque<Future<Result>> unanswered = new ArrayDeque<>();
        private @Nullable ServerWebSocket socket;
        private EndpointHandle endpoint;
        private Writer writer;

        // The message that is coming. It is neither if it has been refused.
        private @Nullable Upload payload;
        private @Nullable Buffer command;
        private long length;

        Conversation(Valve valve, EndpointHandle endpoint, SendOptions options) {
            this.valve = valve;
            this.endpoint = endpoint;
            this.options = options;
            writer = claim(endpoint);
        }

        void start(ServerWebSocket opened) {
            socket = opened;
            opened.setWriteQueueMaxSize(MAX_UNREAD_BYTES).drainHandler(_ -> answer());
            opened.frameHandler(this::read).exceptionHandler(_ -> {}).closeHandler(_ -> leave());
        }

        private void read(WebSocketFrame frame) {
            boolean first = frame.isBinary() || frame.isText();
            if (length > MAX_MESSAGE_BYTES || !(first || frame.isContinuation())) {
                return;
            }
            Buffer bytes = frame.binaryData();
            length = bytes.length() + (first ? 0 : length);
            if (length > MAX_MESSAGE_BYTES) {
                // The socket closes once the messages before this one are answered, and nothing after it is sent.
                leave();
            } else if (frame.isBinary()) {
                begin(frame.isFinal() ? bytes.length() : Framer.UNTIL_END);
            } else if (first) {
                command = Buffer.buffer();
            }
            if (payload != null) {
                payload.write(bytes);
            } else if (command != null && command.length() < LONGEST_COMMAND) {
                command.appendBuffer(bytes);
            }
            if (frame.isFinal()) {
                end();
            }
            answer();
        }

        private void begin(int size) {
            try {
                EndpointHandle current = resources.endpoints().get(endpoint.name());
                // The socket goes by the endpoint's name, so it outlives a replacement.
                if (!current.equals(endpoint)) {
                    writer = claim(current);
                    endpoint = current;
                }
                payload = writer.payload(size, options, Runnable::run);
            } catch (EfatxException refusal) {
                unanswered.add(Future.failedFuture(refusal));
            }
        }

        private void end() {
            if (payload != null) {
                payload.end();
                unanswered.add(payload.outcome().onComplete(_ -> answer()));
            } else if (command != null && command.toString().strip().equals("flush")) {
                writer.flush();
            } else if (command != null) {
                unanswered.add(Future.failedFuture(
                        Problem.INVALID.because("unknown command " + Values.quote(command.toString())
                                + ": the only text message is `flush`, and payloads are binary messages")));
            }
            payload = null;
            command = null;
        }

        private void leave() {
            if (payload != null) {
                payload.breakOff();
            }
            payload = null;
            command = null;
            writer.flush();
            writer.close();
        }

        private Writer claim(EndpointHandle handle) {
            Writer next = handle.writer();
            next.claim(options);
            next.onDrain(_ -> answer());
            return next;
        }

        private void answer() {
            ServerWebSocket to = Objects.requireNonNull(socket);
            while (!unanswered.isEmpty()
                    && unanswered.getFirst().isComplete()
                    && (to.isClosed() || !to.writeQueueFull())) {
                Future<Result> next = unanswered.removeFirst();
                if (!to.isClosed()) {
                    to.writeTextMessage(Json.encode(
                            next.succeeded()
                                    ? next.result().toJson()
                                    : Objects.requireNonNull(
                                            Answer.refusal(next.cause()).json())));
                }
            }
            if (length > MAX_MESSAGE_BYTES && unanswered.isEmpty() && !to.isClosed()) {
                close(
                        to,
                        WebSocketCloseStatus.MESSAGE_TOO_BIG,
                        "a message may have " + Values.formatSize(MAX_MESSAGE_BYTES));
            }
            valve.set(to.isClosed() || !(writer.isFull() || unanswered.size() >= MAX_UNANSWERED));
        }
    }
}
