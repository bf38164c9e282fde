package dev.efatx.core;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A host and a port. Port 0, where it is allowed, means any free one. */
public record Address(String host, int port) {
    private static final Pattern FORM =
            Pattern.compile("(?:([A-Za-z0-9._-]{1,253})|\\[([0-9A-Fa-f:.]{2,45})]):(\\d{1,5})");

    /** Reads {@code HOST:PORT} or {@code [IPV6]:PORT}. */
    public static Address parse(String text) {
        Matcher matcher = FORM.matcher(text);
        if (!matcher.matches() || Integer.parseInt(matcher.group(3)) > 0xffff) {
            throw new IllegalArgumentException("HOST:PORT with a port up to 65535, such as 127.0.0.1:2000");
        }
        return new Address(
                matcher.group(1) != null ? matcher.group(1) : matcher.group(2), Integer.parseInt(matcher.group(3)));
    }

    /** Reads a control address to listen on. */
    public static Address parseControl(String text) {
        Address address = parse(text);
        if (address.host.contains(":")) {
            throw new IllegalArgumentException("a name or an IPv4 address, since CDI has no IPv6");
        }
        return address;
    }

    /** Reads a control address to send to. */
    public static Address parseRemote(String text) {
        Address address = parseControl(text);
        if (address.port == 0) {
            throw new IllegalArgumentException("HOST:PORT with a port from 1 to 65535");
        }
        return address;
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
