package dev.efatx.rx.session;

import dev.efatx.config.EndpointSpec;
import dev.efatx.config.ReceiverSpec;
import dev.efatx.core.Problem;
import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.FabricException;
import dev.efatx.fabric.Offer;
import dev.efatx.fabric.Provider;
import dev.efatx.loop.Agreement;
import dev.efatx.loop.Host;
import dev.efatx.wire.DataAddress;
import dev.efatx.wire.Datagram;
import dev.efatx.wire.Message;
import dev.efatx.wire.Version;
import io.vertx.core.Future;
import java.util.Map;

/** What a receiver can offer its transmitters, and the opening of the data endpoint that each of them gets. */
public record Offers(ReceiverSpec spec, Map<Provider, Offer> byProvider) {
    /** An SDK on EFA sizes its packets by its own device and libfabric, and never says how. */
    private static final int CDI_EFA_BUFFER = 9216;

    /** A data endpoint, and the address at which its transmitter reaches it. */
    record Opened(Inbox inbox, DataAddress address) {
        /** On a worker. It may never complete. */
        Future<?> close(Host host) {
            inbox.channel().handOff();
            return host.offload(() -> {
                inbox.close();
                return true;
            });
        }
    }

    /** Asks the host. Blocks, and refuses if no provider can be used. */
    public static Offers find(ReceiverSpec spec, Fabric fabric) {
        return new Offers(spec, spec.transport().offers(fabric, Offers::transmitterBytes));
    }

    /** What a transmitter pins on an offer, in packets of the usual size. */
    public static long transmitterBytes(Offer offer) {
        return Inbox.pinnedBytes(
                offer,
                offer.provider().isEfa() ? Math.max(CDI_EFA_BUFFER, offer.maxPacketSize()) : offer.bestPacketSize());
    }

    /** The same on the best provider. */
    public long transmitterBytes() {
        return transmitterBytes(byProvider.values().iterator().next());
    }

    Message.Welcome welcome() {
        return new Message.Welcome(byProvider.keySet(), spec.maxPayloadSize());
    }

    /** The agreement for a ProtocolVersion command, or a refusal. */
    Agreement agree(Datagram command, int token) {
        if (command.extension() != null && command.extension().message() instanceof Message.Choice choice) {
            Offer offer = offer(choice.provider());
            return new Agreement(
                    true,
                    offer,
                    Math.clamp(choice.packetSize(), EndpointSpec.SMALLEST_PACKET, offer.maxPacketSize()),
                    choice.checksum(),
                    token,
                    spec.maxPayloadSize(),
                    0);
        }
        Version version = command.version();
        boolean efa = !command.address().isSocket()
                && !(command.address().equals(DataAddress.NONE) && !byProvider.containsKey(Provider.EFA));
        if (version.isV1() || (efa && !version.suitsEfa())) {
            throw Problem.PROVIDER_UNAVAILABLE.because(version.tooOld(!version.isV1()));
        }
        Offer offer = offer(efa ? Provider.EFA : Provider.SOCKETS);
        return new Agreement(
                false,
                offer,
                efa ? Math.max(CDI_EFA_BUFFER, offer.maxPacketSize()) : offer.cdiPacketSize(),
                false,
                token,
                spec.maxPayloadSize(),
                0);
    }

    /** Opens a data endpoint, for a loop to take over. Blocks. */
    Opened open(Host host, Agreement agreement, String localIp) {
        Inbox inbox = onAFreePort(host, agreement, localIp);
        try {
            DataAddress address = DataAddress.of(inbox.channel().address());
            inbox.channel().handOff();
            return new Opened(
                    inbox, spec.advertise() != null && address.isSocket() ? address.at(spec.advertise()) : address);
        } catch (FabricException e) {
            inbox.close();
            throw e;
        }
    }

    private Inbox onAFreePort(Host host, Agreement agreement, String localIp) {
        ReceiverSpec.Ports ports =
                spec.dataPorts() == null || agreement.offer().provider().isEfa()
                        ? new ReceiverSpec.Ports(0, 0)
                        : spec.dataPorts();
        for (int port = ports.first(); ; port++) {
            try {
                Channel channel = host.fabric()
                        .open(new Fabric.Request(
                                agreement.offer().provider(),
                                spec.transport().device(),
                                localIp,
                                port,
                                Inbox.slots(agreement.offer(), agreement.packetSize()),
                                Inbox.posted(agreement.offer(), agreement.packetSize()),
                                !host.busyPoll()));
                return new Inbox(channel, agreement.packetSize());
            } catch (FabricException e) {
                if (port == ports.last()) {
                    throw port == 0
                            ? e
                            : Problem.ADDRESS_IN_USE.because(
                                    "none of dataPorts " + ports + " is free: " + e.getMessage());
                }
            }
        }
    }

    private Offer offer(Provider provider) {
        Offer offer = byProvider.get(provider);
        if (offer == null) {
            throw Problem.PROVIDER_UNAVAILABLE.because(
                    "the transmitter needs provider " + provider + ", and the receiver has " + byProvider.keySet());
        }
        return offer;
    }
}
