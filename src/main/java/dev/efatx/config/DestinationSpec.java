package dev.efatx.config;

import dev.efatx.core.Address;
import org.jspecify.annotations.Nullable;

/**
 * One receiver of an endpoint, with the endpoint's settings filled in where it has none of its own.
 *
 * @param packetSize null for the best for provider and peer
 */
public record DestinationSpec(
        Address remote, Transport transport, @Nullable Integer packetSize, boolean checksum) {}
