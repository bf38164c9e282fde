/**
 * One node's endpoints, receivers and regions: creating, changing and deleting them within limits, saving them, joining
 * them by relays, and an embedder's view of them. Any thread may call in; changes run one at a time.
 */
@NullMarked
package dev.efatx.node;

import org.jspecify.annotations.NullMarked;
