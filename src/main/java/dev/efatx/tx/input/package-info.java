/** The ways into an endpoint. A {@code Writer} and its uploads are for the caller's thread; the rest belongs to the endpoint's. */
@NullMarked
package dev.efatx.tx.input;

import org.jspecify.annotations.NullMarked;
