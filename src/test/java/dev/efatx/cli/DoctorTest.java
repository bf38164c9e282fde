package dev.efatx.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.cli.Diagnosis.Grade;
import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.Libfabric;
import dev.efatx.fabric.Offer;
import dev.efatx.fabric.Provider;
import dev.efatx.links.Tree;
import dev.efatx.testing.LocalService;
import dev.efatx.testing.Program;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The EFA hosts here are constructed sysfs trees; the peers are real. */
class DoctorTest {
    @TempDir
    Path root;

    @Test
    void eachStepFromNoAdapterToAUsableDeviceHasItsOwnFix() throws IOException {
        expect(host(null).devices(_ -> true), Grade.WARN, "there is none", "instance type");
        expect(host(Provider.EFA).devices(_ -> true), Grade.FAIL, "there is none");

        write("bus/pci/devices/0000:00:06.0/vendor", "0x1d0f");
        write("bus/pci/devices/0000:00:06.0/device", "0xefa1");
        expect(host(null).devices(_ -> true), Grade.FAIL, "0000:00:06.0", "modprobe efa");
        expect(host(Provider.TCP).devices(_ -> true), Grade.WARN, "modprobe efa");

        efaDevice(Tree.EFA);
        expect(host(null).devices(_ -> true), Grade.FAIL, "modprobe ib_uverbs");

        write("class/infiniband_verbs/uverbs3/ibdev", Tree.EFA);
        expect(
                host(null).devices(_ -> true),
                Grade.FAIL,
                "--device " + root + "/dev/infiniband/uverbs3",
                "vpc.amazonaws.com/efa");

        write("dev/infiniband/uverbs3", "");
        expect(host(null).devices(_ -> false), Grade.FAIL, "may not read and write", "chmod");
        expect(host(null).devices(_ -> true), Grade.OK, Tree.EFA, "uverbs3");

        efaDevice("rdmap9s0");
        assertThat(host(null).devices(_ -> true)).extracting(Diagnosis::grade).containsExactly(Grade.OK, Grade.WARN);
    }

    @Test
    void aSmallMemlockLimitAndAMissingProviderFailOnlyWhereEfaIsNeeded() throws IOException {
        expect(List.of(host(null).memlock(8 << 20, null)), Grade.WARN, "8MiB");
        expect(List.of(host(null).providers(List.of(Provider.TCP))), Grade.OK, "tcp");
        expect(List.of(host(Provider.VERBS).providers(List.of(Provider.TCP))), Grade.FAIL, "verbs is missing");
        efaDevice(Tree.EFA);
        expect(List.of(host(null).memlock(8 << 20, null)), Grade.FAIL, "ulimit -l unlimited", "LimitMEMLOCK");
        expect(List.of(host(null).memlock(1 << 30, null)), Grade.WARN, "1GiB");
        expect(List.of(host(null).memlock(Long.MAX_VALUE, null)), Grade.OK, "unlimited");
        expect(
                List.of(host(null).providers(List.of(Provider.TCP))),
                Grade.FAIL,
                "efa is missing",
                "AWS's EFA software");
    }

    @Test
    void countersThatTheKernelHidesAreNoticed() throws IOException {
        expect(host(null).counters(), Grade.WARN, "is sysfs mounted");
        efaDevice(Tree.EFA);
        expect(host(null).counters(), Grade.WARN, "network namespace", "links.sysfs");
        new Tree(root).load("efa-constructed-before");
        expect(host(null).counters(), Grade.OK, Tree.EFA + " shows");
    }

    @Test
    void onlyHarmfulValuesOfVariablesAreNamed() {
        expect(host(null).variables(Map.of("FI_EFA_USE_HUGE_PAGE", "0", "FI_LOG_LEVEL", "warn")), Grade.OK, "none");
        expect(host(null).variables(Map.of("FI_EFA_USE_HUGE_PAGE", "1")), Grade.WARN, "unset FI_EFA_USE_HUGE_PAGE");
        expect(host(null).variables(Map.of("FI_PROVIDER", "tcp")), Grade.WARN, "unset FI_PROVIDER");
    }

    @Test
    void aVariableThatWouldAbortTheProviderFailsAndTheOtherChecksStillRun() {
        try (Program doctor = Program.start(
                Map.of("FI_EFA_MTU_SIZE", "1"), Program.efatxCommand(List.of(), "doctor", "--sysfs", root))) {
            assertThat(doctor.exitStatus()).isOne();
            assertThat(doctor.out())
                    .containsPattern("fail +variables .*FI_EFA_MTU_SIZE.*\n +fix: unset FI_EFA_MTU_SIZE")
                    .contains("EFA device", "counters");
        }
    }

