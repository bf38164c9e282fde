package dev.efatx.wire;

import dev.efatx.fabric.Channel;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.HexFormat;

/** A data endpoint's address as the handshake carries it: 32 bytes that only the provider has to understand. */
public record DataAddress(String hex) {
    public static final DataAddress NONE = of(new byte[Channel.ADDRESS_BYTES]);

    private static final int SOCKADDR_IN_HOST = 4;

    public static DataAddress of(byte[] bytes) {
        return new DataAddress(HexFormat.of().formatHex(Arrays.copyOf(bytes, Channel.ADDRESS_BYTES)));
    }

    public byte[] bytes() {
        return HexFormat.of().parseHex(hex);
    }

    /** Whether it is a {@code sockaddr_in}. That is all that tells an SDK peer's sockets adapter from its EFA one. */
    public boolean isSocket() {
        return hex.matches("0200.{12}0+");
    }

    /** The host of a socket address. */
    public InetAddress host() {
        try {
            return InetAddress.getByAddress(
                    Arrays.copyOfRange(bytes(), SOCKADDR_IN_HOST, SOCKADDR_IN_HOST + Integer.BYTES));
        } catch (UnknownHostException e) {
            throw new IllegalStateException("four bytes are always an address", e);
        }
    }

    /** The same socket address on another IPv4 host. */
    public DataAddress at(InetAddress host) {
        byte[] bytes = bytes();
        System.arraycopy(host.getAddress(), 0, bytes, SOCKADDR_IN_HOST, Integer.BYTES);
        return of(bytes);
    }
}
