/**
 * The HTTP API, one class a resource. It runs on the HTTP verticle's event loop and knows nothing of packets.
 */
@NullMarked
package dev.efatx.http;

import org.jspecify.annotations.NullMarked;
