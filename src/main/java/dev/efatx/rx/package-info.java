/** Receivers, which join sessions to outputs. Any thread may use the registry and its handles; the rest belongs to one receive loop. */
@NullMarked
package dev.efatx.rx;

import org.jspecify.annotations.NullMarked;
