package dev.efatx.http;

import dev.efatx.config.HttpConfig;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Decides who may use a route that is not open: whoever has the token. Without a token it is anyone but a web page,
 * which would otherwise reach the service through the browser of somebody on this host or network.
 */
public final class Guard {
    private static final String BEARER = "Bearer ";

    private final HttpConfig http;
    private final byte @Nullable [] tokenDigest;

    /** The last Host header that passed. Most requests have the same, and judging one is dear. */
    private @Nullable String ownHost;

    public Guard(HttpConfig http, @Nullable String token) {
        this.http = http;
        tokenDigest = token == null ? null : digest(token);
    }

    /** Refuses a request by throwing. No refusal repeats what was given as a token. */
    public void check(Route route, HttpServerRequest request) {
        if (route.open()) {
            return;
        }
        if (tokenDigest != null) {
            checkToken(tokenDigest, request.getHeader(HttpHeaders.AUTHORIZATION));
        } else {
            checkSite(request.getHeader(HttpHeaders.HOST), request.getHeader(HttpHeaders.ORIGIN));
        }
    }

    private static void checkToken(byte[] expected, @Nullable String header) {
        if (header == null || !header.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
            throw Problem.UNAUTHORIZED.because("this service needs its token: send `Authorization: Bearer TOKEN`");
        }
        // Digests have one length, so the time taken says nothing of the token, not even how long it is.
        if (!MessageDigest.isEqual(
                expected, digest(header.substring(BEARER.length()).strip()))) {
            throw Problem.UNAUTHORIZED.because("the token is wrong: send the one in the service's http.tokenFile");
        }
    }

    private void checkSite(@Nullable String host, @Nullable String origin) {
        if (host != null
                && !host.equals(ownHost)
                && !isOwn(host.replaceFirst(":\\d*$", "").toLowerCase(Locale.ROOT))) {
            throw Problem.FORBIDDEN.because(
                    "the Host header " + Values.quote(host)
                            + " is not this service's: use its address, add the name to http.allowedHosts, or set http.tokenFile");
        }
        ownHost = host;
        // The scheme is left out, since a proxy in front may be the one that speaks TLS.
        if (origin != null && !origin.replaceFirst("^https?://", "").equalsIgnoreCase(host)) {
            throw Problem.FORBIDDEN.because("the Origin header " + Values.quote(origin)
                    + " is another site's, and a web page may not drive this service");
        }
    }

    /** A page's own name can be made to resolve to this host, but an address cannot be made to mean another. */
    private boolean isOwn(String host) {
        return HttpConfig.isLoopback(host)
                || host.equalsIgnoreCase(http.listen().host())
                || http.allowedHosts().contains(host)
                || (http.allowAnonymous() && HttpConfig.literal(host) != null);
    }

    private static byte[] digest(String token) {
        try {
            return MessageDigest.getInstance("SHA-256").digest(token.getBytes(StandardCharsets.UTF_8));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java runtime has SHA-256", e);
        }
    }
}
