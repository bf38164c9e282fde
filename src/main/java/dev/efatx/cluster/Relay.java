package dev.efatx.cluster;

import dev.efatx.config.Problem;
import dev.efatx.config.Values;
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
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * All that this node says and hears on the clustered bus: greetings, events, and questions. It runs in the cluster's
 * own Vert.x, so no other address of the service's bus can be reached from outside.
 */
final class Relay extends VerticleBase {
    static final String GREETINGS = "efatx.cluster.greetings";
    static final String EVENTS = "efatx.cluster.events";

    /** With a node's id, the address of questions to it. */
    static final String QUESTIONS = "efatx.cluster.questions.";

    /** The header with the sender's id. It stays on a republished event, so that none goes round twice. */
    static final String FROM = "efatx-from";

    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(3);
    private static final long TICK_MILLIS = 500;
    private static final Logger LOG = LoggerFactory.getLogger(Relay.class);

    private final Grid grid;
    private final Member self;
    private final Roster roster;
    private final EventBus local;
    private final Function<Question, Future<Answer>> answers;
    private final List<MessageConsumer<?>> localConsumers = new ArrayList<>();

    /** Open questions, with the id of the node that was asked. */
    private final Map<Promise<Answer>, String> open = new HashMap<>();

    private boolean listening;

    Relay(Grid grid, Member self, Roster roster, EventBus local, Function<Question, Future<Answer>> answers) {
        this.grid = grid;
        this.self = self;
        this.roster = roster;
        this.local = local;
        this.answers = answers;
    }

    @Override
    public Future<?> start() {
        return Future.all(
                        vertx.eventBus()
                                .consumer(QUESTIONS + grid.id(), this::answer)
                                .completion(),
                        hear(EVENTS, this::republish),
                        hear(GREETINGS, this::greeted))
                .onSuccess(_ -> {
                    listening = true;
                    for (EventType type : EventType.values()) {
                        localConsumers.add(local.localConsumer(
                                type.address(), event -> context.runOnContext(_ -> forward(event))));
                    }
                    vertx.setPeriodic(0, TICK_MILLIS, _ -> tick());
                });
    }

    @Override
    public Future<?> stop() {
        listening = false;
        localConsumers.forEach(MessageConsumer::unregister);
        return vertx.eventBus()
                .publisher(GREETINGS, fromHere())
                .write(self.toJson().put("leaving", true))
                .otherwiseEmpty();
    }

    /** Asks the node with this id. Any thread may call it. */
    Future<Answer> ask(String id, String name, Question question) {
        Duration limit = ANSWER_TIMEOUT.plus(question.patience());
        Promise<Answer> answer = Promise.promise();
        context.runOnContext(_ -> {
            open.put(answer, id);
            vertx.eventBus()
                    .<JsonObject>request(
                            QUESTIONS + id, question.toJson(), new DeliveryOptions().setSendTimeout(limit.toMillis()))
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

    private void tick() {
        roster.retain(grid.ids());
        Map.copyOf(open).forEach((answer, id) -> {
            if (roster.byId(id) == null) {
                open.remove(answer);
                answer.tryFail("the node has gone");
            }
        });
        greet();
    }

    private void greet() {
        if (listening) {
            vertx.eventBus().publish(GREETINGS, self.toJson(), fromHere());
        }
    }

    private void greeted(String id, JsonObject greeting) {
        Set<String> ids = grid.ids();
        // A node that has restarted must not find its name taken by its former self.
        roster.retain(ids);
        if (greeting.getBoolean("leaving", false)) {
            roster.dismiss(id);
        } else if (ids.contains(id) && roster.greet(id, Member.read(greeting))) {
            greet();
        }
    }

    private void forward(Message<Object> message) {
        if (listening
                && !message.headers().contains(FROM)
                && message.body() instanceof JsonObject event
                && self.name().equals(event.getValue("node"))) {
            vertx.eventBus().publish(EVENTS, event, fromHere());
        }
    }

    /** The address comes from our own list, so that a peer cannot choose one such as {@code efatx.endpoints.send}. */
    private void republish(String id, JsonObject event) {
        Member sender = roster.byId(id);
        for (EventType type : EventType.values()) {
            if (sender != null && type.toString().equals(event.getValue("type"))) {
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

    private Future<Void> hear(String address, BiConsumer<String, JsonObject> handler) {
        return vertx.eventBus()
                .consumer(address, message -> {
                    String id = message.headers().get(FROM);
                    try {
                        if (id != null && !id.equals(grid.id()) && message.body() instanceof JsonObject body) {
                            handler.accept(id, body);
                        }
                    } catch (RuntimeException e) {
                        LOG.debug("ignored a message to {}: {}", address, Values.printable(Problem.detail(e)));
                    }
                })
                .completion();
    }

    private DeliveryOptions fromHere() {
        return new DeliveryOptions().addHeader(FROM, grid.id());
    }
}
