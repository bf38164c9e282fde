/**
 * Baseline profiles, built-in patterns and the time line that paces streams. An object here belongs to its endpoint's
 * thread.
 */
@NullMarked
package dev.efatx.media;

import org.jspecify.annotations.NullMarked;
