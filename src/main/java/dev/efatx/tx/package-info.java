/** Endpoints, which wire the ways in, the queue and the paths. Any thread may use the registry and its handles. */
@NullMarked
package dev.efatx.tx;

import org.jspecify.annotations.NullMarked;
