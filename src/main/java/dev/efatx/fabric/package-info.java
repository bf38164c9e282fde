/**
 * The only package that calls native code: libfabric, and memory mapping. A channel belongs to one thread at a time;
 * opening, registering and closing may block, so they run on workers.
 */
@NullMarked
package dev.efatx.fabric;

import org.jspecify.annotations.NullMarked;
