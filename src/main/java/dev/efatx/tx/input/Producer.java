package dev.efatx.tx.input;

import dev.efatx.api.EfatxException;

/** Something that puts payloads into an endpoint's queue, a bounded amount in each turn. */
interface Producer {
    int work(long now);

    /** When it must run again, if nothing else happens. */
    long restUntil(long now);

    /** Whether it has nothing to do, and so is taken off the list. Its accepted payloads still get their outcomes. */
    boolean leaves();

    /** The service is shutting down: stop at the next payload boundary. */
    void drain();

    /** Takes no more, and gives up what is not yet accepted. */
    void abort(EfatxException why);
}
