package dev.efatx.config;

import dev.efatx.core.Address;
import dev.efatx.core.Values;
import io.vertx.core.json.JsonObject;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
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
        @Setting(reader = "listen") Address listen,
        @Setting(or = "auto") Transport.Choice provider,
        @Nullable Path file,
        @Setting(or = "cdi") PayloadFormat format,
        @Setting(max = "65535") @Nullable Integer stream,
        @Setting(reader = "device") @Nullable String device,
        @Setting(min = "20ms") @Nullable Duration peerTimeout,

        @Setting(size = true, min = "1KiB", max = "1GiB", or = "256MiB")
        int bufferSize,

        @Setting(size = true, min = "1", max = "1GiB", or = "0")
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

    public ReceiverSpec {
        maxPayloadSize = maxPayloadSize > 0 ? maxPayloadSize : Math.min(64 << 20, bufferSize);
        if (maxPayloadSize > bufferSize) {
            throw Binder.invalid("maxPayloadSize", "must fit bufferSize, which is " + Values.formatSize(bufferSize));
        }
    }

    public static ReceiverSpec read(JsonObject document) {
        return Binder.read(document, ReceiverSpec.class);
    }

    /** The spec with its defaults filled in, fit to be read again. */
    public JsonObject toJson() {
        return Binder.write(this);
    }

    public ReceiverSpec patched(JsonObject patch) {
        return read(MergePatch.apply(toJson(), patch));
    }

    public Transport transport() {
        return new Transport(provider.named(), Transport.ANY_DEVICE.equals(device) ? null : device, peerTimeout);
    }

    static Address listen(String text) {
        return Address.parseControl(text);
    }

    static String device(String text) {
        return Transport.device(text);
    }

    static InetAddress ipv4(String text) {
        String expected = "an IPv4 address, such as 10.0.0.5";
        try {
            return Inet4Address.ofLiteral(Values.matching(text, "\\d+(\\.\\d+){3}", expected));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(expected, e);
        }
    }
}
