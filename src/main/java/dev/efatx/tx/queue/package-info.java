/** Accepted payloads, their memory and their outcomes: all that the ways in and the paths share. It belongs to the endpoint's thread. */
@NullMarked
package dev.efatx.tx.queue;

import org.jspecify.annotations.NullMarked;
