package dev.efatx.cluster;

import dev.efatx.api.EfatxException;
import dev.efatx.config.ClusterConfig;
import dev.efatx.core.Address;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.events.Events;
import dev.efatx.http.Answer;
import dev.efatx.http.Route;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The nodes that this one knows. It is made, and its routes are called, on the HTTP verticle's context. */
public final class Fleet {
    private final Vertx vertx;
    private final Context context;
    private final @Nullable ClusterConfig cluster;
    private final List<Route> local;
    private final SharedRoutes readings;
    private final Roster roster;
    private final @Nullable Membership membership;
    private volatile Member self;

    /** A fleet of this node alone, unless there is a cluster. {@code local} is this node's own route table. */
    public Fleet(Vertx vertx, Events events, @Nullable ClusterConfig cluster, List<Route> local) {
        String node = events.node();
        this.vertx = vertx;
        this.cluster = cluster;
        this.local = local;
        context = vertx.getOrCreateContext();
        readings = new SharedRoutes(local);
        roster = new Roster(node, events::report);
        membership = cluster == null ? null : new Membership(cluster, events::report);
        self = new Member(node, null, cluster == null ? null : cluster.listen().toString(), Instant.now());
    }

    public List<Route> routes() {
        return new NodeRoutes(this, local).routes(readings.routes());
    }

    /**
     * Starts to join the cluster, if there is one, and waits for no other node. {@code url} is where this node's HTTP
     * server listens; null if it has none.
     */
    public Future<Void> start(@Nullable String url) {
        self = new Member(
                self.name(),
                url == null || cluster == null ? url : reachable(url, cluster.listen()),
                self.listen(),
                self.startedAt());
        if (membership == null) {
            return Future.succeededFuture();
        }
        Membership joining = membership;
        return vertx.executeBlocking(
                () -> {
                    joining.start(
                            self, directory -> new ClusterBus(directory, self, roster, vertx.eventBus(), this::answer));
                    return null;
                },
                false);
    }

    public Future<Void> close() {
        return membership == null ? Future.succeededFuture() : Future.fromCompletionStage(membership.leave(), context);
    }

    /** A server that listens on every address is named by the host that other nodes know. */
    static String reachable(String url, Address cluster) {
        Matcher parts = Pattern.compile("(\\w+://)\\[?(.*?)]?:(\\d+)").matcher(url);
        return parts.matches() && ClusterConfig.isWildcard(parts.group(2))
                ? parts.group(1) + new Address(cluster.host(), Integer.parseInt(parts.group(3)))
                : url;
    }

    boolean isSelf(String name) {
        return name.equals(self.name());
    }

    /** This node and those that are here, by name. */
    List<Member> members() {
        return Stream.concat(Stream.of(self), roster.members().stream())
                .sorted(Comparator.comparing(Member::name))
                .toList();
    }

    Map<Member, String> gone() {
        return roster.gone();
    }

    /** A node that is here or has gone. Throws for any other. */
    Member known(String name) {
        Member member = isSelf(name) ? self : roster.known(name);
        if (member == null) {
            throw absent(name);
        }
        return member;
    }

    /** A node that is here. Throws for any other. */
    Member present(String name) {
        if (!isSelf(name) && roster.idOf(name) == null) {
            throw absent(name);
        }
        return known(name);
    }

    Future<Answer> ask(String name, Question question) {
        if (isSelf(name)) {
            return readings.answer(self, question);
        }
        String id = roster.idOf(name);
        ClusterBus relay = membership == null ? null : membership.relay();
        if (id == null || relay == null) {
            throw absent(name);
        }
        Promise<Answer> answer = Promise.promise();
        relay.ask(id, name, question).onComplete(result -> context.runOnContext(_ -> answer.handle(result)));
        return answer.future();
    }

    /** Answers another node. Any thread may call it. */
    private Future<Answer> answer(Question question) {
        Promise<Answer> answer = Promise.promise();
        context.runOnContext(_ -> readings.answer(self, question).onComplete(answer));
        return answer.future();
    }

    private EfatxException absent(String name) {
        String node = "node " + Values.quote(name);
        if (membership == null) {
            return Problem.NOT_FOUND.because("no " + node + ": this is " + Values.quote(self.name())
                    + ", which has no cluster in its configuration");
        }
        if (membership.relay() == null) {
            return Problem.UNAVAILABLE.because(node + " cannot be reached yet: this node is still joining the cluster");
        }
        return roster.known(name) != null
                ? Problem.UNAVAILABLE.because(node + " has gone from the cluster: it rejoins by itself when it is back")
                : Problem.NOT_FOUND.because("no " + node
                        + " has been in the cluster since this node started: /v1/nodes lists those that are");
    }
}
