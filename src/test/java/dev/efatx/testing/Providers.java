package dev.efatx.testing;

/** The provider that tests tagged {@code transport} run on: tcp, or what bin/test-efa names. */
public final class Providers {
    public static final String UNDER_TEST = System.getProperty("efatx.provider", "tcp");

    private Providers() {}

    public static boolean onEfa() {
        return UNDER_TEST.startsWith("efa");
    }

    /** Whether it must be named, since {@code auto} would take another. */
    static boolean needsNaming() {
        return UNDER_TEST.equals("efa-direct");
    }
}
