package dev.efatx.config;

import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.FabricException;
import dev.efatx.fabric.NativeMemory;
import dev.efatx.fabric.Offer;
import dev.efatx.fabric.Provider;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The settings that endpoints and receivers share.
 *
 * @param provider null for {@code auto}
 * @param peerTimeout null for the default, which depends on the peer
 */
public record Transport(
        @Nullable Provider provider,
        @Nullable String device,
        @Nullable Duration peerTimeout) {

    private static final List<Provider> AUTOMATIC = List.of(Provider.EFA, Provider.TCP, Provider.SOCKETS);

    /** The device that stands for the adapter with the fewest destinations. */
    public static final String ANY_DEVICE = "any";

    /** A provider, or {@code auto}. */
    public record Choice(@Nullable Provider named) {
        static Choice parse(String text) {
            return Values.choice(
                    text,
                    java.util.stream.Stream.concat(
                                    java.util.stream.Stream.of(new Choice(null)),
                                    Arrays.stream(Provider.values()).map(Choice::new))
                            .toList());
        }

        @Override
        public String toString() {
            return Objects.toString(named, "auto");
        }
    }

    static String device(String text) {
        return Values.matching(text, "[\\w.:-]{1,64}", "a device's name, such as rdmap0s6");
    }

    /** The silence after which a peer counts as lost. An SDK transmitter pings only every five seconds. */
    public long peerTimeoutNanos(boolean efatxPeer) {
        return (peerTimeout != null ? peerTimeout : Duration.ofSeconds(efatxPeer ? 2 : 20)).toNanos();
    }

    /**
     * What this host offers of the providers that may be used, best first. Blocks, and refuses if there is none.
     *
     * @param pinned how much memory one connection pins on an offer
     */
    public Map<Provider, Offer> offers(Fabric fabric, ToLongFunction<Offer> pinned) {
        Map<Provider, Offer> offers = new EnumMap<>(Provider.class);
        List<String> reasons = new ArrayList<>();
        for (Provider candidate : provider == null ? AUTOMATIC : List.of(provider)) {
            try {
                offers.put(candidate, fabric.describe(candidate, device));
            } catch (FabricException e) {
                reasons.add(Problem.detail(e));
            }
        }
        if (offers.isEmpty()) {
            throw Problem.PROVIDER_UNAVAILABLE.because(reasons.getFirst());
        }
        Offer best = offers.values().iterator().next();
        if (best.provider().isEfa() && !NativeMemory.mayPin(pinned.applyAsLong(best))) {
            throw Problem.PROVIDER_UNAVAILABLE.because(
                    "EFA must pin " + Values.roundSize(pinned.applyAsLong(best)) + ", and this process may pin "
                            + Values.formatSize(NativeMemory.memlockLimit()) + ": " + NativeMemory.MEMLOCK_HINT);
        }
        return offers;
    }
}
