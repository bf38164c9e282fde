/**
 * Reads and validates what configuration files, HTTP bodies and queries share. The results are immutable, so any
 * thread may use them.
 */
@NullMarked
package dev.efatx.config;

import org.jspecify.annotations.NullMarked;