    @Test
    void aMissingLibfabricIsSaidByVersionAndIsNoConcernOfOtherCommands() {
        List<String> missing = List.of("-Defatx.libfabric=" + root.resolve("100%.so"));
        // Without the tests' cache of classes, which loads them all.
        List<String> traced = List.of("-Xlog:class+load:stdout", "-cp", System.getProperty("java.class.path"));
        try (Program version = Program.start(Map.of(), Program.efatxCommand(missing, "--version"));
                Program help = Program.start(Map.of(), Program.java(traced, "dev.efatx.cli.Main", "links", "--help"))) {
            assertThat(version.exitStatus()).isZero();
            assertThat(version.out())
                    .startsWith("efatx ")
                    .contains("cannot load libfabric", "100%.so", "EFATX_LIBFABRIC");
            assertThat(help.exitStatus()).isZero();
            assertThat(help.out()).contains("dev.efatx.cli.LinksCommand").doesNotContain("dev.efatx.fabric.Glue");
        }
    }

    @Test
    void aWorkingPeerPassesAndGetsNoPayload() {
        try (LocalService peer = new LocalService(root)) {
            int port = peer.api().receiver("r", "'provider':'tcp'");
            assertThat(doctor(0, port, "--timeout", "10s"))
                    .containsPattern("ok +libfabric +\\d+\\.\\d+")
                    .containsPattern("ok +control port .* is efatx\nok +data path +works over tcp");
            assertThat(peer.api().stats("/v1/receivers/r").getLong("payloads")).isZero();
        }
    }

    @Test
    void aSilentControlPortIsToldFromASilentDataPath() throws IOException {
        try (DatagramSocket silent = new DatagramSocket(0, InetAddress.getLoopbackAddress());
                LocalService peer = new LocalService(new Deaf(), new JsonObject())) {
            assertThat(doctor(1, silent.getLocalPort(), "--timeout", "1s"))
                    .containsPattern("fail +control port +no answer.*\n +fix: .*UDP")
                    .doesNotContain("data path");
            assertThat(doctor(1, peer.api().receiver("r", "'provider':'tcp','peerTimeout':'60s'"), "--timeout", "10s"))
                    .containsPattern("ok +control port .*\nfail +data path .*data path does not.*\n +fix: .*firewall");
        }
    }

    @Test
    void aPeerThatDisagreesOrNamesAnotherHostIsNotBlamedOnTheNetwork() {
        try (LocalService peer = new LocalService(root)) {
            assertThat(doctor(
                            1,
                            peer.api().receiver("sockets", "'provider':'sockets'"),
                            "--provider",
                            "tcp",
                            "--timeout",
                            "10s"))
                    .containsPattern("ok +control port .*\nfail +data path .*same provider");
            assertThat(doctor(
                            1,
                            peer.api().receiver("elsewhere", "'provider':'tcp','advertise':'127.0.0.2'"),
                            "--timeout",
                            "10s"))
                    .contains("data path at 127.0.0.2, which was not tried");
        }
    }

    /** The real fabric, on which nothing ever arrives. */
    private static final class Deaf implements Fabric {
        @Override
        public Offer describe(Provider provider, String device) {
            return Libfabric.instance().describe(provider, device);
        }

        @Override
        public Channel open(Request request) {
            Channel real = Libfabric.instance().open(request);
            return (Channel) Proxy.newProxyInstance(
                    Channel.class.getClassLoader(),
                    new Class<?>[] {Channel.class},
                    (_, method, arguments) -> switch (method.getName()) {
                        case "poll" -> 0;
                        case "waitDescriptor" -> -1;
                        default -> method.invoke(real, arguments);
                    });
        }
    }

    private String doctor(int status, int port, String... options) {
        List<Object> arguments = new ArrayList<>(List.of("doctor", "--sysfs", root, "--to", "127.0.0.1:" + port));
        arguments.addAll(List.of(options));
        try (Program doctor = Program.efatx(arguments.toArray())) {
            assertThat(doctor.exitStatus()).as(doctor.out() + doctor.err()).isEqualTo(status);
            return doctor.out();
        }
    }

    private static void expect(List<Diagnosis> found, Grade grade, String... words) {
        assertThat(found).extracting(Diagnosis::grade).as(found.toString()).containsExactly(grade);
        assertThat(found.getFirst().toString()).contains(words);
    }

    private HostChecks host(Provider wanted) {
        return new HostChecks(root, root.resolve("dev"), wanted);
    }

    private void efaDevice(String name) throws IOException {
        Path device = Files.createDirectories(root.resolve("class/infiniband/" + name + "/device"));
        Files.createSymbolicLink(device.resolve("driver"), Path.of("../../bus/pci/drivers/efa"));
    }

    private void write(String path, String content) throws IOException {
        Files.createDirectories(root.resolve(path).getParent());
        Files.writeString(root.resolve(path), content + "\n");
    }
}
