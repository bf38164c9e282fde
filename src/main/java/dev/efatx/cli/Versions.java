package dev.efatx.cli;

import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.FabricException;
import dev.efatx.fabric.Libfabric;
import dev.efatx.fabric.Provider;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/** What {@code --version} prints. */
final class Versions {
    private Versions() {}

    static void print() {
        System.out.println("efatx "
                + Objects.requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "(not packaged)"));
        try {
            System.out.println("libfabric " + Values.printable(libfabric()));
            System.out.println("providers: " + names(providers(Libfabric.instance())));
        } catch (FabricException e) {
            System.out.println(Values.printable(Problem.detail(e)));
        }
    }

    /** Loads libfabric, and gives its version and where it is from. */
    static String libfabric() {
        return Libfabric.instance().version() + " (" + Libfabric.library() + ")";
    }

    /** Those that work on this host. */
    static List<Provider> providers(Fabric fabric) {
        return Arrays.stream(Provider.values())
                .filter(provider -> isOffered(fabric, provider))
                .toList();
    }

    static String names(List<Provider> providers) {
        return providers.isEmpty()
                ? "none"
                : providers.stream().map(Provider::toString).collect(Collectors.joining(", "));
    }

    private static boolean isOffered(Fabric fabric, Provider provider) {
        try {
            fabric.describe(provider, null);
            return true;
        } catch (FabricException e) {
            return false;
        }
    }
}
