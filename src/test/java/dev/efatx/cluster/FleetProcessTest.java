package dev.efatx.cluster;

import static dev.efatx.cluster.Nodes.eventually;
import static dev.efatx.cluster.Nodes.freePort;
import static dev.efatx.cluster.Nodes.names;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import dev.efatx.testing.Program;
import io.vertx.core.json.JsonObject;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nodes as separate processes on loopback. */
class FleetProcessTest {
    private final List<Program> programs = new ArrayList<>();

    @TempDir
    Path folder;

    @AfterEach
    void kill() {
        programs.forEach(Program::close);
    }

    @Test
    void aStreamIsSeenThroughANodeWhoseDeathDoesNotDisturbIt() throws IOException {
        int[] ports = {freePort(), freePort(), freePort()};
        int busPort = freePort();
        JsonObject firstSettings = Nodes.settings("first", ports[0], ports);
        firstSettings.getJsonObject("cluster").put("busPort", busPort);
        Program first = serve(firstSettings);
        // Once it is in a cluster of its own it is Hazelcast's master, whose death costs the most.
        first.awaitOutput("in the cluster as first");
        Program second = serve(Nodes.settings("second", ports[1], ports));
        Program third = serve(Nodes.settings("third", ports[2], ports));
        Api one = first.api();
        Api two = second.api();
        Api three = third.api();
        String camera = two.connected(
                "camera",
                three.receiver("monitor", ""),
                "'peerTimeout':'30s','timeout':'60s','source':{'pattern':'counter','payloadSize':65536,'rate':50}");
        for (Api api : List.of(one, two, three)) {
            eventually().untilAsserted(() -> assertThat(names(api)).containsExactly("first", "second", "third"));
        }
        assertThat(openPorts(first))
                .containsExactlyInAnyOrder(loopback(one.port()), loopback(ports[0]), loopback(busPort));

        String seen = "/v1/nodes/second/endpoints/camera";
        eventually()
                .untilAsserted(
                        () -> assertThat(one.stats(seen).getLong("delivered")).isPositive());
        long before = one.stats(seen).getLong("delivered");
        String snapshots = "/v1/nodes/third/links/lo/snapshots";
        String id = one.post(snapshots).expect(201).json().getString("id");
        try (Nodes.Follower all = Nodes.follow(one, "/v1/events");
                Nodes.Follower thirds = Nodes.follow(one, "/v1/nodes/third/events?types=links.diff")) {
            eventually().untilAsserted(() -> {
                assertThat(all.events())
                        .anyMatch(event -> event.getString("type").equals("endpoints.stats")
                                && event.getString("node").equals("second")
                                && event.getJsonObject("stats").getLong("delivered") > before + 20);
                assertThat(thirds.events())
                        .anyMatch(diff -> diff.getString("link").equals("lo"));
            });
            assertThat(thirds.events()).allMatch(diff -> diff.getString("node").equals("third"));
        }
        JsonObject diff = one.get(snapshots + "/" + id + "/diff?pattern=rx_bytes")
                .expect(200)
                .json();
        assertThat(diff.getJsonArray("counters").getJsonObject(0).getLong("delta"))
                .isGreaterThan(65536);
        three.get("/v1/links/lo/snapshots/" + id + "/diff").expect(200);
        one.delete(snapshots + "/" + id).expect(204);
        three.get("/v1/links/lo/snapshots/" + id + "/diff").expect(404);
        one.post(seen + "/stop").refused(403, "forbidden", two.url(camera + "/stop"));

        JsonObject connected = two.get(camera).json();
        first.kill();
        Api.Reply gone = two.get("/v1/nodes/first/endpoints");
        assertThat(gone.status()).isIn(503, 504);
        assertThat(gone.json().getString("detail")).contains("'first'");
        eventually().untilAsserted(() -> assertThat(names(two)).containsExactly("second", "third"));
        two.get("/v1/nodes/first/endpoints").refused(503, "unavailable", "'first'");
        second.awaitOutput("node 'first' at \\S+ is lost");
        eventually()
                .untilAsserted(
                        () -> two.get("/v1/nodes/third/receivers/monitor").expect(200));

        Api back = serve(firstSettings).api();
        eventually().untilAsserted(() -> {
            two.get("/v1/nodes/first/endpoints").expect(200);
            back.get(seen).expect(200);
        });
        everyNodeHearsAndReadsEveryOther(back, two, three);
        JsonObject after = back.get(seen).expect(200).json();
        assertThat(after.getString("stateSince")).isEqualTo(connected.getString("stateSince"));
        JsonObject stats = after.getJsonObject("stats");
        assertThat(stats.getLong("delivered"))
                .isGreaterThan(connected.getJsonObject("stats").getLong("delivered"));
        assertThat(stats.getLong("failed")).isZero();
        assertThat(stats.getLong("resets")).isZero();

        // A node that was given up on comes back as a cluster of its own, which must merge without harm to the others.
        third.signal("STOP");
        eventually().untilAsserted(() -> assertThat(names(back)).containsExactly("first", "second"));
        third.signal("CONT");
        everyNodeHearsAndReadsEveryOther(back, two, three);

        second.signal("TERM");
        assertThat(second.exitStatus()).isZero();
        eventually().untilAsserted(() -> assertThat(names(back)).containsExactly("first", "third"));
    }

