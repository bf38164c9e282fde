/** {@code /metrics}. A scrape is rendered on a worker. */
@NullMarked
package dev.efatx.http.metrics;

import org.jspecify.annotations.NullMarked;
