package dev.efatx.config;

import dev.efatx.core.Address;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One receiver of an endpoint, with the endpoint's settings filled in where it has none of its own.
 *
 * @param packetSize null for the best for provider and peer
 */
public record DestinationSpec(
        Address remote, Transport transport, @Nullable Integer packetSize, boolean checksum) {
    /** The name of the destination that {@code remote} stands for. */
    public static final String DEFAULT = "default";

    /** A destination as the user wrote it. What is null is the endpoint's. */
    public record Given(
            @Setting(reader = "remote") Address remote,
            Transport.@Nullable Choice provider,
            @Setting(reader = "device") @Nullable String device,

            @Setting(size = true, min = "128", max = "4MiB") @Nullable
            Integer packetSize,

            @Setting(min = "20ms") @Nullable Duration peerTimeout,
            @Nullable Boolean checksum) {
        static Address remote(String text) {
            return Address.parseRemote(text);
        }

        static String device(String text) {
            return Transport.device(text);
        }

        DestinationSpec within(EndpointSpec endpoint) {
            return new DestinationSpec(
                    remote,
                    new Transport(
                            Objects.requireNonNullElse(provider, endpoint.provider())
                                    .named(),
                            device != null ? device : endpoint.device(),
                            peerTimeout != null ? peerTimeout : endpoint.peerTimeout()),
                    packetSize != null ? packetSize : endpoint.packetSize(),
                    Objects.requireNonNullElse(checksum, endpoint.checksum()));
        }
    }

    public DestinationSpec on(@Nullable String device) {
        return new DestinationSpec(
                remote, new Transport(transport.provider(), device, transport.peerTimeout()), packetSize, checksum);
    }
}
