package dev.efatx.links;

import dev.efatx.config.LinksConfig;
import dev.efatx.core.Values;
import java.util.List;
import java.util.Objects;
import org.slf4j.Logger;

/** Logs a diff as one message: the description and the link, then an indented line for each counter that matches. */
record DiffLog(LinksConfig.Log settings, Logger logger) {
    void log(Diff diff) {
        List<Diff.Change> changes = diff.changes(Objects.toString(settings.pattern(), ""));
        if ((changes.isEmpty() && settings.skipEmpty()) || !logger.isEnabledForLevel(settings.level())) {
            return;
        }
        StringBuilder message = new StringBuilder(Values.printable(
                settings.description() + " (" + diff.to().link().name() + "):"));
        for (Diff.Change change : changes) {
            message.append("\n  ")
                    .append(Values.printable(change.counter().key().toString()))
                    .append(": ")
                    .append(change.delta())
                    .append(change.fell() ? " (fell)" : "")
                    .append(change.counter().saturated() ? " (saturated)" : "");
        }
        if (changes.isEmpty()) {
            message.append("\n  <none>");
        }
        logger.atLevel(settings.level()).log("{}", message);
    }
}
