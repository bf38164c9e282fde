package dev.efatx.server;

import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.FabricException;
import dev.efatx.fabric.Provider;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.NetworkInterface;
import java.time.ZoneId;
import java.util.Collections;

/**
 * Does at the start what the JVM would do at its first need, and only once: a jar or a native library that it cannot
 * open then, for want of descriptors, it never tries again.
 */
final class Preload {
    private Preload() {}

    /** Blocks. */
    static void all(Fabric fabric) throws IOException {
        // A search for every file of a name opens every jar.
        var _ = Collections.list(Preload.class.getClassLoader().getResources("META-INF/MANIFEST.MF"));
        var _ = ManagementFactory.getOperatingSystemMXBean();
        var _ = ZoneId.systemDefault();
        var _ = NetworkInterface.getNetworkInterfaces();
        new java.net.DatagramSocket(null).close();
        try {
            fabric.describe(Provider.TCP, null);
        } catch (FabricException e) {
            // Its providers have been loaded all the same, and an endpoint that needs this one will say why it cannot.
        }
    }
}
