package dev.efatx.tx.path;

import java.util.Locale;

/** Where an endpoint stands with its peer. */
public enum State {
    CONNECTING,
    CONNECTED,
    /** It lost its peer, or was refused, and is trying again. */
    ERROR,
    STOPPED;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
