package dev.efatx.http;

import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.node.Resources;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.Labels;
import dev.efatx.tx.Result;
import dev.efatx.tx.Writer;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.ServerWebSocket;
import io.vertx.core.json.Json;
import io.vertx.ext.web.RoutingContext;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;

/** The WebSocket way in: each binary message is a payload, and each gets one text message back, in the same order. */
public final class SocketRoutes {
    /** The largest message. It is assembled on the heap, so larger payloads belong in a body or a region. */
    public static final int MAX_MESSAGE_BYTES = 32 << 20;

    private static final int MAX_UNANSWERED = 65_536;
    private static final int MAX_UNREAD_BYTES = 16 << 20;

    private final Resources resources;

    public SocketRoutes(Resources resources) {
        this.resources = resources;
    }

    public List<Route> routes() {
        return List.of(Route.raw(
                HttpMethod.GET, EndpointRoutes.ENDPOINT + "/socket", this::open, "flush", "stream", "userData"));
    }

    private Future<?> open(RoutingContext context, Call call) {
        Labels labels = Labels.read(call.query());
        EndpointHandle endpoint = resources.endpoints().get(call.path("name"));
        Writer writer = endpoint.writer();
        if (!context.request().canUpgradeToWebSocket()) {
            throw Problem.INVALID.because(
                    "this route is a WebSocket: connect with a WebSocket client, or POST to /payloads");
        }
        writer.claim(labels);
        Valve valve = new Valve(context.request());
        context.request().resume();
        return context.request()
                .toWebSocket()
                .onFailure(_ -> writer.close())
                .onSuccess(socket -> new Conversation(socket, valve, endpoint, writer, labels).start());
    }

    private final class Conversation {
        private final ServerWebSocket socket;
        private final Valve valve;
        private final Labels labels;
        private final ArrayDeque<Future<Result>> unanswered = new ArrayDeque<>();
        private EndpointHandle endpoint;
        private Writer writer;

        Conversation(ServerWebSocket socket, Valve valve, EndpointHandle endpoint, Writer writer, Labels labels) {
            this.endpoint = endpoint;
            this.socket = socket;
            this.valve = valve;
            this.writer = writer;
            this.labels = labels;
        }

        void start() {
            writer.onDrain(_ -> adjust());
            socket.setWriteQueueMaxSize(MAX_UNREAD_BYTES);
            socket.drainHandler(_ -> adjust());
            socket.binaryMessageHandler(this::send);
            socket.textMessageHandler(this::command);
            // Netty closes like this for a frame that is too large; Vert.x would only skip a message of many frames.
            socket.exceptionHandler(_ -> socket.close(
                    (short) WebSocketCloseStatus.MESSAGE_TOO_BIG.code(),
                    "a message may have " + Values.formatSize(MAX_MESSAGE_BYTES)));
            socket.closeHandler(_ -> {
                writer.flush();
                writer.close();
            });
        }

        private void send(Buffer payload) {
            expect(Future.succeededFuture()
                    .compose(_ -> writer().send(payload, labels).outcome()));
        }

        /** The socket goes by the endpoint's name, so it outlives a replacement. */
        private Writer writer() {
            EndpointHandle current = resources.endpoints().get(endpoint.name());
            if (!current.equals(endpoint)) {
                Writer next = current.writer();
                next.claim(labels);
                next.onDrain(_ -> adjust());
                endpoint = current;
                writer = next;
            }
            return writer;
        }

        private void command(String text) {
            if (text.strip().equals("flush")) {
                writer.flush();
            } else {
                expect(Future.failedFuture(Problem.INVALID.because("unknown command " + Values.quote(text)
                        + ": the only text message is `flush`, and payloads are binary messages")));
            }
        }

        private void expect(Future<Result> outcome) {
            unanswered.add(outcome);
            outcome.onComplete(_ -> answer());
            adjust();
        }

        private void answer() {
            while (!unanswered.isEmpty() && unanswered.getFirst().isComplete()) {
                Future<Result> next = unanswered.removeFirst();
                if (!socket.isClosed()) {
                    socket.writeTextMessage(Json.encode(
                            next.succeeded()
                                    ? next.result().toJson()
                                    : Objects.requireNonNull(
                                            Answer.refusal(next.cause()).json())));
                }
            }
            adjust();
        }

        private void adjust() {
            valve.set(socket.isClosed()
                    || !(writer.isFull() || socket.writeQueueFull() || unanswered.size() >= MAX_UNANSWERED));
        }
    }
}
