package dev.efatx.api;

import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How one accepted payload ended.
 *
 * <p>efatx implements this interface, and may add to it.
 */
public interface Outcome {
    /** What an outcome proves. */
    enum Status {
        /** An efatx receiver had all of it, checked it, and gave it to its file, pipe or reader. */
        DELIVERED,
        /** The peer's fabric confirmed every packet, which is all that a CDI SDK peer can tell. */
        SENT,
        /** Nothing: it may or may not have arrived. */
        FAILED
    }

    /** The payload's id: opaque, and never used again. */
    String id();

    /** Whether it was delivered, sent, or failed. */
    Status status();

    /** Why it failed, such as {@code connection-lost} or {@code timeout}; null if it did not. New causes may appear. */
    @Nullable
    String cause();

    /** What went wrong, for a person; null if it did not fail. */
    @Nullable
    String detail();

    /** Its size. */
    int bytes();

    /** How many packets carried it. */
    int packets();

    /** The time from its acceptance to this outcome. */
    Duration latency();

    /** Whether that was longer than the endpoint's {@code deadline}. */
    boolean late();

    /** Where it stood at each destination at that time: {@code delivered}, {@code sent}, {@code failed} or {@code pending}. */
    default Map<String, String> destinations() {
        return Map.of();
    }
}
