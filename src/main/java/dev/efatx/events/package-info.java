/**
 * Events and their bus addresses. Any thread may publish.
 */
@NullMarked
package dev.efatx.events;

import org.jspecify.annotations.NullMarked;
