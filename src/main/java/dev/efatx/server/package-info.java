/**
 * Puts a whole service together from its configuration, and gives embedders their view of it. Any thread may call in.
 */
@NullMarked
package dev.efatx.server;

import org.jspecify.annotations.NullMarked;
