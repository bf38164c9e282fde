/**
 * Transmit endpoints: admission, queue, packetizing, batching and outcomes. {@link dev.efatx.tx.Endpoints}, {@link
 * dev.efatx.tx.EndpointHandle} and {@link dev.efatx.tx.Upload} may be used from any thread; the rest belongs to one
 * transmit loop.
 */
@NullMarked
package dev.efatx.tx;

import org.jspecify.annotations.NullMarked;
