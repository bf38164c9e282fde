package dev.efatx.testing;

import dev.efatx.core.Values;
import dev.efatx.fabric.Provider;
import java.util.List;

/** The provider that tests tagged {@code transport} run on: tcp, or what bin/test-efa names. */
public final class Providers {
    public static final String UNDER_TEST = System.getProperty("efatx.provider", "tcp");

    private Providers() {}

    public static Provider provider() {
        return Values.choice(UNDER_TEST, List.of(Provider.values()));
    }

    public static boolean onEfa() {
        return UNDER_TEST.startsWith("efa");
    }

    /** Whether it must be named, since {@code auto} would take another. */
    public static boolean needsNaming() {
        return UNDER_TEST.equals("efa-direct");
    }
}
