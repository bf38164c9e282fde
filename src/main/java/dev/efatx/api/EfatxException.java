package dev.efatx.api;

import java.io.Serial;

/** A request that efatx refused, or work that it could not do. The message names the cause and the remedy. */
public final class EfatxException extends RuntimeException {
    @Serial
    private static final long serialVersionUID = 1;

    private final String code;

    /** Makes one without a stack trace: it reports a circumstance, not a bug. */
    public EfatxException(String code, String detail) {
        super(detail, null, false, false);
        this.code = code;
    }

    /** The stable code that the HTTP API gives for the same cause, such as {@code too-large}. */
    public String code() {
        return code;
    }
}
