/**
 * CDI packets and control datagrams, and what two efatx ends add to them. Pure: no I/O, no clock, no shared state.
 */
@NullMarked
package dev.efatx.wire;

import org.jspecify.annotations.NullMarked;
