/**
 * Other nodes' events and readings. Nothing that a stream depends on passes through here: the cluster has a Vert.x and
 * threads of its own. Routes, and this node's answers to others, run on the HTTP verticle's context.
 */
@NullMarked
package dev.efatx.cluster;

import org.jspecify.annotations.NullMarked;
