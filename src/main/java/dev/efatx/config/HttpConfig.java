package dev.efatx.config;

import dev.efatx.core.Address;
import dev.efatx.core.Values;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The HTTP server's settings.
 *
 * @param tokenFile holds the bearer token; null for none
 * @param allowAnonymous whether it may listen beyond loopback without a token
 * @param allowedHosts further names that it answers to without a token, in lower case
 * @param tls null for plain HTTP
 */
public record HttpConfig(
        @Setting(or = "127.0.0.1:8080") Address listen,
        @Nullable Path tokenFile,
        @Setting(or = "false") boolean allowAnonymous,
        @Setting(reader = "hostName") List<String> allowedHosts,
        @Nullable Tls tls) {

    /** A certificate chain and its private key, both PEM. */
    public record Tls(Path certFile, Path keyFile) {}

    public HttpConfig {
        if (tokenFile == null && !allowAnonymous && !isLoopback(listen.host())) {
            throw Binder.invalid(
                    "listen",
                    "is " + listen + ", which other hosts may reach: set http.tokenFile, or set"
                            + " http.allowAnonymous to true if whoever reaches it may drive the service");
        }
    }

    /** Whether the host is {@code localhost} or a loopback address. No name is looked up, since its answer can change. */
    public static boolean isLoopback(String host) {
        InetAddress address = literal(host);
        return address == null ? host.equalsIgnoreCase("localhost") : address.isLoopbackAddress();
    }

    /** The address that the host spells; null if it is a name. */
    public static @Nullable InetAddress literal(String host) {
        try {
            return InetAddress.ofLiteral(host);
        } catch (IllegalArgumentException e) {
            return null;
        }
    }

    static String hostName(String text) {
        return Values.matching(text, "[A-Za-z0-9._-]{1,253}", "a host's name without a port, such as efatx.internal")
                .toLowerCase(Locale.ROOT);
    }
}
