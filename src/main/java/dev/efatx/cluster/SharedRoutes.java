package dev.efatx.cluster;

import dev.efatx.api.EfatxException;
import dev.efatx.config.Fields;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.http.Answer;
import dev.efatx.http.Call;
import dev.efatx.http.Route;
import io.vertx.core.Future;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The routes that another node may ask, and their answers. The cluster's ports have no token, so the node that answers
 * holds this line itself, whatever the asking node lets through.
 */
final class SharedRoutes {
    /** Named one by one, so that a new kind of resource stays private until somebody decides otherwise. */
    private static final Pattern READABLE = Pattern.compile("/v1/(endpoints|receivers|regions|links)(/.*)?");

    private static final Pattern SNAPSHOTS = Pattern.compile("/v1/links/:name/snapshots(/:id)?");

    private final List<Route> routes;

    SharedRoutes(List<Route> local) {
        routes = local.stream().filter(SharedRoutes::crosses).toList();
    }

    /** The refusal of anything else. It says where the path can be asked instead. */
    static EfatxException refusal(Member member, String path) {
        String remedy = member.url() == null
                ? "node " + Values.quote(member.name()) + " has no HTTP server of its own to ask"
                : "ask node " + Values.quote(member.name()) + " itself, at " + member.url() + path;
        return Problem.FORBIDDEN.because("only readings and link snapshots cross the cluster: " + remedy);
    }

    List<Route> routes() {
        return routes;
    }

    /** Never fails: a refusal is an answer too. Call it on the context that the routes belong to. */
    Future<Answer> answer(Member self, Question question) {
        for (Route route : routes) {
            if (route.method().name().equals(question.method())
                    && route.path().equals(question.route())
                    && route.action() instanceof Route.Json json) {
                return Future.succeededFuture()
                        .compose(_ -> json.handler()
                                .apply(new Call(
                                        question.variables(),
                                        Fields.of(question.query()).only(route.parameters()),
                                        new JsonObject())))
                        .otherwise(Answer::refusal);
            }
        }
        return Future.succeededFuture(Answer.refusal(refusal(self, "")));
    }

    private static boolean crosses(Route route) {
        Pattern allowed = route.method().equals(HttpMethod.GET) ? READABLE : SNAPSHOTS;
        return route.action() instanceof Route.Json
                && allowed.matcher(route.path()).matches();
    }
}
