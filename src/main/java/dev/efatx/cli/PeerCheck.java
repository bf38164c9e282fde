package dev.efatx.cli;

import static dev.efatx.cli.Diagnosis.fail;
import static dev.efatx.cli.Diagnosis.ok;
import static dev.efatx.cli.Diagnosis.warn;

import dev.efatx.api.EfatxException;
import dev.efatx.api.ErrorReport;
import dev.efatx.config.EndpointSpec;
import dev.efatx.core.Address;
import dev.efatx.core.Problem;
import dev.efatx.node.Caller;
import dev.efatx.node.Node;
import dev.efatx.tx.path.State;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonObject;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** {@code efatx doctor --to}: connects to one receiver as an endpoint would, sends no payload, and says goodbye. */
final class PeerCheck {
    private static final String CONTROL = "control port";
    private static final String DATA = "data path";

    /** Each step of connecting gives up sooner by itself; this is for a provider that hangs. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private PeerCheck() {}

    static List<Diagnosis> run(EndpointSpec spec, boolean needsEfa) {
        Address to = Objects.requireNonNull(spec.remote());
        String host;
        try {
            host = resolve(to.host());
        } catch (UnknownHostException e) {
            return List.of(
                    fail(CONTROL, "cannot resolve " + Problem.detail(e), "give the receiver's private IPv4 address"));
        }
        // A receiver names its own data address, and could name another host's.
        Node node = Runtimes.node(JsonObject.of("allowedRemotes", host, "drainTimeout", "0s"));
        String remote = host + ":" + to.port();
        Promise<List<Diagnosis>> first = Promise.promise();
        node.events().errorHandler(error -> first.tryComplete(failed(remote, error)));
        try {
            node.resources()
                    .putEndpoint("doctor", EndpointSpec.read(spec.toJson().put("remote", remote)), Caller.OWNER)
                    .await()
                    .resource()
                    .await(State.CONNECTED, PATIENCE, first.future())
                    .onSuccess(view -> first.tryComplete(ended(remote, view, needsEfa)))
                    .onFailure(first::tryFail);
            return first.future().await();
        } catch (EfatxException e) {
            return List.of(fail(DATA, remote + " was not tried: " + Problem.detail(e), "mend this host first"));
        } finally {
            node.close().await();
        }
    }

    private static List<Diagnosis> ended(String remote, JsonObject view, boolean needsEfa) {
        if (!view.getString("state").equals(State.CONNECTED.toString())) {
            return List.of(fail(
                    DATA,
                    "connecting to " + remote + " neither worked nor failed",
                    "FI_LOG_LEVEL=warn makes libfabric say more"));
        }
        String provider = view.getString("provider");
        String finding = "works over " + provider + " on " + view.getString("link") + ", in packets of "
                + view.getInteger("packetSize") + " bytes";
        return List.of(
                ok(
                        CONTROL,
                        remote + " answers, and is "
                                + (view.getString("peer").equals("efatx") ? "efatx" : "a CDI SDK")),
                needsEfa && !provider.startsWith("efa")
                        ? warn(
                                DATA,
                                finding + ", and not over EFA",
                                "run `efatx doctor` on both hosts; `--provider efa` never falls back")
                        : ok(DATA, finding));
    }

    private static List<Diagnosis> failed(String remote, ErrorReport error) {
        Diagnosis answers = ok(CONTROL, remote + " answers");
        String finding = error.detail() + (error.providerText() == null ? "" : " (" + error.providerText() + ")");
        return switch (error.code()) {
            case "no-answer" ->
                List.of(
                        fail(
                                CONTROL,
                                finding,
                                "start a receiver there, on an address that this host reaches, and let UDP through to that port and back. Its allowedSenders must hold this host"));
            case "data-path" ->
                List.of(
                        answers,
                        fail(
                                DATA,
                                finding,
                                Objects.requireNonNullElse(
                                        error.hint(),
                                        "on EFA the security group must allow all traffic to and from itself; on tcp the receiver's data ports must be open")));
            case "refused" ->
                List.of(answers, fail(DATA, finding, "the network is not at fault: change the settings of one end"));
            case "forbidden" ->
                List.of(
                        answers,
                        fail(
                                DATA,
                                finding + ", which was not tried",
                                "give --to that address, or correct the receiver's `advertise`"));
            default ->
                List.of(fail(
                        CONTROL,
                        finding,
                        Objects.requireNonNullElse(error.hint(), "check the address, and this host's route to it")));
        };
    }

    private static String resolve(String host) throws UnknownHostException {
        return Arrays.stream(InetAddress.getAllByName(host))
                .filter(Inet4Address.class::isInstance)
                .findFirst()
                .orElseThrow(() -> new UnknownHostException(host + " to an IPv4 address"))
                .getHostAddress();
    }
}
