package dev.efatx.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.efatx.config.LinksConfig;
import dev.efatx.events.Events;
import dev.efatx.http.RouteServer.Follower;
import dev.efatx.http.RouteServer.Reply;
import dev.efatx.links.LinkSampler;
import dev.efatx.links.Links;
import dev.efatx.links.Tree;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LinkRoutesTest {
    private static final String EFA = "/v1/links/" + Tree.EFA;
    private static final JsonObject OFTEN = JsonObject.of("interval", "50ms", "healthWindow", "1h");

    @AutoClose
    private final RouteServer server = new RouteServer();

    @TempDir
    private Path root;

    @Test
    void snapshotsAreTakenDiffedAndFreed() throws Exception {
        Tree tree = new Tree(root).load("efa-constructed-before").net("eth0/statistics/rx_bytes", 1);
        start(tree.config(OFTEN));
        assertThat(server.get(EFA + "/stats?pattern=tx_pk")
                        .object()
                        .getJsonArray("counters")
                        .encode())
                .isEqualTo("[{\"port\":1,\"group\":\"hw_counters\",\"name\":\"tx_pkts\",\"value\":1000000}]");
        Reply taken = server.call("POST", EFA + "/snapshots");
        assertThat(taken.status()).isEqualTo(201);
        String first = "/snapshots/" + taken.object().getString("id");
        tree.load("efa-constructed-after");
        String second = server.call("POST", EFA + "/snapshots").object().getString("id");
        tree.rdma(Tree.EFA + "/ports/1/hw_counters/tx_pkts", 1_250_007);

        assertThat(sum(List.of(server.get(EFA + first + "/diff").object()), "tx_pkts"))
                .isEqualTo(250_007);
        JsonObject between =
                server.get(EFA + first + "/diff?pattern=tx_pkts&to=" + second).object();
        assertThat(between.getJsonArray("counters")).hasSize(1);
        assertThat(sum(List.of(between), "tx_pkts")).isEqualTo(250_000);

        assertThat(server.get("/v1/links/eth0" + first + "/diff").status()).isEqualTo(404);
        assertThat(server.call("DELETE", EFA + first).status()).isEqualTo(204);
        assertThat(server.call("DELETE", EFA + first).status()).isEqualTo(404);
        assertThat(server.get(EFA + first + "/diff").status()).isEqualTo(404);
        assertThat(server.get("/v1/links/efa_0/stats").object().getString("detail"))
                .isEqualTo("no link 'efa_0': there are rdmap0s6, eth0");
    }

    @Test
    void whileNoDeviceCanBeReadTheListIsTheLastSample() throws Exception {
        start(new Tree(root).load("efa-constructed-before").config(OFTEN));
        Semaphore hung = new Semaphore(0);
        for (int worker = 0; worker < 2; worker++) {
            server.vertx
                    .createSharedWorkerExecutor("efatx-links")
                    .executeBlocking(() -> hung.tryAcquire(1, TimeUnit.MINUTES), false);
        }

        JsonObject link = server.get("/v1/links").array().getJsonObject(0);
        hung.release(2);

        assertThat(link.getMap()).containsEntry("name", Tree.EFA).containsEntry("health", "unknown");
        assertThat(link.encode()).contains("a device does not answer");
        await().until(() -> server.get("/v1/links").body().contains("\"health\":\"ok\""));
    }

    @Test
    void aGlitchDegradesTheLinkAndCanBeLookedUpLater() throws Exception {
        Tree tree = new Tree(root).load("efa-constructed-before");
        start(tree.config(OFTEN));
        assertThat(server.get("/v1/links").array().getJsonObject(0).getString("health"))
                .isEqualTo("ok");
        Follower live = server.follow("/v1/events");
        tree.rdma(Tree.EFA + "/ports/1/hw_counters/rx_drops", 3);
        await().until(() -> live.events().size() == 2);
        assertThat(live.events()).extracting(event -> event.getString("health")).containsExactly("degraded", "ok");

        JsonObject link = server.get("/v1/links").array().getJsonObject(0);
        assertThat(link.getString("health")).isEqualTo("degraded");
        assertThat(link.getJsonArray("findings").encode()).contains("\"rx_drops\",\"delta\":3", "dropped them");
        Follower later = server.follow("/v1/events?since=2000-01-01T00:00:00Z");
        await().untilAsserted(() ->
                assertThat(later.events()).containsExactly(live.events().getFirst()));
    }

    @Test
    void linksComeAndGoWhileTheServiceRuns() throws Exception {
        Tree tree = new Tree(root);
        start(tree.config(OFTEN));
        assertThat(server.get("/v1/links").array()).isEmpty();
        Follower live = server.follow("/v1/events");

        tree.load("rxe-life-1-up");
        await().until(() -> server.get("/v1/links").body().contains("\"health\":\"ok\""));
        tree.unplug("rxe0");
        await().until(() -> live.events().stream().anyMatch(event -> "gone".equals(event.getString("state"))));
        assertThat(server.get("/v1/links").array()).isEmpty();
    }

    @Test
    void aKnownAmountOverTcpShowsInDiffsOfLoOnTheBusAndThroughCurl() throws Exception {
        long countedBefore = loopbackBytes();
        start(LinksConfig.read(OFTEN.copy().put("include", "lo")));
        List<JsonObject> onBus = new CopyOnWriteArrayList<>();
        server.vertx
                .eventBus()
                .<JsonObject>consumer("efatx.links.diff", message -> onBus.add(message.body()))
                .completion()
                .await();
        Follower curl = server.follow("/v1/events?types=links.diff");

        long amount = 32L << 20;
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket sender = new Socket(listener.getInetAddress(), listener.getLocalPort());
                Socket receiver = listener.accept()) {
            byte[] piece = new byte[16 * 1024];
            for (long sent = 0; sent < amount; sent += piece.length) {
                sender.getOutputStream().write(piece);
                receiver.getInputStream().skipNBytes(piece.length);
            }
        }
        await().until(() -> sum(onBus, "tx_bytes") >= amount && sum(curl.events(), "tx_bytes") >= amount);

        // Others use lo too, so the upper bound is the kernel's own count.
        assertThat(sum(onBus, "tx_bytes")).isLessThanOrEqualTo(loopbackBytes() - countedBefore);
        assertThat(sum(curl.events(), "tx_bytes")).isLessThanOrEqualTo(loopbackBytes() - countedBefore);
        assertThat(curl.field("event")).containsOnly("links.diff");
        assertThat(curl.events().getFirst().getMap())
                .containsEntry("link", "lo")
                .containsEntry("kind", "net")
                .containsEntry("node", "here")
                .containsKeys("time", "health", "seconds");
    }

    private void start(LinksConfig config) {
        Links links = new Links(server.vertx, config);
        server.serve(() -> Stream.concat(
                        new LinkRoutes(links).routes().stream(), new EventRoutes(server.vertx, 4).routes().stream())
                .toList());
        server.vertx
                .deployVerticle(new LinkSampler(links, config, new Events(server.vertx.eventBus(), "here")))
                .await();
    }

    private static long loopbackBytes() throws IOException {
        return Long.parseLong(Files.readAllLines(Path.of("/sys/class/net/lo/statistics/tx_bytes"))
                .getFirst());
    }

    private static long sum(List<JsonObject> diffs, String name) {
        return diffs.stream()
                .flatMap(diff -> diff.getJsonArray("counters").stream().map(JsonObject.class::cast))
                .filter(counter -> counter.getString("name").equals(name))
                .mapToLong(counter -> counter.getLong("delta"))
                .sum();
    }
}
