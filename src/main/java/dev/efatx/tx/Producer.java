package dev.efatx.tx;

import dev.efatx.api.EfatxException;

/** Something that puts payloads into an endpoint's backlog, a bounded amount in each turn. */
interface Producer {
    int work(long now);

    /** When it must run again, if nothing else happens. */
    long restUntil(long now);

    /** Whether the endpoint may forget it. Its accepted payloads still get their outcomes. */
    boolean isFinished();

    /** The service is shutting down: stop at the next payload boundary. */
    void drain();

    /** Takes no more, and gives up what is not yet accepted. */
    void abort(EfatxException why);
}
