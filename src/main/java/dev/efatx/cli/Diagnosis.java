package dev.efatx.cli;

import dev.efatx.core.Values;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One thing that {@code efatx doctor} found, and what to do about it. */
record Diagnosis(
        Grade grade,
        String subject,
        String finding,
        @Nullable String fix) {
    /** Only a failure changes the exit status. */
    enum Grade {
        OK,
        WARN,
        FAIL
    }

    static Diagnosis ok(String subject, String finding) {
        return new Diagnosis(Grade.OK, subject, finding, null);
    }

    static Diagnosis warn(String subject, String finding, String fix) {
        return new Diagnosis(Grade.WARN, subject, finding, fix);
    }

    static Diagnosis fail(String subject, String finding, String fix) {
        return new Diagnosis(Grade.FAIL, subject, finding, fix);
    }

    @Override
    public String toString() {
        String line =
                "%-5s %-13s %s".formatted(grade.name().toLowerCase(Locale.ROOT), subject, Values.printable(finding));
        return fix == null ? line : line + "\n" + " ".repeat(20) + "fix: " + Values.printable(fix);
    }
}
