package dev.efatx.cluster;

import static dev.efatx.cluster.Nodes.eventually;
import static dev.efatx.cluster.Nodes.freePort;
import static dev.efatx.cluster.Nodes.names;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.hazelcast.config.Config;
import com.hazelcast.config.JoinConfig;
import dev.efatx.config.ClusterConfig;
import dev.efatx.config.ServiceConfig;
import dev.efatx.core.Address;
import dev.efatx.fabric.Libfabric;
import dev.efatx.node.BusVerticle;
import dev.efatx.testing.Api;
import dev.efatx.testing.LocalService;
import io.vertx.core.Vertx;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A real node, and a member that the test plays: it joins as 'guest', asks what it likes, and answers nothing. */
class FleetTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    private static LocalService service;
    private static Api api;
    private static final Directory DIRECTORY = new Directory();
    private static HazelcastMember grid;
    private static Vertx guest;
    private static String hostId;

    @BeforeAll
    static void join() throws TimeoutException {
        int port = freePort();
        service = new LocalService(Libfabric.instance(), Nodes.settings("host", port));
        api = service.api();
        api.connected("camera", api.receiver("monitor", ""), "'peerTimeout':'30s'");
        // An unknown node is 503 while this one is still joining.
        eventually().untilAsserted(() -> api.get("/v1/nodes/guest").expect(404));
        guest = Membership.clustered(DIRECTORY, LOOPBACK, 0);
        guest.eventBus()
                .consumer(Directory.QUESTIONS + DIRECTORY.getNodeId(), _ -> {})
                .completion()
                .await();
        Peer self = DIRECTORY.describe(new Member("guest", "http://127.0.0.1:1", "127.0.0.1:2", Instant.now()));
        grid = new HazelcastMember(
                ServiceConfig.read(Nodes.settings("guest", freePort(), port)).cluster(), LOOPBACK, self);
        eventually().untilAsserted(() -> {
            assertThat(names(api)).containsExactly("guest", "host");
            assertThat(grid.peers()).hasSize(1);
        });
        DIRECTORY.update(grid.peers());
        hostId = grid.peers().getFirst().id();
    }

    @AfterAll
    static void leave() {
        try {
            guest.close().await();
            grid.close();
        } finally {
            service.close();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "POST, /v1/endpoints/:name/stop",
        "POST, /v1/endpoints/:name/reset",
        "POST, /v1/endpoints/:name/payloads",
        "PUT, /v1/endpoints/:name",
        "DELETE, /v1/endpoints/:name",
        "GET, /v1/receivers/:name/stream",
        "GET, /healthz"
    })
    void theAnsweringNodeRefusesAllButReadings(String method, String route) {
        JsonObject answer = ask(new Question(method, route, Map.of("name", "camera"), new JsonObject()).toJson());
        assertThat(answer.getInteger("status")).isEqualTo(403);
        assertThat(answer.getJsonObject("json").getString("detail")).contains(api.url(""));
        assertThat(api.get("/v1/endpoints/camera").json().getString("state")).isEqualTo("connected");
    }

    @Test
    void theAnsweringNodeChecksQuestionsAsItsOwnServerDoes() {
        Map<String, String> camera = Map.of("name", "camera");
        assertThat(ask(new Question("GET", "/v1/endpoints/:name", camera, new JsonObject()).toJson())
                        .getJsonObject("json")
                        .getString("state"))
                .isEqualTo("connected");
        assertThat(ask(new Question("GET", "/v1/endpoints/:name", camera, JsonObject.of("waitfor", "x")).toJson())
                        .getJsonObject("json")
                        .getString("code"))
                .isEqualTo("unknown-field");
        assertThat(ask("nonsense").getInteger("status")).isEqualTo(400);
    }

    @ParameterizedTest
    @CsvSource({
        "POST, /endpoints/camera/stop",
        "POST, /endpoints/camera/payloads?wait=false",
        "PUT, /endpoints/camera",
        "DELETE, /receivers/monitor",
        "GET, /receivers/monitor/stream"
    })
    void aCommandIsRefusedWithTheOtherNodesOwnAddress(String method, String path) {
        api.begin(method, "/v1/nodes/guest" + path, new byte[0])
                .join()
                .refused(403, "forbidden", "http://127.0.0.1:1/v1" + path.replaceFirst("\\?.*", ""));
    }

    @Test
    void unknownNodesAndRoutesAreNotFound() {
        api.get("/v1/nodes/nobody/endpoints").refused(404, "not-found", "'nobody'");
        api.get("/v1/nodes/guest/nothing").refused(404, "not-found", "/v1/nothing");
        api.get("/v1/nodes/host/endpoints/nothing").refused(404, "not-found", "'nothing'");
    }

    @Test
    void aSilentNodeTimesOutByName() {
        api.get("/v1/nodes/guest/endpoints").refused(504, "timeout", "'guest'");
    }

    @Test
    void anEventCannotBeAimedAtAnotherAddressOfTheLocalBus() {
        List<String> heard = new CopyOnWriteArrayList<>();
        for (String address : List.of(BusVerticle.SEND_ADDRESS, "efatx.errors")) {
            service.vertx()
                    .eventBus()
                    .<JsonObject>localConsumer(
                            address,
                            message -> heard.add(message.body().getString("type") + " "
                                    + message.body().getString("resource")));
        }
        publish(Directory.EVENTS, JsonObject.of("type", "endpoints.send", "resource", "aimed"));
        publish(Directory.EVENTS, JsonObject.of("type", "errors", "resource", "last"));
        eventually().until(() -> heard.contains("errors last"));
        assertThat(heard).noneMatch(event -> event.contains("aimed"));
    }

    @Test
    void eventsReachTheLocalBusUnderTheirSendersNameWithEveryDigit() {
        List<JsonObject> heard = new CopyOnWriteArrayList<>();
        service.vertx().eventBus().<JsonObject>localConsumer("efatx.links.diff", message -> heard.add(message.body()));
        BigInteger huge = BigInteger.TWO.pow(64).subtract(BigInteger.ONE);
        publish(Directory.EVENTS, JsonObject.of("type", "links.diff", "node", "host", "link", "far", "delta", huge));
        eventually()
                .untilAsserted(() -> assertThat(heard.stream()
                                .filter(diff -> diff.getString("link").equals("far")))
                        .singleElement()
                        .isEqualTo(JsonObject.of("type", "links.diff", "node", "guest", "link", "far", "delta", huge)));
    }

    @Test
    void onlyTheGivenMembersAreLookedFor() {
        Config config = HazelcastMember.settings(
                new ClusterConfig("a", new Address("127.0.0.1", 1), 0, List.of(new Address("127.0.0.1", 2))), LOOPBACK);
        JoinConfig join = config.getAdvancedNetworkConfig().getJoin();
        assertThat(join.getTcpIpConfig().getMembers()).containsExactly("127.0.0.1:2");
        assertThat(join.getAutoDetectionConfig().isEnabled()).isFalse();
        assertThat(join.getMulticastConfig().isEnabled()).isFalse();
        assertThat(config.getProperty("hazelcast.phone.home.enabled")).isEqualTo("false");
    }

    @Test
    void aClusterPortInUseFailsTheStart() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, LOOPBACK)) {
            assertThatThrownBy(
                            () -> new LocalService(Libfabric.instance(), Nodes.settings("late", taken.getLocalPort())))
                    .hasMessageContainingAll("127.0.0.1:" + taken.getLocalPort(), "already in use");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "listen, 0.0.0.0:5701",
        "listen, [::]:5701",
        "listen, 127.0.0.1:0",
        "members, 127.0.0.1",
        "busPort, 5701"
    })
    void addressesThatNobodyCouldReachAreRefused(String field, String value) {
        JsonObject settings = Nodes.settings("a", 5701);
        settings.getJsonObject("cluster").put(field, value);
        assertThatThrownBy(() -> ServiceConfig.read(settings)).hasMessageStartingWith("cluster." + field);
    }

    @ParameterizedTest
    @CsvSource({
        "http://0.0.0.0:80, http://10.0.0.5:80",
        "https://[::]:443, https://10.0.0.5:443",
        "http://127.0.0.1:80, http://127.0.0.1:80"
    })
    void aServerOnEveryAddressIsNamedByItsClusterHost(String own, String told) {
        assertThat(Fleet.reachable(own, new Address("10.0.0.5", 5701))).isEqualTo(told);
    }

    private static void publish(String address, JsonObject body) {
        guest.eventBus()
                .publish(address, body, new DeliveryOptions().addHeader(ClusterBus.FROM, DIRECTORY.getNodeId()));
    }

    private static JsonObject ask(Object question) {
        return guest.eventBus()
                .<JsonObject>request(Directory.QUESTIONS + hostId, question)
                .await()
                .body();
    }
}
