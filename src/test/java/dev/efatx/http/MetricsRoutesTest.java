package dev.efatx.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.efatx.http.metrics.MetricsRoutes;
import dev.efatx.links.Links;
import dev.efatx.links.Tree;
import io.vertx.core.Future;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MetricsRoutesTest {
    private static final String ENDPOINTS = """
            [{"name": "studio", "state": "connected", "queuedBytes": 64, "stats": {
              "accepted": 10, "delivered": 6, "sent": 0, "failed": 3, "failedByCause": {"connection-lost": 3},
              "pending": 1, "late": 2, "bytes": 6000, "packets": 12, "flushes": 5, "retries": 4, "resets": 1,
              "discardedBytes": 7, "lastPayloadAt": "1970-01-01T00:01:40.500Z",
              "latencyMicros": {"p50": 100, "p99": 2500, "p999": 3000, "max": 4000}}},
             {"name": "idle", "state": "connecting", "stats": {"accepted": 0, "lastPayloadAt": null}}]
            """;
    private static final String RECEIVERS = """
            [{"name": "monitor", "transmitters": [{}], "stats": {"payloads": 6, "bytes": 6000, "packets": 12, "late": 0,
              "bufferedBytes": 0, "failed": 1, "failedByCause": {"checksum": 1}, "dropped": {"stale": 2}}}]
            """;

    @AutoClose
    private final RouteServer server = new RouteServer();

    @AutoClose
    private MetricsRoutes routes;

    private volatile String endpoints = ENDPOINTS;
    private Tree tree;

    @BeforeEach
    void start(@TempDir Path root) {
        tree = new Tree(root)
                .load("efa-constructed-after")
                .load("i40iw-constructed")
                .rdma("hfi1_0/ports/1/counters/port_xmit_data", 1000)
                .rdma("hfi1_0/ports/1/counters_ext/port_xmit_data_64", 1001)
                .rdma("hfi1_0/ports/1/counters/link_downed", 255)
                .rdma("hfi1_0/ports/1/counters/symbol_error", "N/A (no PMA)")
                .rdma("hfi1_0/hw_counters/active_qps", 3)
                .rdma("hfi1_0/hw_counters/RxWords, VL 0", 5)
                .rdma("hfi1_0/hw_counters/RxWords__VL_0", 6)
                .rdma("hfi1_0/hw_counters/a\"b\\c\nd", 7);
        routes = new MetricsRoutes(
                server.vertx,
                new Links(server.vertx, tree.config(new JsonObject())),
                () -> Future.succeededFuture(new JsonArray(endpoints)),
                () -> Future.succeededFuture(new JsonArray(RECEIVERS)));
        server.serve(routes::routes);
    }

    @Test
    void promtoolFindsNothingEvenWithOddCounterNames() throws Exception {
        assertThat(server.get("/metrics").status()).isEqualTo(200);
        // Some of the JVM's series exist only after a collection.
        System.gc();
        await().until(() -> server.get("/metrics").body().contains("jvm_gc_pause_seconds"));
        String page = server.get("/metrics").body();
        assertThat(page)
                .contains(
                        "counter=\"RxWords, VL 0\"",
                        "counter=\"a\\\"b\\\\c\\nd\"",
                        "jvm_memory_used_bytes",
                        "process_cpu_seconds_total");

        Process promtool = new ProcessBuilder("promtool", "check", "metrics")
                .redirectErrorStream(true)
                .start();
        try (OutputStream in = promtool.getOutputStream()) {
            in.write(page.getBytes(UTF_8));
        }
        assertThat(new String(promtool.getInputStream().readAllBytes(), UTF_8)).isEmpty();
        assertThat(promtool.waitFor()).isZero();
    }

    @Test
    void eachCounterIsOneSeriesAndWordsBecomeBytesOnce() throws Exception {
        Map<String, Double> series = scrape();
        String hfi = "\",group=\"counters\",kind=\"rdma\",link=\"hfi1_0\",port=\"1\"}";
        assertThat(series)
                .containsEntry("efatx_link_bytes_total{counter=\"port_xmit_data" + hfi, 4000.0)
                .containsEntry("efatx_link_saturated{counter=\"link_downed" + hfi, 1.0)
                .containsEntry("efatx_link_unavailable{kind=\"rdma\",link=\"hfi1_0\"}", 1.0);
        assertThat(having(series, "port_xmit_data").values()).containsExactlyInAnyOrder(4000.0, 4004.0);
        assertThat(having(series, "counter=\"tx_bytes\"").values()).containsExactly(10_240_000_000.0);
        assertThat(having(series, "ip4InOctets")).hasSize(2);
        assertThat(having(series, "efatx_link_level").values()).containsExactly(3.0);
        assertThat(having(series, "symbol_error")).isEmpty();
    }

    @Test
    void endpointsAndReceiversGiveTheirFigures() throws Exception {
        assertThat(scrape())
                .containsEntry("efatx_endpoint_state{endpoint=\"studio\",state=\"connected\"}", 1.0)
                .containsEntry("efatx_endpoint_state{endpoint=\"idle\",state=\"connected\"}", 0.0)
                .containsEntry("efatx_endpoint_payloads_total{endpoint=\"studio\",outcome=\"delivered\"}", 6.0)
                .containsEntry("efatx_endpoint_failures_total{cause=\"connection-lost\",endpoint=\"studio\"}", 3.0)
                .containsEntry("efatx_endpoint_latency_seconds{endpoint=\"studio\",percentile=\"99\"}", 0.0025)
                .containsEntry("efatx_endpoint_last_payload_timestamp_seconds{endpoint=\"studio\"}", 100.5)
                .doesNotContainKey("efatx_endpoint_last_payload_timestamp_seconds{endpoint=\"idle\"}")
                .containsEntry("efatx_receiver_bytes_total{receiver=\"monitor\"}", 6000.0)
                .containsEntry("efatx_receiver_dropped_packets_total{reason=\"stale\",receiver=\"monitor\"}", 2.0);
    }

    @Test
    void theSeriesOfADeletedEndpointOrLinkGoAway() throws Exception {
        assertThat(server.get("/metrics").body()).contains("studio", "hfi1_0");
        endpoints = "[]";
        tree.unplug("hfi1_0");
        assertThat(server.get("/metrics").body()).contains("monitor").doesNotContain("studio", "hfi1_0");
    }

    private Map<String, Double> scrape() throws Exception {
        return server.get("/metrics")
                .body()
                .lines()
                .filter(line -> line.startsWith("efatx_"))
                .collect(Collectors.toMap(
                        line -> line.substring(0, line.lastIndexOf(' ')),
                        line -> Double.valueOf(line.substring(line.lastIndexOf(' ')))));
    }

    private static Map<String, Double> having(Map<String, Double> series, String part) {
        return series.entrySet().stream()
                .filter(entry -> entry.getKey().contains(part))
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }
}
