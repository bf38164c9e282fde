package dev.efatx.cli;

import static dev.efatx.cli.Diagnosis.fail;
import static dev.efatx.cli.Diagnosis.ok;
import static dev.efatx.cli.Diagnosis.warn;

import dev.efatx.cli.Diagnosis.Grade;
import dev.efatx.config.LinksConfig;
import dev.efatx.core.Values;
import dev.efatx.fabric.Libfabric;
import dev.efatx.fabric.Offer;
import dev.efatx.fabric.Provider;
import dev.efatx.links.Link;
import dev.efatx.links.Snapshot;
import dev.efatx.links.Sysfs;
import dev.efatx.rx.Receivers;
import dev.efatx.tx.Endpoints;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code efatx doctor} finds out about this host, by reading only. A host without EFA gets warnings, since tcp
 * works there; one that has EFA, or is asked for it, and cannot use it gets failures.
 */
final class HostChecks {
    private static final String AMAZON = "0x1d0f";
    private static final String EFA_PCI_IDS = "0xefa";
    private static final long DEFAULT_QUEUE = 64 << 20;

    private final Path sysfs;
    private final Path dev;
    private final @Nullable Provider wanted;
    private final Sysfs reader;
    private final List<Snapshot> links;
    private final List<String> devices;
    private final List<Path> adapters;

    /** {@code wanted} is the provider that must work; null for any. */
    HostChecks(Path sysfs, Path dev, @Nullable Provider wanted) {
        this.sysfs = sysfs;
        this.dev = dev;
        this.wanted = wanted;
        reader = new Sysfs(LinksConfig.read(JsonObject.of("sysfs", sysfs.toString())));
        links = reader.readAll();
        devices = links.stream()
                .map(Snapshot::link)
                .filter(link -> link.kind() == Link.Kind.RDMA && "efa".equals(link.driver()))
                .map(Link::name)
                .toList();
        adapters = list(sysfs.resolve("bus/pci/devices")).stream()
                .filter(slot -> text(slot.resolve("vendor")).equals(AMAZON)
                        && text(slot.resolve("device")).startsWith(EFA_PCI_IDS))
                .toList();
    }

    /** Whether EFA is what this host should be using. */
    boolean needsEfa() {
        return wanted != null ? wanted.isEfa() : !devices.isEmpty() || !adapters.isEmpty();
    }

    List<Diagnosis> variables(Map<String, String> environment) {
        String subject = "variables";
        List<Diagnosis> found = new ArrayList<>();
        for (String name : Libfabric.RETIRED_VARIABLES) {
            if (environment.containsKey(name)) {
                found.add(
                        fail(subject, name + " is set, and the efa provider would abort the process", "unset " + name));
            }
        }
        for (String name : List.of("HFI_BACKTRACE", "PSM3_BACKTRACE")) {
            if (environment.containsKey(name)) {
                found.add(warn(
                        subject, name + " lets a provider take over SIGSEGV, which the JVM needs", "unset " + name));
            }
        }
        if (isOn(environment.get("FI_EFA_USE_HUGE_PAGE"))) {
            found.add(warn(
                    subject,
                    "FI_EFA_USE_HUGE_PAGE is on, which aborts the process before Linux 5.13 and rdma-core 35",
                    "unset FI_EFA_USE_HUGE_PAGE"));
        }
        if (environment.containsKey("RDMAV_HUGEPAGES_SAFE")) {
            found.add(warn(
                    subject,
                    "RDMAV_HUGEPAGES_SAFE is set, which fails the efa provider before Linux 5.13 and rdma-core 35",
                    "unset RDMAV_HUGEPAGES_SAFE"));
        }
        if (isOn(environment.get("FI_EFA_ENABLE_SHM_TRANSFER"))) {
            found.add(warn(
                    subject,
                    "FI_EFA_ENABLE_SHM_TRANSFER is on, and the shm provider takes over signals that the JVM needs",
                    "unset FI_EFA_ENABLE_SHM_TRANSFER"));
        }
        if (environment.containsKey("FI_PROVIDER")) {
            found.add(warn(
                    subject,
                    "FI_PROVIDER is " + Values.quote(environment.get("FI_PROVIDER"))
                            + ", which hides libfabric's other providers",
                    "unset FI_PROVIDER, and choose with an endpoint's `provider`"));
        }
        return found.isEmpty() ? List.of(ok(subject, "none is set that harms libfabric")) : found;
    }

    Diagnosis providers(List<Provider> offered) {
        String subject = "providers";
        Provider needed = wanted != null ? wanted : needsEfa() ? Provider.EFA : null;
        if (needed == null ? !offered.isEmpty() : offered.contains(needed)) {
            return ok(subject, Versions.names(offered));
        }
        String fix = needed == Provider.EFA_DIRECT && offered.contains(Provider.EFA)
                ? "efa-direct needs libfabric 2.1 or later"
                : needsEfa()
                        ? "mend the EFA device first; if that is well, this libfabric or rdma-core was built without EFA: install AWS's EFA software. FI_LOG_LEVEL=warn makes libfabric say more"
                        : "install a libfabric that has it; FI_LOG_LEVEL=warn makes libfabric say more";
        return fail(subject, Versions.names(offered) + (needed == null ? "" : "; " + needed + " is missing"), fix);
    }

