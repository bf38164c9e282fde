package dev.efatx.core;

import dev.efatx.api.EfatxException;
import java.util.Arrays;
import java.util.Locale;
import java.util.Objects;

/** Every reason to refuse a request, with its HTTP status. The codes are public and never change. */
public enum Problem {
    MALFORMED(400),
    INVALID(400),
    INVALID_NAME(400),
    UNKNOWN_FIELD(400),
    EMPTY_PAYLOAD(400),
    WRONG_SIZE(400),
    WRONG_FORMAT(400),
    OUT_OF_BOUNDS(400),
    PROVIDER_UNAVAILABLE(400),
    UNAUTHORIZED(401),
    FORBIDDEN(403),
    WRONG_TAG(403),
    OUTSIDE_FILE_ROOTS(403),
    NOT_FOUND(404),
    METHOD_NOT_ALLOWED(405),
    IDLE(408),
    STOPPED(409),
    STREAM_BUSY(409),
    REPLACED(409),
    NEEDS_REPLACE(409),
    ADDRESS_IN_USE(409),
    GONE(410),
    EXISTS(412),
    TOO_LARGE(413),
    QUEUE_FULL(429),
    LIMIT(429),
    INTERNAL(500),
    PAYLOAD_FAILED(502),
    DRAINING(503),
    UNAVAILABLE(503),
    TIMEOUT(504);

    private final int status;

    Problem(int status) {
        this.status = status;
    }

    /** The problem behind a failure; {@link #INTERNAL} for one that nobody foresaw. */
    public static Problem of(Throwable failure) {
        return Arrays.stream(values())
                .filter(problem ->
                        failure instanceof EfatxException known && known.code().equals(problem.code()))
                .findFirst()
                .orElse(INTERNAL);
    }

    /** What to tell a person about a failure. */
    public static String detail(Throwable failure) {
        return Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    }

    /** Explains a failed bind. */
    public static EfatxException cannotListen(String protocol, Address address, Throwable failure) {
        String reason = detail(failure).replaceFirst("^bind\\(\\.\\.\\) failed[^:]*: ", "");
        String what = "cannot listen on " + address + " (" + protocol + "): ";
        return reason.contains("in use")
                ? ADDRESS_IN_USE.because(what + "the port is already in use; stop what holds it, or choose another")
                : INVALID.because(what + reason);
    }

    /** For a patch that changes what cannot change in place. */
    public static EfatxException needsReplace(String field, String why) {
        return NEEDS_REPLACE.because(
                field + " cannot change in place" + why + ": PUT replaces it all, and fails what is pending");
    }

    public int status() {
        return status;
    }

    public String code() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public EfatxException because(String detail) {
        return new EfatxException(code(), detail);
    }
}
