/** Measures efatx beside bare C, with every end in a process of its own. It runs on the main thread, and blocks. */
@NullMarked
package dev.efatx.cli.bench;

import org.jspecify.annotations.NullMarked;
