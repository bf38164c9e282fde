package dev.efatx.links;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.efatx.events.Blame;
import dev.efatx.links.Health.Verdict;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;

class DiffTest {
    private static final String EFA_PORT = Tree.EFA + "/ports/1/hw_counters/";

    private Tree tree;

    @BeforeEach
    void makeTree(@TempDir Path root) {
        tree = new Tree(root);
    }

    @Test
    void theCapturedRxePairDiffersAsTheRdmaToolSays() {
        JsonObject before =
                new JsonArray(Tree.resource("rxe-pingpong-before.rdma-statistic-show.json")).getJsonObject(0);
        JsonObject after = new JsonArray(Tree.resource("rxe-pingpong-after.rdma-statistic-show.json")).getJsonObject(0);
        Map<String, Long> expected = new HashMap<>();
        for (String name : after.fieldNames()) {
            if (!after.getValue(name).equals(before.getValue(name))) {
                expected.put(name, after.getLong(name) - before.getLong(name));
            }
        }
        Diff diff = samples("rxe-pingpong-before", "rxe-pingpong-after");

        assertThat(diff.changes().stream()
                        .collect(Collectors.toMap(
                                change -> change.counter().key().name(),
                                change -> change.delta().longValue())))
                .containsEntry("sent_pkts", 1000L)
                .isEqualTo(expected);
        assertThat(Health.of(diff).verdict()).isEqualTo(Verdict.OK);
    }

    @Test
    void aRiseHasARateAndAFallHasNone() {
        tree.rdma("d/hw_counters/up", "9223372036854775800").rdma("d/hw_counters/wrapped", "18446744073709551614");
        tree.rdma("d/hw_counters/same", 5).rdma("d/hw_counters/lost", 5);
        Snapshot before = at(0);
        tree.rdma("d/hw_counters/up", "9223372036854775900").rdma("d/hw_counters/wrapped", 1);
        tree.rdma("d/hw_counters/lost", "N/A").rdma("d/hw_counters/new", 9);
        JsonObject diff = Diff.between(before, at(2)).toJson("");

        String key = "{\"port\":null,\"group\":\"hw_counters\",\"name\":";
        assertThat(diff.getJsonArray("counters").encode())
                .isEqualTo("[" + key + "\"up\",\"delta\":100,\"perSecond\":50.0}," + key
                        + "\"wrapped\",\"delta\":-18446744073709551613,\"fell\":true}]");
        assertThat(diff.getJsonArray("added").encode()).isEqualTo("[" + key + "\"new\",\"value\":9}]");
        assertThat(diff.getJsonArray("removed").encode()).isEqualTo("[" + key + "\"lost\",\"value\":5}]");
    }

    @Test
    void aLinkMadeAgainUnderItsNameIsFlagged() throws IOException {
        tree.load("rxe-life-1-up");
        Snapshot before = at(0);
        tree.unplug("rxe0");
        tree.load("rxe-life-3-recreated");
        JsonObject diff = Diff.between(before, at(1)).toJson("sent_pkts");
        assertThat(diff.getBoolean("recreated")).isTrue();
        assertThat(diff.getJsonArray("counters").encode()).contains("\"delta\":-80,\"fell\":true");
    }

    @Test
    void anEfaThatSaysActiveIsDegradedByItsCounters() {
        Diff diff = samples("efa-constructed-before", "efa-constructed-after");
        assertThat(diff.to().link().state()).isEqualTo("active");
        assertThat(diff.toJson("tx_bytes").getString("health")).isEqualTo("degraded");
        assertThat(Health.of(diff).findings())
                .extracting(
                        finding -> finding.counter().name(),
                        finding -> finding.delta().intValue())
                .containsExactly(
                        tuple("retrans_timeout_events", 2),
                        tuple("rx_drops", 3),
                        tuple("unresponsive_remote_events", 1));
    }

    @ParameterizedTest
    @CsvSource({"10000, 10, OK", "10000, 11, DEGRADED", "0, 1, DEGRADED"})
    void retransmissionsCountAsAShareOfPacketsSent(int sent, int again, Verdict verdict) {
        tree.rdma(EFA_PORT + "tx_pkts", 0).rdma(EFA_PORT + "retrans_pkts", 0);
        Snapshot before = at(0);
        tree.rdma(EFA_PORT + "tx_pkts", sent).rdma(EFA_PORT + "retrans_pkts", again);
        assertThat(Health.of(Diff.between(before, at(1))).verdict()).isEqualTo(verdict);
    }

    @ParameterizedTest
    @CsvSource({
        "ack_deferred, false",
        "keep_alive_rcvd, false",
        "req_cqe_flush_error, false",
        "port_xmit_wait, false",
        "ip4InDiscards, true",
        "create_qp_err, true",
        "VL15_dropped, true",
        "impaired_remote_conn_events, true"
    })
    void troubleIsToldFromTraffic(String name, boolean trouble) {
        assertThat(Symptoms.of(new CounterKey(1, "hw_counters", name)) != null).isEqualTo(trouble);
    }

