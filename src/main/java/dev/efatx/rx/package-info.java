/**
 * Receivers: handshake, ordering, reassembly, credits and sinks. {@link dev.efatx.rx.Receivers} and {@link
 * dev.efatx.rx.ReceiverHandle} may be used from any thread; the rest belongs to one receive loop.
 */
@NullMarked
package dev.efatx.rx;

import org.jspecify.annotations.NullMarked;