    /** The kernel accepts connections for a frozen process, and nothing answers on them. */
    @Test
    void aFrozenMemberKeepsNoOthersApart() throws IOException {
        try (ServerSocket frozen = new ServerSocket(freePort(), 100, InetAddress.getLoopbackAddress())) {
            int[] ports = {freePort(), freePort(), frozen.getLocalPort()};
            Program first = serve(Nodes.settings("first", ports[0], ports));
            Program second = serve(Nodes.settings("second", ports[1], ports));

            for (Api api : List.of(first.api(), second.api())) {
                eventually().untilAsserted(() -> assertThat(names(api)).containsExactly("first", "second"));
            }
        }
    }

    @Test
    void aNodeOnItsOwnLoadsNoHazelcastAndOpensOnlyItsHttpPort() throws IOException {
        Path classes = folder.resolve("classes.log");
        Program node = start(
                Program.efatxCommand(List.of("-Xlog:class+load:file=" + classes), "serve", "--listen", "127.0.0.1:0"));
        String name = names(node.api()).getFirst();
        node.api().get("/v1/nodes/" + name + "/links").expect(200);
        node.api().get("/v1/nodes/elsewhere/links").refused(404, "not-found", "'elsewhere'", "no cluster");
        assertThat(openPorts(node)).containsExactly(loopback(node.port()));
        List<String> loaded = Files.readAllLines(classes);
        assertThat(loaded).anyMatch(line -> line.contains("dev.efatx.cluster.Fleet "));
        assertThat(loaded.stream().filter(line -> line.contains(".hazelcast."))).isEmpty();
    }

    @Test
    void aClusterWithoutHazelcastSaysWhatToAdd() throws IOException {
        List<String> command = new ArrayList<>(command(Nodes.settings("bare", freePort())));
        int classPath = command.indexOf("-cp") + 1;
        command.set(
                classPath,
                Arrays.stream(command.get(classPath).split(File.pathSeparator))
                        .filter(jar -> !jar.contains("hazelcast"))
                        .collect(Collectors.joining(File.pathSeparator)));
        Program node = start(command);
        assertThat(node.exitStatus()).isNotZero();
        assertThat(node.err()).contains("add the dependency com.hazelcast:hazelcast");
    }

    /** Each node has events of its own, because the stream moves the counters of loopback. */
    private static void everyNodeHearsAndReadsEveryOther(Api... nodes) {
        List<String> names = List.of("first", "second", "third");
        for (Api api : nodes) {
            try (Nodes.Follower follower = Nodes.follow(api, "/v1/events")) {
                eventually().untilAsserted(() -> {
                    names.forEach(
                            name -> api.get("/v1/nodes/" + name + "/receivers").expect(200));
                    assertThat(follower.events())
                            .extracting(event -> event.getString("node"))
                            .containsAll(names);
                });
            }
        }
    }

    private Program serve(JsonObject settings) throws IOException {
        return start(command(settings));
    }

    private List<String> command(JsonObject settings) throws IOException {
        Path file = Files.writeString(Files.createTempFile(folder, "node", ".json"), settings.encode());
        return Program.efatxCommand(List.of(), "serve", "--listen", "127.0.0.1:0", "--config", file);
    }

    private Program start(List<String> command) {
        programs.add(Program.start(Map.of(), command));
        return programs.getLast();
    }

    /** TCP on 127.0.0.1, as /proc spells it. */
    private static String loopback(int port) {
        return "tcp 0100007F:%04X".formatted(port);
    }

    /** A process's listening TCP sockets and all its UDP sockets. */
    private static List<String> openPorts(Program program) throws IOException {
        Path proc = Path.of("/proc/" + program.process().pid());
        Set<String> owned = new HashSet<>();
        try (Stream<Path> descriptors = Files.list(proc.resolve("fd"))) {
            for (Path descriptor : descriptors.toList()) {
                try {
                    owned.add(Files.readSymbolicLink(descriptor).toString());
                } catch (NoSuchFileException e) {
                    // It was closed meanwhile.
                }
            }
        }
        List<String> ports = new ArrayList<>();
        for (String table : List.of("tcp", "tcp6", "udp", "udp6")) {
            Path file = proc.resolve("net").resolve(table);
            for (String line : Files.exists(file) ? Files.readAllLines(file) : List.<String>of()) {
                String[] columns = line.strip().split(" +", -1);
                if (owned.contains("socket:[" + columns[9] + "]")
                        && (table.startsWith("udp") || columns[3].equals("0A"))) {
                    ports.add(table.substring(0, 3) + " " + columns[1].replace("0000000000000000FFFF0000", ""));
                }
            }
        }
        return ports.stream().distinct().toList();
    }
}
