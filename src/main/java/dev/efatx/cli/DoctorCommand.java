package dev.efatx.cli;

import dev.efatx.config.EndpointSpec;
import dev.efatx.config.Fields;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.fabric.FabricException;
import dev.efatx.fabric.Libfabric;
import dev.efatx.fabric.NativeMemory;
import dev.efatx.fabric.Offer;
import dev.efatx.fabric.Provider;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code efatx doctor}. */
@Command(
        name = "doctor",
        description = "Checks this host for EFA, and with --to the way to a receiver. Exits 1 if a check fails.")
final class DoctorCommand implements Callable<Integer> {
    @Option(
            names = "--to",
            paramLabel = "HOST:PORT",
            description = "Also connect to this receiver; no payload is sent.")
    private @Nullable String to;

    @Option(
            names = "--provider",
            paramLabel = "P",
            description = "The provider that must work: auto (the default), efa, efa-direct, tcp, sockets or verbs.")
    private @Nullable String provider;

    @Option(
            names = "--timeout",
            paramLabel = "T",
            defaultValue = "3s",
            description = "How long the control port has to answer, from 1s to 10s (default: 3s).")
    private String timeout;

    @Option(
            names = "--sysfs",
            paramLabel = "DIR",
            defaultValue = "/sys",
            description = "Where sysfs is (default: /sys).")
    private Path sysfs;

    private final List<Diagnosis> found = new ArrayList<>();

    @Override
    public Integer call() {
        Provider wanted = provider == null || provider.equalsIgnoreCase("auto")
                ? null
                : Fields.of(JsonObject.of("--provider", provider))
                        .required("--provider", text -> Values.choice(text, List.of(Provider.values())));
        EndpointSpec peer = to == null
                ? null
                : EndpointSpec.read(new JsonObject()
                        .put("remote", to)
                        .put("provider", provider)
                        .put("timeout", timeout)
                        .put("queueSize", "1MiB"));
        HostChecks host = new HostChecks(sysfs, Path.of("/dev"), wanted);
        host.variables(System.getenv()).forEach(this::say);
        boolean loaded = loadLibfabric();
        host.devices(node -> Files.isReadable(node) && Files.isWritable(node)).forEach(this::say);
        if (loaded) {
            List<Provider> offered = Versions.providers(Libfabric.instance());
            say(host.providers(offered));
            Provider pinning = wanted != null && wanted.isEfa() ? wanted : Provider.EFA;
            Offer efa = offered.contains(pinning) ? Libfabric.instance().describe(pinning, null) : null;
            if (efa != null) {
                say(HostChecks.connections(efa));
            }
            say(host.memlock(NativeMemory.mayPin(Long.MAX_VALUE) ? Long.MAX_VALUE : NativeMemory.memlockLimit(), efa));
        }
        host.counters().forEach(this::say);
        if (peer != null && loaded) {
            PeerCheck.run(peer, host.needsEfa()).forEach(this::say);
        }
        return found.stream().anyMatch(diagnosis -> diagnosis.grade() == Diagnosis.Grade.FAIL) ? 1 : 0;
    }

    private boolean loadLibfabric() {
        try {
            say(Diagnosis.ok("libfabric", Versions.libfabric()));
            return true;
        } catch (FabricException e) {
            say(Diagnosis.fail(
                    "libfabric",
                    "does not load, so providers, memlock and peer go unchecked: " + e.providerText(),
                    Objects.requireNonNullElse(e.hint(), Problem.detail(e))));
            return false;
        }
    }

    /** At once, so that what is known shows even if the next check hangs. */
    private void say(Diagnosis diagnosis) {
        found.add(diagnosis);
        System.out.println(diagnosis);
    }
}
