package dev.efatx.fabric;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where channels come from: libfabric, or in tests a stricter or simulated one. Its methods may block. */
public interface Fabric {
    /**
     * What the provider offers on this host.
     *
     * @throws FabricException if it, or the device, is not here
     */
    Offer describe(Provider provider, @Nullable String device);

    /** The adapters that the provider can use on this host, in its own order. */
    default List<String> devices(Provider provider) {
        return List.of(describe(provider, null).link());
    }

    /** Opens a channel with a domain of its own, so that a close that hangs holds up no other. */
    Channel open(Request request);

    /**
     * What to open.
     *
     * @param localAddress the IPv4 address to bind, on providers that have one
     * @param port the port to bind there; 0 for any
     * @param slots how many operations may be in flight; each is known by a slot number below this
     * @param receives how many of them are receives; 0 for a channel that sends
     * @param wantsWaitDescriptor false if the caller will never sleep
     */
    record Request(
            Provider provider,
            @Nullable String device,
            String localAddress,
            int port,
            int slots,
            int receives,
            boolean wantsWaitDescriptor) {}
}
