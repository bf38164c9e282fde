/**
 * Native memory for payloads: the allocator behind queues, shared regions, and counted registrations. Regions may be
 * used from any thread; everything else belongs to the thread that owns it.
 */
@NullMarked
package dev.efatx.memory;

import org.jspecify.annotations.NullMarked;
