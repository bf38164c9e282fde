/** One destination: connecting, packetizing, batching and completing. It belongs to the endpoint's thread. */
@NullMarked
package dev.efatx.tx.path;

import org.jspecify.annotations.NullMarked;
