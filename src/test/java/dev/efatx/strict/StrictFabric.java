package dev.efatx.strict;

import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.FabricException;
import dev.efatx.fabric.Libfabric;
import dev.efatx.fabric.Offer;
import dev.efatx.fabric.Provider;
import io.vertx.core.Context;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * The real tcp provider with short queues, refusals, no order and faults on demand. It checks the rules that the software EFA device cannot see: which thread calls, and what is done to a buffer in flight. A violation is recorded and thrown.
 */
public final class StrictFabric implements Fabric {
    public static final int QUEUE = 8;
    public static final int MTU = 8064;

    private final SplittableRandom random;
    private final Faults faults = new Faults();
    private final List<String> violations = new CopyOnWriteArrayList<>();
    private final Set<StrictChannel> open = ConcurrentHashMap.newKeySet();
    private final Set<String> issued = ConcurrentHashMap.newKeySet();
    private final Map<String, byte[]> live = new ConcurrentHashMap<>();

    public StrictFabric(long seed) {
        random = new SplittableRandom(seed);
    }

    public Faults faults() {
        return faults;
    }

    public List<String> violations() {
        return List.copyOf(violations);
    }

    public int openChannels() {
        return open.size();
    }

    /** Sends that have been posted and whose completions have not been read, on all channels. */
    public int sendsInFlight() {
        return open.stream().mapToInt(StrictChannel::sendsInFlight).sum();
    }

    @Override
    public Offer describe(Provider provider, @Nullable String device) {
        if (provider != Provider.TCP) {
            throw new FabricException(
                    "provider " + provider + " is not available",
                    "the strict fabric has only tcp",
                    null,
                    FabricException.NO_SLOT);
        }
        return restricted(Libfabric.instance().describe(provider, device));
    }

    @Override
    public Channel open(Request request) {
        requireWorker("open");
        Offer offer = describe(request.provider(), request.device());
        Channel real = Libfabric.instance()
                .open(new Request(
                        request.provider(),
                        request.device(),
                        request.localAddress(),
                        request.port(),
                        request.slots(),
                        request.receives(),
                        false));
        byte[] address = new byte[Channel.ADDRESS_BYTES];
        SplittableRandom own;
        synchronized (random) {
            random.nextBytes(address);
            own = random.split();
        }
        issued.add(key(address));
        live.put(key(address), real.address());
        StrictChannel channel = new StrictChannel(this, real, offer, request.slots(), address, own);
        open.add(channel);
        return channel;
    }

    /** The tcp address behind an opaque one. A peer may close at any time, so a stale one is only an error. */
    byte[] resolve(byte[] address) {
        require(issued.contains(key(address)), "the address is not one that the fabric gave out");
        byte[] real = live.get(key(address));
        if (real == null) {
            throw Faults.error("fi_av_insert", Faults.PEER_GONE, FabricException.NO_SLOT);
        }
        return real;
    }

    void closed(StrictChannel channel, byte[] address) {
        live.remove(key(address));
        open.remove(channel);
    }

    void requireWorker(String call) {
        require(!Context.isOnEventLoopThread(), call + " may block, and was called on an event loop");
    }

    void require(boolean holds, String violation) {
        if (!holds) {
            violations.add(violation);
            throw new IllegalStateException("strict fabric: " + violation);
        }
    }

    private static String key(byte[] address) {
        return HexFormat.of().formatHex(address);
    }

    private static Offer restricted(Offer real) {
        return new Offer(real.provider(), real.link(), QUEUE, QUEUE, 256, MTU, MTU, MTU, true, true);
    }
}
