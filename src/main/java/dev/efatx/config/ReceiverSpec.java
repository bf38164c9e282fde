package dev.efatx.config;

import dev.efatx.core.Address;
import dev.efatx.core.Values;
import io.vertx.core.json.JsonObject;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What a user asked a receiver to be: the body of its PUT.
 *
 * @param file appended to; null to discard
 * @param stream the one stream to write; null for all
 * @param dataPorts null for any free port
 * @param advertise the address that transmitters reach the data ports at, if it is not this host's own
 */
public record ReceiverSpec(
        Address listen,
        Transport transport,
        @Nullable Path file,
        @Nullable Integer stream,
        int bufferSize,
        int maxPayloadSize,
        @Nullable Ports dataPorts,
        @Nullable InetAddress advertise) {

    /** A range of TCP ports, one for each transmitter. */
    public record Ports(int first, int last) {
        static Ports parse(String text) {
            String expected = "a port or a range of ports, such as 2001-2016";
            int dash = Values.matching(text, "[1-9]\\d{0,4}(-[1-9]\\d{0,4})?", expected)
                    .indexOf('-');
            Ports ports = new Ports(
                    Integer.parseInt(dash < 0 ? text : text.substring(0, dash)),
                    Integer.parseInt(text.substring(dash + 1)));
            if (ports.first > ports.last || ports.last > 0xffff) {
                throw new IllegalArgumentException(expected);
            }
            return ports;
        }

        @Override
        public String toString() {
            return first + "-" + last;
        }
    }

    public static ReceiverSpec read(Fields fields) {
        fields.only(
                "listen",
                "provider",
                "file",
                "stream",
                "device",
                "peerTimeout",
                "bufferSize",
                "maxPayloadSize",
                "dataPorts",
                "advertise");
        int bufferSize = (int) fields.size("bufferSize", 1024, EndpointSpec.LARGEST_QUEUE, 256 << 20);
        int maxPayloadSize =
                (int) fields.size("maxPayloadSize", 1, EndpointSpec.LARGEST_QUEUE, Math.min(64 << 20, bufferSize));
        if (maxPayloadSize > bufferSize) {
            throw fields.invalid("maxPayloadSize", "must fit bufferSize, which is " + Values.formatSize(bufferSize));
        }
        return new ReceiverSpec(
                fields.required("listen", Address::parseControl),
                Transport.read(fields),
                fields.optional("file", Values::path),
                fields.optional("stream", StreamSpec::id),
                bufferSize,
                maxPayloadSize,
                fields.optional("dataPorts", Ports::parse),
                fields.optional("advertise", ReceiverSpec::ipv4));
    }

    /** The spec with its defaults filled in, fit to be read again. */
    public JsonObject toJson() {
        return Values.present(new JsonObject()
                .put("listen", listen.toString())
                .put("provider", transport.providerName())
                .put("file", Values.text(file))
                .put("stream", stream)
                .put("device", transport.device())
                .put("peerTimeout", Values.text(transport.peerTimeout()))
                .put("bufferSize", bufferSize)
                .put("maxPayloadSize", maxPayloadSize)
                .put("dataPorts", Values.text(dataPorts))
                .put("advertise", advertise == null ? null : advertise.getHostAddress()));
    }

    private static InetAddress ipv4(String text) {
        String expected = "an IPv4 address, such as 10.0.0.5";
        try {
            return Inet4Address.ofLiteral(Values.matching(text, "\\d+(\\.\\d+){3}", expected));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(expected, e);
        }
    }
}
