/**
 * Link counters: reading them from sysfs, snapshots, diffs and health. {@link dev.efatx.links.Sysfs} blocks, so the
 * service reaches it only through {@link dev.efatx.links.Links}, which any thread may call. The records are immutable.
 */
@NullMarked
package dev.efatx.links;

import org.jspecify.annotations.NullMarked;
