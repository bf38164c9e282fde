/**
 * One node's endpoints, receivers and regions: creating and deleting them within limits, and keeping them. Any thread
 * may call in; changes run one at a time.
 */
@NullMarked
package dev.efatx.node;

import org.jspecify.annotations.NullMarked;
