/**
 * Drives state machines on an event loop: duty cycles, sleeping, control sockets and hand-offs to workers. Unless it
 * says otherwise, a method must be called on that loop.
 */
@NullMarked
package dev.efatx.loop;

import org.jspecify.annotations.NullMarked;
