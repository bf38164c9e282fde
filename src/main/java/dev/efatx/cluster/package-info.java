/**
 * Other nodes' events and readings. Nothing that a stream depends on passes through here.
 */
@NullMarked
package dev.efatx.cluster;

import org.jspecify.annotations.NullMarked;
