/**
 * The command line, one class a command. Commands run on the main thread and may block.
 */
@NullMarked
package dev.efatx.cli;

import org.jspecify.annotations.NullMarked;
