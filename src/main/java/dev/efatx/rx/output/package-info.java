/** Where whole payloads go. The buffer and its lines belong to the receiver's thread, and each output writes on its own. */
@NullMarked
package dev.efatx.rx.output;

import org.jspecify.annotations.NullMarked;
