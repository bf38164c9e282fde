/**
 * Puts a whole service together from its configuration: a node, its link sampler, the HTTP server and the cluster. It
 * also reloads the configuration, the token and the certificate. Any thread may call in.
 */
@NullMarked
package dev.efatx.server;

import org.jspecify.annotations.NullMarked;
