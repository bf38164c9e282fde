package dev.efatx.core;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;

/** A range of IPv4 addresses. */
public record Cidr(int network, int prefix) {
    /** The list that allows every address. */
    public static final List<Cidr> ANYWHERE = List.of(new Cidr(0, 0));

    /** Reads {@code 10.0.0.0/16}, or one address. */
    public static Cidr parse(String text) {
        String expected = "an IPv4 range, such as 10.0.0.0/16";
        if (!text.matches("\\d{1,3}(\\.\\d{1,3}){3}(/([12]?\\d|3[012]))?")) {
            throw new IllegalArgumentException(expected);
        }
        int slash = text.indexOf('/');
        try {
            return new Cidr(
                    bits(Inet4Address.ofLiteral(slash < 0 ? text : text.substring(0, slash))),
                    slash < 0 ? Integer.SIZE : Integer.parseInt(text.substring(slash + 1)));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(expected, e);
        }
    }

    public static void checkRemote(List<Cidr> allowedRemotes, InetAddress remote) {
        if (!allow(allowedRemotes, remote)) {
            throw Problem.FORBIDDEN.because(
                    "endpoints may not send to " + remote.getHostAddress() + ": it is not in allowedRemotes");
        }
    }

    public static boolean allow(List<Cidr> ranges, InetAddress address) {
        return address instanceof Inet4Address && ranges.stream().anyMatch(range -> range.holds(bits(address)));
    }

    @Override
    public String toString() {
        return (network >>> 24) + "." + (network >> 16 & 0xff) + "." + (network >> 8 & 0xff) + "." + (network & 0xff)
                + "/" + prefix;
    }

    private boolean holds(int address) {
        return prefix == 0 || (address ^ network) >>> (Integer.SIZE - prefix) == 0;
    }

    private static int bits(InetAddress address) {
        return ByteBuffer.wrap(address.getAddress()).getInt();
    }
}
