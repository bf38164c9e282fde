/** One transmitter: handshake, order, reassembly and credits. It belongs to the receiver's thread. */
@NullMarked
package dev.efatx.rx.session;

import org.jspecify.annotations.NullMarked;
