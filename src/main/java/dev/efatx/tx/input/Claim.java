package dev.efatx.tx.input;

import dev.efatx.api.EfatxException;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import java.util.Collections;
import java.util.List;

/** A writer's hold on some streams, or its place in the line for them. */
final class Claim {
    /** What a second writer does. */
    enum WhenBusy {
        REFUSE,
        WAIT,
        REPLACE;

        @Override
        public String toString() {
            return Values.word(this);
        }
    }

    enum State {
        WAITING,
        HELD,
        REPLACED
    }

    final List<Integer> streams;

    /** Whether a second writer would garble them. */
    final boolean exclusive;

    final WhenBusy whenBusy;
    volatile State state = State.WAITING;
    volatile boolean waited;

    /** Whether the endpoint's own source holds it. */
    volatile boolean ofSource;

    Claim(List<Integer> streams, boolean exclusive, WhenBusy whenBusy) {
        this.streams = streams;
        this.exclusive = exclusive;
        this.whenBusy = whenBusy;
    }

    /** One that asks to wait or to replace means any other writer, also of raw payloads. */
    boolean meets(Claim other) {
        return other.state != State.REPLACED
                && (whenBusy != WhenBusy.REFUSE || (exclusive && other.exclusive))
                && !Collections.disjoint(streams, other.streams);
    }

    static EfatxException replaced() {
        return Problem.REPLACED.because("another upload has taken its place, with whenBusy=replace");
    }
}