    @ParameterizedTest
    @CsvSource({
        "efa-constructed-after, efa-constructed-after, OK",
        "efa-constructed-after, efa-constructed-before, OK",
        "rxe-life-1-up, rxe-life-2-down, DEGRADED",
        "rxe-life-2-down, rxe-life-2-down, DEGRADED",
        "rxe-other-netns, rxe-other-netns, UNKNOWN"
    })
    void oldErrorsAreNoTroubleButADownOrHiddenLinkIsNotOk(String from, String to, Verdict verdict) {
        assertThat(Health.of(samples(from, to)).verdict()).isEqualTo(verdict);
    }

    @ParameterizedTest
    @CsvSource({
        "req_transport_retries_exceeded, 1000, LINK",
        "req_rnr_retries_exceeded, 1000, RECEIVER",
        "out_of_buffer, 5000, RECEIVER",
        "rnr_nak_retry_err, 5000, RECEIVER",
        "packet_seq_err, 5000, LINK",
        "roce_adp_retrans, 5000, LINK",
        "rx_icrc_encapsulated, 5000, LINK",
        "create_qp_err, 1, HOST",
        "rp_cnp_ignored, 1, HOST",
        "req_cqe_error, 8, LINK",
        "req_cqe_error, 7, ",
        "packet_seq_err, 3, ",
        "out_of_sequence, 3, ",
        "np_cnp_sent, 5000, ",
        "np_ecn_marked_roce_packets, 5000, ",
        "rp_cnp_handled, 5000, "
    })
    void anAdaptersCounterIsJudgedByItsMeaningAndItsShareOfAMillionPackets(String name, int rise, Blame blame) {
        Map<String, Integer> rises = Map.of(
                "hw_counters/" + name,
                rise,
                "counters/port_xmit_packets",
                1_000_000,
                "counters/port_rcv_packets",
                1_000_000,
                "counters/link_downed",
                0,
                "hw_counters/req_cqe_flush_error",
                7);
        rises.forEach((file, _) -> tree.rdma("d/ports/1/" + file, 0));
        Snapshot before = at(0);
        rises.forEach((file, value) -> tree.rdma("d/ports/1/" + file, value));

        assertThat(Health.of(Diff.between(before, at(1))).findings())
                .map(Health.Finding::blame)
                .isEqualTo(blame == null ? List.of() : List.of(blame));
    }

    @ParameterizedTest
    @CsvSource({
        "statistics, rx_dropped, 1, OK", "statistics, rx_dropped, 100000, DEGRADED", "statistics, tx_dropped, 1, OK",
                "statistics, rx_crc_errors, 100000, DEGRADED",
        "ethtool, bw_out_allowance_exceeded, 1, DEGRADED", "ethtool, bw_in_allowance_exceeded, 1, DEGRADED",
                "ethtool, pps_allowance_exceeded, 1, DEGRADED", "ethtool, conntrack_allowance_exceeded, 1, DEGRADED",
        "ethtool, linklocal_allowance_exceeded, 5000, OK", "ethtool, conntrack_allowance_available, 5000, OK",
                "ethtool, ena_srd_eligible_tx_pkts, 5000, OK", "ethtool, rx_drops, 1, OK"
    })
    void anInterfacesCounterIsJudgedSoToo(String group, String name, int rise, Verdict verdict) {
        Link link = new Link("ens5", Link.Kind.NET, "ena", "up", List.of(), null);
        List<Snapshot> readings = IntStream.of(0, 1)
                .mapToObj(second -> new Snapshot(
                        link,
                        Instant.EPOCH,
                        second,
                        java.util.stream.Stream.of(
                                        new Counter(
                                                        new CounterKey(null, group, name),
                                                        BigInteger.valueOf((long) second * rise)),
                                                new Counter(
                                                        new CounterKey(null, "statistics", "rx_errors"),
                                                        BigInteger.ZERO),
                                        new Counter(
                                                        new CounterKey(null, "statistics", "rx_packets"),
                                                        BigInteger.valueOf(second * 1_000_000L)),
                                                new Counter(
                                                        new CounterKey(null, "statistics", "tx_packets"),
                                                        BigInteger.valueOf(second * 1_000_000L)))
                                .sorted(Comparator.comparing(Counter::key))
                                .toList(),
                        List.of(),
                        Duration.ZERO))
                .toList();

        assertThat(Health.of(Diff.between(readings.getFirst(), readings.getLast()))
                        .verdict())
                .isEqualTo(verdict);
    }

    @ParameterizedTest
    @CsvSource({
        "phys_state, 6: LinkErrorRecovery, physically",
        "rate, 1.25 Gb/sec (1X SDR), fell from",
        "state, 5: ACTIVE_DEFER, not up"
    })
    void aPortsOwnStateCounts(String file, String text, String words) {
        tree.load("rxe-life-1-up");
        Snapshot before = at(0);
        tree.rdma("rxe0/ports/1/" + file, text);

        assertThat(Health.of(Diff.between(before, at(1))).findings())
                .singleElement()
                .satisfies(finding -> assertThat(finding.meaning()).contains(words));
    }

