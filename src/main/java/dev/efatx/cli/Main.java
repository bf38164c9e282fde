package dev.efatx.cli;

import dev.efatx.api.EfatxException;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.fabric.FabricException;
import java.io.IOException;
import java.util.EnumSet;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ScopeType;

/** The {@code efatx} program. */
@Command(
        name = "efatx",
        description = "Streams payloads over AWS's Elastic Fabric Adapter, or over TCP without one.",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        subcommands = {
            ServeCommand.class,
            StatusCommand.class,
            ApplyCommand.class,
            SendCommand.class,
            ReceiveCommand.class,
            LinksCommand.class,
            BenchCommand.class,
            DoctorCommand.class
        })
public final class Main {
    /** What the user wrote is wrong, as opposed to something that did not work. */
    private static final Set<Problem> USAGE = EnumSet.of(
            Problem.MALFORMED,
            Problem.INVALID,
            Problem.INVALID_NAME,
            Problem.UNKNOWN_FIELD,
            Problem.WRONG_FORMAT,
            Problem.OUT_OF_BOUNDS);

    private Main() {}

    public static void main(String[] arguments) {
        Logs.configure("warn");
        System.exit(new CommandLine(new Main())
                .setExpandAtFiles(false)
                .setExecutionStrategy(Main::run)
                .setParameterExceptionHandler((failure, _) -> {
                    CommandLine command = failure.getCommandLine();
                    command.getErr().println("efatx: " + Values.printable(Problem.detail(failure)));
                    CommandLine.UnmatchedArgumentException.printSuggestions(failure, command.getErr());
                    command.getErr().println("Try `" + command.getCommandSpec().qualifiedName() + " --help`.");
                    return ExitCode.USAGE;
                })
                .setExecutionExceptionHandler((failure, _, _) -> {
                    if (!(failure instanceof EfatxException
                            || failure instanceof FabricException
                            || failure instanceof IOException)) {
                        throw failure;
                    }
                    Logs.lastWords(Values.printable(Problem.detail(failure)));
                    return USAGE.contains(Problem.of(failure)) ? ExitCode.USAGE : ExitCode.SOFTWARE;
                })
                .execute(arguments));
    }

    /** picocli would ask a version provider at every start, and so load libfabric for commands that need none. */
    private static int run(CommandLine.ParseResult parsed) {
        if (parsed.asCommandLineList().stream().anyMatch(CommandLine::isVersionHelpRequested)) {
            Versions.print();
            return ExitCode.OK;
        }
        return new CommandLine.RunLast().execute(parsed);
    }
}