    /** {@code mayOpen} says whether this user may read and write a device node. */
    List<Diagnosis> devices(Predicate<Path> mayOpen) {
        String subject = "EFA device";
        Grade grade = needsEfa() ? Grade.FAIL : Grade.WARN;
        if (devices.isEmpty()) {
            return List.of(
                    adapters.isEmpty()
                            ? new Diagnosis(
                                    grade,
                                    subject,
                                    "there is none; tcp works without one",
                                    "for EFA, launch an instance type that has it, with a network interface of type efa")
                            : new Diagnosis(
                                    grade,
                                    subject,
                                    "the adapter at " + adapters.getFirst().getFileName() + " has no RDMA device",
                                    "load its driver on the host with `modprobe efa`, or install AWS's EFA software"));
        }
        List<Diagnosis> found = new ArrayList<>();
        // A container is often given one adapter of several, and sysfs still lists them all.
        Grade lacking = devices.stream()
                        .map(this::node)
                        .anyMatch(node -> node != null && Files.exists(node) && mayOpen.test(node))
                ? Grade.WARN
                : grade;
        for (String device : devices) {
            Path node = node(device);
            if (node == null) {
                found.add(new Diagnosis(
                        lacking, subject, device + " has no verbs device", "`modprobe ib_uverbs` on the host"));
            } else if (!Files.exists(node)) {
                found.add(
                        new Diagnosis(
                                lacking,
                                subject,
                                device + " has no " + node,
                                "give a container `--device " + node
                                        + "`, and a pod the resource vpc.amazonaws.com/efa; a systemd unit must not have PrivateDevices"));
            } else if (!mayOpen.test(node)) {
                found.add(new Diagnosis(
                        lacking,
                        subject,
                        "this user may not read and write " + node + " of " + device,
                        "`chmod 666 " + node + "`; rdma-core's udev rules do that at each boot"));
            } else {
                found.add(ok(subject, device + ", through " + node));
            }
        }
        return found;
    }

    /** What the adapter allows, and what a connection takes of this host's memory. */
    static Diagnosis connections(Offer efa) {
        return ok(
                "connections",
                efa.link() + " has " + efa.queuePairs()
                        + " queue pairs, one for each connection; an endpoint pins its queueSize and "
                        + Values.roundSize(Endpoints.connectionBytes(efa)) + ", and a receiver "
                        + Values.roundSize(Receivers.transmitterBytes(efa)) + " for each transmitter");
    }

    /**
     * Judges the memlock limit.
     *
     * @param limit how much this process may pin; {@link Long#MAX_VALUE} for any amount
     * @param efa null if this host offers none
     */
    Diagnosis memlock(long limit, @Nullable Offer efa) {
        String subject = "memlock";
        if (limit == Long.MAX_VALUE) {
            return ok(subject, "unlimited");
        }
        long endpoint = DEFAULT_QUEUE + (efa == null ? 0 : Endpoints.connectionBytes(efa));
        String finding = Values.formatSize(limit)
                + (efa == null
                        ? ", and EFA pins each endpoint's queueSize, by default " + Values.formatSize(DEFAULT_QUEUE)
                                + "; tcp pins nothing"
                        : ", enough for " + limit / endpoint + " endpoints with the default queue, at "
                                + Values.roundSize(endpoint) + " each, or " + limit / Receivers.transmitterBytes(efa)
                                + " transmitters to a receiver");
        return new Diagnosis(
                needsEfa() && limit <= endpoint ? Grade.FAIL : Grade.WARN,
                subject,
                finding,
                "`ulimit -l unlimited` (allow it in /etc/security/limits.conf), LimitMEMLOCK=infinity in a systemd unit, or --ulimit memlock=-1 for a container");
    }

    List<Diagnosis> counters() {
        String subject = "counters";
        String mount =
                "give a container host networking, or mount the host's /sys in it and name that with links.sysfs or --sysfs";
        List<Diagnosis> found = new ArrayList<>();
        reader.warnings().forEach(warning -> found.add(warn(subject, warning, mount)));
        for (Snapshot link : links) {
            if (link.link().kind() == Link.Kind.RDMA) {
                String name = link.link().name();
                found.add(
                        link.counters().isEmpty()
                                ? warn(
                                        subject,
                                        name
                                                + " shows none; the kernel hides them outside the host's network namespace",
                                        mount)
                                : link.unavailable().isEmpty()
                                        ? ok(
                                                subject,
                                                name + " shows "
                                                        + link.counters().size())
                                        : warn(
                                                subject,
                                                name + " shows "
                                                        + link.counters().size() + ", but some cannot be read",
                                                "`efatx links stats " + name + "` says why"));
            }
        }
        if (found.isEmpty()) {
            long visible =
                    links.stream().filter(link -> !link.counters().isEmpty()).count();
            found.add(
                    visible == 0
                            ? warn(subject, "no link shows any", mount)
                            : ok(subject, "no RDMA device; network interfaces that show theirs: " + visible));
        }
        return found;
    }

    private @Nullable Path node(String device) {
        return list(sysfs.resolve("class/infiniband_verbs")).stream()
                .filter(verbs -> text(verbs.resolve("ibdev")).equals(device))
                .map(verbs -> dev.resolve("infiniband").resolve(Objects.requireNonNull(verbs.getFileName())))
                .findFirst()
                .orElse(null);
    }

    private static boolean isOn(@Nullable String value) {
        return value != null && value.matches("(?i)1|true|yes|on");
    }

    private static List<Path> list(Path folder) {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.sorted().toList();
        } catch (IOException e) {
            return List.of();
        }
    }

    private static String text(Path file) {
        try {
            return Files.readString(file).strip();
        } catch (IOException e) {
            return "";
        }
    }
}
