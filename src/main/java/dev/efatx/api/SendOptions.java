package dev.efatx.api;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a caller may say of one payload. Immutable: start from {@link #DEFAULT}. */
public final class SendOptions {
    /** Flushed, on the endpoint's only stream, stamped by the endpoint, with user data 0. */
    public static final SendOptions DEFAULT = new SendOptions(null, true, null, 0, "cdi", "refuse");

    private final @Nullable Integer stream;
    private final boolean flush;
    private final @Nullable Long timestampNanos;
    private final long userData;
    private final String format;
    private final String whenBusy;

    private SendOptions(
            @Nullable Integer stream,
            boolean flush,
            @Nullable Long timestampNanos,
            long userData,
            String format,
            String whenBusy) {
        this.format = format;
        this.whenBusy = whenBusy;
        this.stream = stream;
        this.flush = flush;
        this.timestampNanos = timestampNanos;
        this.userData = userData;
    }

    /** Sends on one of the endpoint's {@code streams}. */
    public SendOptions withStream(int id) {
        return new SendOptions(id, flush, timestampNanos, userData, format, whenBusy);
    }

    /** With false, the payload's tail is held until the batch fills, its linger passes, or a flush comes. */
    public SendOptions withFlush(boolean now) {
        return new SendOptions(stream, now, timestampNanos, userData, format, whenBusy);
    }

    /** Gives the origination time, in nanoseconds of TAI since 1970. */
    public SendOptions withTimestampNanos(long tai) {
        if (tai < 0 || tai / 1_000_000_000 > 0xffff_ffffL) {
            throw new IllegalArgumentException("CDI's timestamps have 32 unsigned bits of seconds: " + tai);
        }
        return new SendOptions(stream, flush, tai, userData, format, whenBusy);
    }

    /** Gives 64 bits that travel with the payload. */
    public SendOptions withUserData(long bits) {
        return new SendOptions(stream, flush, timestampNanos, bits, format, whenBusy);
    }

    /** Says how the bytes are laid out, as {@code format} does over HTTP: {@code v210} or {@code nut}, for example. */
    public SendOptions withFormat(String name) {
        return new SendOptions(stream, flush, timestampNanos, userData, Objects.requireNonNull(name), whenBusy);
    }

    /** Says what an upload does if its stream has a writer: {@code refuse}, {@code wait} or {@code replace}. */
    public SendOptions withWhenBusy(String choice) {
        return new SendOptions(stream, flush, timestampNanos, userData, format, Objects.requireNonNull(choice));
    }

    /** How the bytes are laid out; {@code cdi} by default. */
    public String format() {
        return format;
    }

    /** What an upload does if its stream has a writer; {@code refuse} by default. */
    public String whenBusy() {
        return whenBusy;
    }

    /** The stream's id; null for raw payloads, or the endpoint's only stream. */
    public @Nullable Integer stream() {
        return stream;
    }

    /** Whether the payload goes without waiting for more. */
    public boolean flush() {
        return flush;
    }

    /** The origination time; null if the endpoint gives it. */
    public @Nullable Long timestampNanos() {
        return timestampNanos;
    }

    /** The 64 bits that travel with the payload. */
    public long userData() {
        return userData;
    }
}
