package dev.efatx.cli;

import java.util.Objects;
import picocli.CommandLine.IVersionProvider;

/** What {@code --version} prints. */
final class Versions implements IVersionProvider {
    @Override
    public String[] getVersion() {
        return new String[] {
            "efatx " + Objects.requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "(not packaged)")
        };
    }
}
