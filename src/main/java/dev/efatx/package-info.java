/**
 * The entry point for embedding. Only {@link dev.efatx.Efatx} and {@link dev.efatx.api} are promised to users; every
 * other package may change in any release.
 */
@NullMarked
package dev.efatx;

import org.jspecify.annotations.NullMarked;
