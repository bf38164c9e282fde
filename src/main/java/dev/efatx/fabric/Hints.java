package dev.efatx.fabric;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/**
 * What to ask one version of libfabric for, and how to read its answer. The hints never name a message prefix, an
 * order or a message size: each would change what EFA puts on the wire.
 */
record Hints(
        Provider provider,
        int version,
        String providerName,
        @Nullable String fabricName,
        long mode) {
    static final long SEND_FLAGS = Glue.constant("FI_TRANSMIT_COMPLETE") | Glue.constant("FI_COMPLETION");

    /** The size of the SDK's receive buffers on its sockets adapter. */
    private static final int CDI_SOCKETS_PACKET = 8961;

    /** Room for the efa fabric's own headers; a longer message would silently take a multi-packet protocol. */
    private static final int EFA_HEADERS = 128;

    /** The SDK sends at most the MTU less twice the message prefix, for which it allows 176 bytes. */
    private static final int CDI_EFA_HEADERS = 2 * 176;

    private static final int EFA_USUAL_MTU = 8192;
    private static final int LARGEST_PACKET = 4 << 20;

    static int version(int major, int minor) {
        return major << 16 | minor;
    }

    static Hints of(Provider provider, int version) {
        long context = Glue.constant("FI_CONTEXT");
        long anyContext = context | Glue.constant("FI_CONTEXT2");
        return switch (provider) {
            case EFA -> new Hints(provider, version, "efa", "efa", context);
            case EFA_DIRECT -> new Hints(provider, version, "efa", "efa-direct", anyContext);
            // On 1.17 the name "tcp" gives tcp;ofi_rxm, which has another wire format and hangs when a peer dies.
            case TCP -> new Hints(provider, version, version < version(1, 18) ? "net" : "tcp", null, anyContext);
            case SOCKETS -> new Hints(provider, version, "sockets", null, anyContext);
            case VERBS -> new Hints(provider, version, "verbs;ofi_rxm", null, anyContext);
        };
    }

    /**
     * How to get a wait descriptor. sockets has none under manual progress. The efa fabric offers one from 2.5 that never
     * fires, since {@code fi_trywait} does not arm the device.
     */
    int waitKind(boolean wanted) {
        return (int) Glue.constant(
                !wanted || provider == Provider.SOCKETS || provider == Provider.EFA
                        ? "EFX_WAIT_NONE"
                        : providerName.equals("net") ? "EFX_WAIT_SET" : "EFX_WAIT_QUEUE");
    }

    /** Whether closing an endpoint polls on a whole core until every send has finished. */
    boolean closeSpins() {
        return provider == Provider.EFA && version < version(2, 5);
    }

    /** Fills a {@code struct efx_request} for a channel. EFA's queues cost memory, so they get no more than they need. */
    MemorySegment request(Arena arena, Fabric.Request channel) {
        MemorySegment request = request(arena, channel.device(), channel.localAddress(), channel.port());
        // efa 1.x makes room for 16,384 peers, up to 38 MiB, whatever smaller count is given. With the largest count,
        // it grows its table on demand.
        put(request, "av_count", provider.isEfa() && version < version(2, 0) ? -1 : 1);
        if (provider.isEfa()) {
            put(request, "tx_size", Offer.SPARE_ENTRIES + (channel.receives() == 0 ? channel.slots() : 0));
            put(request, "rx_size", Offer.SPARE_ENTRIES + channel.receives());
        }
        return request;
    }

    /** Fills a {@code struct efx_request}. A named device has an address of its own. */
    MemorySegment request(Arena arena, @Nullable String device, @Nullable String localAddress, int port) {
        MemorySegment request = arena.allocate(Glue.constant("request"), Long.BYTES);
        putText(arena, request, "provider", providerName);
        putText(arena, request, "fabric", fabricName);
        putText(arena, request, "device", device);
        if (!provider.isEfa()) {
            putText(arena, request, "node", device == null ? localAddress : null);
            putText(arena, request, "service", port == 0 ? null : Integer.toString(port));
        }
        put(request, "caps", Glue.constant("FI_MSG"));
        put(request, "mode", mode);
        put(
                request,
                "mr_mode",
                Glue.constant("FI_MR_LOCAL")
                        | Glue.constant("FI_MR_ALLOCATED")
                        | Glue.constant("FI_MR_VIRT_ADDR")
                        | Glue.constant("FI_MR_PROV_KEY"));
        put(request, "op_flags", SEND_FLAGS);
        put(request, "addr_format", Glue.constant(provider.isEfa() ? "FI_FORMAT_UNSPEC" : "FI_SOCKADDR_IN"));
        return request;
    }

    /** Reads a {@code struct efx_offer}. */
    Offer offer(MemorySegment offer) {
        return offer(
                offer.getString(Glue.constant("offer.domain")),
                get(offer, "tx_size"),
                get(offer, "rx_size"),
                get(offer, "ep_cnt"),
                get(offer, "max_msg_size"),
                get(offer, "mtu"),
                (get(offer, "mr_mode") & Glue.constant("FI_MR_LOCAL")) != 0);
    }

    Offer offer(
            String domain,
            int sendQueue,
            int receiveQueue,
            int queuePairs,
            int maxMessage,
            int reportedMtu,
            boolean needsLocal) {
        int mtu = reportedMtu == 0 ? EFA_USUAL_MTU : reportedMtu;
        int largest = Math.min(
                maxMessage,
                switch (provider) {
                    case EFA -> mtu - EFA_HEADERS;
                    case EFA_DIRECT -> mtu;
                    case TCP, SOCKETS, VERBS -> LARGEST_PACKET;
                });
        return new Offer(
                provider,
                provider.isEfa() ? domain.replaceFirst("-rdm$", "") : domain,
                Math.max(1, sendQueue - 1),
                Math.max(1, receiveQueue - 1),
                queuePairs,
                Math.min(largest, 256 * 1024),
                largest,
                provider.isEfa() ? mtu - CDI_EFA_HEADERS : CDI_SOCKETS_PACKET,
                needsLocal || provider.isEfa() || provider == Provider.VERBS,
                provider != Provider.EFA || version > version(2, 6));
    }

    private static int get(MemorySegment offer, String field) {
        long value = offer.get(ValueLayout.JAVA_LONG, Glue.constant("offer." + field));
        return value < 0 || value > Integer.MAX_VALUE ? Integer.MAX_VALUE : (int) value;
    }

    private static void put(MemorySegment request, String field, long value) {
        request.set(ValueLayout.JAVA_LONG, Glue.constant("request." + field), value);
    }

    private static void putText(Arena arena, MemorySegment request, String field, @Nullable String text) {
        put(request, field, text == null ? 0 : arena.allocateFrom(text).address());
    }
}
