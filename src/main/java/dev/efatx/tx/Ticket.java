package dev.efatx.tx;

import io.vertx.core.Future;

/**
 * A caller's claim on one payload. Both futures fail if it is refused. A payload that fails after it was accepted is an
 * outcome like any other.
 *
 * @param accepted gives its id
 */
public record Ticket(Future<String> accepted, Future<Result> outcome) {}
