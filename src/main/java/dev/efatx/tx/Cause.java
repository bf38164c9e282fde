package dev.efatx.tx;

import dev.efatx.core.Problem;
import java.util.Locale;

/** Why a payload failed. */
public enum Cause {
    CONNECTION_LOST,
    TIMEOUT,
    DROPPED,
    LATE,
    CHECKSUM,
    SINK,
    TOO_LARGE,
    STOPPED,
    FABRIC;

    /** What a waiting caller is told. */
    public Problem problem() {
        return this == TIMEOUT ? Problem.TIMEOUT : this == TOO_LARGE ? Problem.TOO_LARGE : Problem.PAYLOAD_FAILED;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
