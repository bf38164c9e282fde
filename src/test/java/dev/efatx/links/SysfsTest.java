package dev.efatx.links;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SysfsTest {
    private Tree tree;

    @BeforeEach
    void makeTree(@TempDir Path root) {
        tree = new Tree(root);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "efa-constructed-before",
                "efa-constructed-after",
                "i40iw-constructed",
                "rxe-and-siw",
                "rxe-life-1-up",
                "rxe-life-2-down",
                "rxe-life-3-recreated",
                "rxe-pingpong-before",
                "rxe-pingpong-after"
            })
    void everyCounterFileOfASampleIsReadAndNothingElse(String sample) throws IOException {
        assertReadsEveryFile(tree.load(sample).root().resolve("class/infiniband"));
    }

    @ParameterizedTest
    @CsvSource({"procfs-fixture, 0", "node-exporter-fixture, 1", "gpud-h100, 4"})
    void publicSamplesOfRealAdaptersAreRead(String sample, long saturated) throws IOException {
        Path folder = Path.of("../shared/data/sysfs", sample).toAbsolutePath();
        assumeTrue(Files.isDirectory(folder), "the public sample trees are not beside this checkout");
        Files.createSymbolicLink(
                Files.createDirectory(tree.root().resolve("class")).resolve("infiniband"), folder);

        assertReadsEveryFile(folder);
        assertThat(tree.sysfs().readAll().stream()
                        .flatMap(link -> link.counters().stream())
                        .filter(Counter::saturated)
                        .count())
                .isEqualTo(saturated);
    }

    @Test
    void valuesAreExactTo64UnsignedBits() {
        tree.rdma("d/hw_counters/big", "18446744073709551614");
        assertThat(tree.sysfs().read("d").toJson("").encode()).contains("\"value\":18446744073709551614}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"N/A (no PMA)", "", "-1", "+1", "1.5", "0x10", "18446744073709551616"})
    void aFileWithoutANumberIsUnavailableAndCostsNoOther(String content) {
        tree.rdma("d/ports/1/counters/bad", content).rdma("d/ports/1/counters/good", 7);
        Snapshot snapshot = tree.sysfs().read("d");
        assertThat(snapshot.counters())
                .extracting(counter -> counter.key().name())
                .containsExactly("good");
        assertThat(snapshot.unavailable())
                .containsExactly(new Unavailable(
                        1, "counters", "bad", "holds '" + content + "', not an unsigned 64-bit number"));
    }

    @Test
    void failingReadsAreListedWithTheirReasons() throws IOException {
        tree.rdma("d/ports/1/counters/good", 7)
                .rdma("d/ports/1/counters/folder/x", 1)
                .rdma("d/hw_counters", "a file");
        Path group = tree.root().resolve("class/infiniband/d/ports/1/counters");
        // The kernel answers EINVAL for the speed of lo, as some drivers do for a counter.
        Files.createSymbolicLink(group.resolve("einval"), Path.of("/sys/class/net/lo/speed"));
        Files.createSymbolicLink(group.resolve("vanished"), Path.of("nowhere"));

        Snapshot snapshot = tree.sysfs().read("d");
        assertThat(snapshot.counters()).hasSize(1);
        assertThat(snapshot.unavailable())
                .containsExactly(
                        new Unavailable(null, "hw_counters", null, "not a folder"),
                        new Unavailable(1, "counters", "einval", "Invalid argument"),
                        new Unavailable(1, "counters", "folder", "not a regular file"),
                        new Unavailable(1, "counters", "vanished", "no such file"));
    }

    @ParameterizedTest
    @CsvSource({
        "counters, local_link_integrity_errors, 15, true",
        "counters, link_downed, 15, false",
        "counters, link_downed, 255, true",
        "hw_counters, link_downed, 255, false",
        "counters, port_xmit_discards, 65535, true",
        "counters, port_rcv_errors, 65534, false",
        "counters, port_xmit_data, 65535, false",
        "counters, port_xmit_data, 4294967295, true",
        "counters, port_xmit_data, 4294967296, false",
        "hw_counters, anything, 18446744073709551615, true",
        "hw_counters, anything, 0, false"
    })
    void aCounterAtItsOwnCeilingIsSaturated(String group, String name, String value, boolean saturated) {
        tree.rdma("d/ports/1/" + group + "/" + name, value);
        JsonObject counter =
                tree.sysfs().read("d").toJson("").getJsonArray("counters").getJsonObject(0);
        assertThat(counter.getBoolean("saturated", false)).isEqualTo(saturated);
    }

    @Test
    void lifespanIsASetting() {
        Snapshot snapshot = tree.load("efa-constructed-after").sysfs().read(Tree.EFA);
        assertThat(snapshot.lifespan()).isEqualTo(Duration.ofMillis(12));
        assertThat(snapshot.toJson("").encode()).doesNotContain("lifespan");
    }

    @Test
    void aHostWithoutRdmaIsNoError() {
        Sysfs sysfs = tree.net("eth0/statistics/rx_bytes", 1)
                .net("bonding_masters", "")
                .sysfs();
        assertThat(names(sysfs)).containsExactly("eth0");
        assertThat(sysfs.warnings()).isEmpty();
    }

    @Test
    void aRootThatIsNoSysfsIsExplained() {
        assertThat(tree.sysfs().readAll()).isEmpty();
        assertThat(tree.sysfs().warnings()).singleElement().asString().contains("is sysfs mounted there?");
    }

    @Test
    void aContainerThatHidesCountersIsToldWhy() {
        Snapshot snapshot = tree.load("rxe-other-netns").sysfs().read("rxe0");
        assertThat(snapshot.counters()).isEmpty();
        assertThat(snapshot.toJson("pkts")
                        .getJsonArray("unavailable")
                        .getJsonObject(0)
                        .getString("reason"))
                .contains("network namespace", "host networking");
    }

    @Test
    void linksAreIncludedAndExcludedByName() {
        for (String name : List.of("eth0", "eth1", "eth10", "eth0.5", "eth0x5", "lo")) {
            tree.net(name + "/statistics/rx_bytes", 1);
        }
        Sysfs sysfs = new Sysfs(tree.load("rxe-and-siw")
                .config(new JsonObject("{\"include\": [\"eth?\", \"eth0.5\", \"r*\"], \"exclude\": \"eth1\"}")));
        assertThat(names(sysfs)).containsExactly("rxe0", "eth0", "eth0.5");
        assertThatThrownBy(() -> sysfs.read("eth1")).hasMessage("no link 'eth1': there are rxe0, eth0, eth0.5");
    }

    @Test
    void anInterfaceNamedLikeADeviceStaysReachable() {
        Sysfs sysfs =
                tree.rdma("ib0/hw_counters/a", 1).net("ib0/statistics/b", 2).sysfs();
        assertThat(names(sysfs)).containsExactly("ib0", "net:ib0");
        assertThat(sysfs.read("net:ib0").link().kind()).isEqualTo(Link.Kind.NET);
    }

    @ParameterizedTest
    @ValueSource(strings = {"..", ".", "", "../net/eth0", "eth0/"})
    void aNameIsNeverAPath(String name) {
        assertThat(tree.load("rxe-life-1-up")
                        .net("eth0/statistics/a", 1)
                        .sysfs()
                        .tryRead(name))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "{\"intervall\": \"1s\"} | did you mean 'interval'",
                "{\"interval\": \"1ms\"} | but must be at least 10ms",
                "{\"exclude\": [\"\"]} | must be a link's name",
                "{\"snapshots\": {\"max\": 0}} | snapshots.max is '0'",
                "{\"log\": {\"level\": \"loud\"}} | log.level is 'loud'"
            })
    void badSettingsAreRefusedByName(String settings, String complaint) {
        assertThatThrownBy(() -> tree.config(new JsonObject(settings))).hasMessageContaining(complaint);
    }

    private static List<String> names(Sysfs sysfs) {
        return sysfs.readAll().stream().map(snapshot -> snapshot.link().name()).toList();
    }

    /** Compares with a plain walk of the files, which also shows that the two levels stay apart. */
    private void assertReadsEveryFile(Path folder) throws IOException {
        Map<String, String> files = new TreeMap<>();
        try (Stream<Path> walk = Files.walk(folder)) {
            for (Path file : walk.filter(Files::isRegularFile).toList()) {
                String path = folder.relativize(file).toString();
                if (path.matches(".*/(counters|hw_counters|counters_ext)/(?!lifespan$).*")) {
                    files.put(path, Files.readString(file).strip());
                }
            }
        }
        Map<String, String> read = new TreeMap<>();
        for (Snapshot snapshot : tree.sysfs().readAll()) {
            String link = snapshot.link().name() + "/";
            snapshot.counters()
                    .forEach(counter ->
                            read.put(link + counter.key(), counter.value().toString()));
            snapshot.unavailable().stream()
                    .filter(entry -> entry.name() != null)
                    .forEach(entry -> read.put(
                            link + new CounterKey(entry.port(), entry.group(), entry.name()),
                            entry.reason().replaceAll("holds '(N/A.*)'.*", "$1")));
        }
        assertThat(read).isNotEmpty().isEqualTo(files);
    }
}
