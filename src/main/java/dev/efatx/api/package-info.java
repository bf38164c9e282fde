/**
 * The types that an embedder sees. They may be used from any thread.
 */
@NullMarked
package dev.efatx.api;

import org.jspecify.annotations.NullMarked;
