package dev.efatx.api;

import org.jspecify.annotations.Nullable;

/**
 * Something that went wrong while nobody was waiting for an answer.
 *
 * <p>efatx implements this interface, and may add to it.
 */
public interface ErrorReport {
    /** What it happened to, such as {@code endpoints/studio} or {@code receivers/monitor}. */
    String resource();

    /** Which of an endpoint's destinations it happened to; null if it is about no single one. */
    default @Nullable String destination() {
        return null;
    }

    /** A stable code, such as {@code connection-lost}. New ones may appear. */
    String code();

    /** What efatx was doing, such as {@code connect} or {@code send}. */
    String operation();

    /** What happened, for a person. */
    String detail();

    /** libfabric's own words, if it had any. */
    @Nullable
    String providerText();

    /** What to check, if efatx has an idea. */
    @Nullable
    String hint();

    /** The detail, the provider's text and the hint in one sentence. */
    default String describe() {
        return detail()
                + (providerText() == null ? "" : " (" + providerText() + ")")
                + (hint() == null ? "" : ": " + hint());
    }
}