    @Test
    void aSaturatedErrorCounterCannotVouchForALink() {
        tree.rdma("d/ports/1/counters/link_downed", 255);
        assertThat(Health.of(Diff.between(at(0), at(1))).verdict()).isEqualTo(Verdict.UNKNOWN);
    }

    @Test
    void aSparePortIsNoTroubleUntilItGoesDownInUse() {
        tree.load("rxe-life-1-up").rdma("rxe0/ports/2/state", "4: ACTIVE");
        Snapshot before = at(0);
        tree.rdma("rxe0/ports/2/state", "1: DOWN");
        assertThat(Health.of(Diff.between(before, at(1))).verdict()).isEqualTo(Verdict.DEGRADED);
        assertThat(Health.of(Diff.between(at(1), at(2))).verdict()).isEqualTo(Verdict.OK);
    }

    @ParameterizedTest
    @CsvSource({"0x1003, up, OK", "0x9, unknown, OK", "0x1003, down, DEGRADED", "0x1002, down, UNKNOWN"})
    void anInterfaceWithoutCarrierDiffersFromOneSwitchedOff(String flags, String state, Verdict verdict) {
        tree.net("e/statistics/rx_errors", 0).net("e/flags", flags).net("e/operstate", state);
        assertThat(Health.of(Diff.between(at(0), at(1))).verdict()).isEqualTo(verdict);
    }

    @Test
    void aGlitchShowsForTheHealthWindowAndItsEndIsToldOnce() {
        LinkWatch watch = new LinkWatch(Duration.ofSeconds(30));
        tree.rdma(EFA_PORT + "rx_drops", 0);
        assertThat(watch.status(at(0)).health().verdict()).isEqualTo(Verdict.UNKNOWN);
        assertThat(watch.advance(List.of(at(0)))).isEmpty();
        tree.rdma(EFA_PORT + "rx_drops", 1);

        assertThat(List.of(1, 2, 3).stream()
                        .map(second ->
                                watch.advance(List.of(at(second))).getFirst().news()))
                .containsExactly(true, true, false);
        assertThat(watch.status(at(31)).health().verdict()).isEqualTo(Verdict.DEGRADED);
        assertThat(watch.status(at(32)).health().verdict()).isEqualTo(Verdict.OK);
    }

    @Test
    void snapshotsAreBoundedInNumberAndAge() {
        tree.rdma("d/hw_counters/a", 1);
        AtomicLong clock = new AtomicLong();
        SnapshotStore store = new SnapshotStore(2, Duration.ofSeconds(10), clock::get);
        List<String> ids = List.of(store.keep(at(0)), store.keep(at(1)), store.keep(at(2)));
        assertThatThrownBy(() -> store.get("d", ids.get(0))).hasMessageContaining("links.snapshots.max");
        assertThat(store.get("d", ids.get(1)).nanos()).isEqualTo(1_000_000_000L);

        clock.set(Duration.ofSeconds(12).toNanos());
        assertThatThrownBy(() -> store.get("d", ids.get(1))).hasMessageContaining("older than 10s");
        assertThat(store.get("d", ids.get(2)).nanos()).isEqualTo(2_000_000_000L);
    }

    @Test
    void theLogHasTheDescriptionTheMatchesAndTheLevel() {
        assertThat(logged("{\"description\": \"on {}\\nair\", \"pattern\": \"_pkts\", \"level\": \"warn\"}"))
                .containsExactly(
                        "WARN on {}?air (rxe0):\n  ports/1/hw_counters/rcvd_pkts: 1000\n  ports/1/hw_counters/sent_pkts: 1000");
        assertThat(logged("{\"pattern\": \"PKTS\", \"skipEmpty\": false}"))
                .containsExactly("INFO link counters (rxe0):\n  <none>");
        assertThat(logged("{\"pattern\": \"PKTS\"}")).isEmpty();
        assertThat(logged("{\"level\": \"debug\"}")).isEmpty();
    }

    private List<String> logged(String settings) {
        Logger logger = (Logger) LoggerFactory.getLogger(DiffTest.class);
        ListAppender<ILoggingEvent> appender = new ListAppender<>();
        appender.start();
        logger.setLevel(Level.INFO);
        logger.setAdditive(false);
        logger.addAppender(appender);
        new DiffLog(
                        tree.config(new JsonObject().put("log", new JsonObject(settings)))
                                .log(),
                        logger)
                .log(samples("rxe-pingpong-before", "rxe-pingpong-after"));
        logger.detachAppender(appender);
        return appender.list.stream()
                .map(event -> event.getLevel() + " " + event.getFormattedMessage())
                .toList();
    }

    private Diff samples(String from, String to) {
        tree.load(from);
        Snapshot before = at(0);
        tree.load(to);
        return Diff.between(before, at(1));
    }

    /** The tree's first link, as if read at that second. */
    private Snapshot at(long second) {
        Snapshot now = tree.sysfs().readAll().getFirst();
        return new Snapshot(
                now.link(), now.takenAt(), second * 1_000_000_000, now.counters(), now.unavailable(), now.lifespan());
    }
}
