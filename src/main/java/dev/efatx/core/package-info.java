/** Values that all packages share. Any thread may use them. */
@NullMarked
package dev.efatx.core;

import org.jspecify.annotations.NullMarked;
