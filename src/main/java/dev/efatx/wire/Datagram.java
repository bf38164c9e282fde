package dev.efatx.wire;

import dev.efatx.fabric.Channel;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * A CDI control datagram, in either layout.
 *
 * @param senderIp dotted text, which a peer only logs
 * @param number the sender's count of its datagrams, 16 bits wide
 * @param extension what one efatx end tells another; null from an SDK peer
 */
public record Datagram(
        Version version,
        String senderIp,
        DataAddress address,
        int controlPort,
        int number,
        Body body,
        @Nullable Extension extension) {

    /** A command or the acknowledgement of one. */
    public sealed interface Body {}

    /** A transmitter wants its commands acknowledged; a receiver does not. */
    public record Request(Command command, boolean wantsAck) implements Body {}

    /** Acknowledges the command that had this number. */
    public record Ack(Command command, int number) implements Body {}

    private static final int COMMAND = 3;
    private static final int SENDER_IP = 7;
    private static final int ADDRESS = 71;
    private static final int STREAM_NAME = 103;
    private static final int NAME_END = 241;

    /** The SDK reads the stream name up to its NUL. Ours is empty, and the extension takes the rest. */
    private static final int EXTENSION = STREAM_NAME + 1;

    // From the sender's control port on, v1 is v2 moved by a stream id.
    private static final int NUMBER = 2;
    private static final int CHECKSUM = 4;
    private static final int BODY = 6;

    /** Reads a datagram; null if it is not a valid one. */
    public static @Nullable Datagram decode(byte[] bytes) {
        if (bytes.length <= NAME_END) {
            return null;
        }
        ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        Version version = new Version(bytes[0] & 0xff, bytes[1] & 0xff, bytes[2] & 0xff);
        Command command = Command.of(in.getInt(COMMAND));
        int tail = tail(version);
        if (command == null
                || version.equals(new Version(2, 0, 0))
                || bytes.length != length(version, command == Command.ACK)
                || in.getChar(tail + CHECKSUM) != checksum(bytes, tail + CHECKSUM)) {
            return null;
        }
        Body body;
        if (command == Command.ACK) {
            Command acked = Command.of(in.getInt(tail + BODY));
            if (acked == null) {
                return null;
            }
            body = new Ack(acked, in.getChar(tail + BODY + Integer.BYTES));
        } else {
            body = new Request(command, bytes[tail + BODY] != 0);
        }
        byte[] address = new byte[Channel.ADDRESS_BYTES];
        in.get(ADDRESS, address);
        return new Datagram(
                version,
                Texts.terminated(in, SENDER_IP, ADDRESS - SENDER_IP),
                DataAddress.of(address),
                in.getChar(tail),
                in.getChar(tail + NUMBER),
                body,
                Extension.decode(extensionField(in)));
    }

    public byte[] encode() {
        byte[] bytes = new byte[length(version, body instanceof Ack)];
        ByteBuffer out = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        int tail = tail(version);
        out.put((byte) version.version()).put((byte) version.major()).put((byte) version.probe());
        out.put(SENDER_IP, senderIp.getBytes(StandardCharsets.US_ASCII)).put(ADDRESS, address.bytes());
        if (extension != null) {
            extension.encode(extensionField(out));
        }
        if (version.isV1()) {
            out.putInt(NAME_END, -1);
        }
        out.putChar(tail, (char) controlPort).putChar(tail + NUMBER, (char) number);
        switch (body) {
            case Request request ->
                out.putInt(COMMAND, request.command().code()).put(tail + BODY, (byte) (request.wantsAck() ? 1 : 0));
            case Ack ack ->
                out.putInt(COMMAND, Command.ACK.code())
                        .putInt(tail + BODY, ack.command().code())
                        .putChar(tail + BODY + Integer.BYTES, (char) ack.number());
        }
        out.putChar(tail + CHECKSUM, checksum(bytes, tail + CHECKSUM));
        return bytes;
    }

    /** Whether this asks for the command. */
    public boolean is(Command command) {
        return body instanceof Request request && request.command() == command;
    }

    /** Whether this acknowledges a command of this kind. */
    public boolean acknowledges(Command command) {
        return body instanceof Ack ack && ack.command() == command;
    }

    private static ByteBuffer extensionField(ByteBuffer datagram) {
        return datagram.slice(EXTENSION, NAME_END - EXTENSION).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static int tail(Version version) {
        return version.isV1() ? NAME_END + Integer.BYTES : NAME_END;
    }

    private static int length(Version version, boolean ack) {
        return tail(version) + BODY + (ack ? Integer.BYTES + Short.BYTES : 1);
    }

    /** The Internet checksum of little-endian words, with its own field counted as zero. */
    private static char checksum(byte[] bytes, int field) {
        int sum = 0;
        for (int i = 0; i < bytes.length; i++) {
            if (i != field && i != field + 1) {
                sum += (bytes[i] & 0xff) << (i % 2 * 8);
            }
        }
        while (sum > 0xffff) {
            sum = (sum & 0xffff) + (sum >>> 16);
        }
        return (char) ~sum;
    }
}
