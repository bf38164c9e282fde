package dev.efatx.cluster;

import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.events.EventType;
import dev.efatx.http.Answer;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.VerticleBase;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.EventBus;
import io.vertx.core.eventbus.Message;
import io.vertx.core.eventbus.MessageConsumer;
import io.vertx.core.eventbus.ReplyException;
import io.vertx.core.eventbus.ReplyFailure;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/**
 * All that this node says and hears on the clustered bus: events, questions and goodbyes. It runs in the cluster's
 * own Vert.x, so no other address of the service's bus can be reached from outside.
 */
final class ClusterBus extends VerticleBase {
    /** The header with the sender's id. It stays on a republished event, so that none goes round twice. */
    static final String FROM = "efatx-from";

    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(3);

    private final Directory directory;
    private final Member self;
    private final Roster roster;
    private final EventBus local;
    private final Function<Question, Future<Answer>> answers;
    private final List<MessageConsumer<?>> localConsumers = new ArrayList<>();

    /** Open questions, with the id of the node that was asked. */
    private final Map<Promise<Answer>, String> open = new HashMap<>();

    private List<Peer> peers = List.of();

    ClusterBus(
            Directory directory,
            Member self,
            Roster roster,
            EventBus local,
            Function<Question, Future<Answer>> answers) {
        this.directory = directory;
        this.self = self;
        this.roster = roster;
        this.local = local;
        this.answers = answers;
    }

    @Override
    public Future<?> start() {
        for (EventType type : EventType.values()) {
            localConsumers.add(local.localConsumer(type.address(), event -> context.runOnContext(_ -> forward(event))));
        }
        EventBus bus = vertx.eventBus();
        return Future.all(
                bus.consumer(Directory.QUESTIONS + directory.getNodeId(), this::answer)
                        .completion(),
                bus.consumer(Directory.EVENTS, this::republish).completion(),
                bus.consumer(Directory.GOODBYES, this::dismiss).completion());
    }

    @Override
    public Future<?> stop() {
        localConsumers.forEach(MessageConsumer::unregister);
        List.copyOf(open.keySet()).forEach(answer -> answer.tryFail("this node is leaving"));
        if (roster.members().isEmpty()) {
            // The bus would hand it to this node's own consumer, and warn that it has closed.
            return Future.succeededFuture();
        }
        return vertx.eventBus()
                .publisher(Directory.GOODBYES, fromHere())
                .write("")
                .otherwiseEmpty();
    }

    /** Takes the other members. Any thread may call it. */
    Future<Void> see(List<Peer> members) {
        Promise<Void> seen = Promise.promise();
        context.runOnContext(_ -> {
            peers = members;
            directory.update(peers);
            roster.update(peers);
            failOrphans();
            seen.complete();
        });
        return seen.future();
    }

    /** Asks the node with this id. Any thread may call it. */
    Future<Answer> ask(String id, String name, Question question) {
        Duration limit = ANSWER_TIMEOUT.plus(question.patience());
        Promise<Answer> answer = Promise.promise();
        context.runOnContext(_ -> {
            open.put(answer, id);
            vertx.eventBus()
                    .<JsonObject>request(
                            Directory.QUESTIONS + id,
                            question.toJson(),
                            new DeliveryOptions().setSendTimeout(limit.toMillis()))
                    .map(reply -> new Answer(
                            reply.body().getInteger("status"), reply.body().getValue("json")))
                    .onComplete(_ -> open.remove(answer))
                    .onComplete(answer::tryComplete, answer::tryFail);
        });
        return answer.future()
                .recover(failure -> Future.failedFuture(
                        failure instanceof ReplyException reply && reply.failureType() == ReplyFailure.TIMEOUT
                                ? Problem.TIMEOUT.because("no answer from node " + Values.quote(name) + " in "
                                        + Values.format(limit) + ": is it running, and is its bus port reachable?")
                                : Problem.UNAVAILABLE.because("node " + Values.quote(name)
                                        + " cannot be reached: it rejoins by itself when it is back")));
    }

    private void dismiss(Message<Object> goodbye) {
        String id = sender(goodbye);
        roster.dismiss(id);
        peers = peers.stream().filter(peer -> !peer.id().equals(id)).toList();
        directory.update(peers);
        failOrphans();
    }

    /** A question to a node that has gone need not wait for its time to run out. */
    private void failOrphans() {
        Map.copyOf(open).forEach((answer, id) -> {
            if (roster.byId(id) == null) {
                open.remove(answer);
                answer.tryFail("the node has gone");
            }
        });
    }

    private void forward(Message<Object> message) {
        if (!message.headers().contains(FROM)
                && message.body() instanceof JsonObject event
                && self.name().equals(event.getValue("node"))) {
            vertx.eventBus().publish(Directory.EVENTS, event, fromHere());
        }
    }

    /** The address comes from our own list, so that a peer cannot choose one such as {@code efatx.endpoints.send}. */
    private void republish(Message<Object> message) {
        String id = sender(message);
        Member sender = roster.byId(id);
        if (sender == null || !(message.body() instanceof JsonObject event)) {
            return;
        }
        for (EventType type : EventType.values()) {
            if (type.toString().equals(event.getValue("type"))) {
                local.publish(
                        type.address(),
                        event.put("node", sender.name()),
                        new DeliveryOptions().addHeader(FROM, id).setLocalOnly(true));
            }
        }
    }

    private void answer(Message<Object> message) {
        Future.succeededFuture()
                .compose(_ -> answers.apply(
                        Question.read(message.body() instanceof JsonObject json ? json : new JsonObject())))
                .otherwise(Answer::refusal)
                .onSuccess(answer -> context.runOnContext(
                        _ -> message.reply(JsonObject.of("status", answer.status(), "json", answer.json()))));
    }

    private static String sender(Message<?> message) {
        return Objects.requireNonNullElse(message.headers().get(FROM), "");
    }

    private DeliveryOptions fromHere() {
        return new DeliveryOptions().addHeader(FROM, directory.getNodeId());
    }
}
