package dev.efatx.node;

/** A resource after a PUT, and whether its name was new. */
public record Put<T>(T resource, boolean created) {}
