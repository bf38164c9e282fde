package dev.efatx.cli;

import dev.efatx.config.Fields;
import dev.efatx.config.LinksConfig;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.links.LinkWatch;
import dev.efatx.links.Snapshot;
import dev.efatx.links.Sysfs;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.Spec;

/** {@code efatx links}: reads link counters straight from sysfs, without a service. */
@Command(
        name = "links",
        description = "Reads the counters of RDMA devices and network interfaces.",
        customSynopsis = {
            "efatx links [list|stats|diff|watch] [LINK] [OPTION...]",
            "       efatx links diff [LINK] [OPTION...] -- COMMAND..."
        },
        sortOptions = false,
        footer = {
            "",
            "  list    the links and their health (the default)",
            "  stats   the counters' values",
            "  diff    what changed in one interval, or while COMMAND ran; exits as it did",
            "  watch   what changes, interval after interval"
        })
public final class LinksCommand implements Callable<Integer> {
    private static final List<String> ACTIONS = List.of("list", "stats", "diff", "watch");

    /** Health takes two readings, but nobody wants to wait a second for a list. */
    private static final Duration LIST_INTERVAL = Duration.ofMillis(200);

    @Spec
    private CommandSpec spec;

    @Parameters(hidden = true)
    private List<String> words = new ArrayList<>();

    @Option(names = "--pattern", paramLabel = "S", description = "Only counters whose names contain S.")
    private String pattern = "";

    @Option(names = "--sysfs", paramLabel = "DIR", description = "Where sysfs is (default: /sys).")
    private @Nullable String root;

    @Option(names = "--interval", paramLabel = "TIME", description = "Between readings (default: 1s; list: 200ms).")
    private @Nullable String interval;

    @Option(names = "--count", paramLabel = "N", description = "Ends watch after N intervals.")
    private @Nullable String count;

    @Option(names = "--json", description = "Prints JSON. COMMAND's output then goes to standard error.")
    private boolean json;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    @SuppressWarnings("UnusedVariable") // picocli acts on it
    private boolean help;

    /** The links that were asked for: one, or all if the name is null. */
    private record Selection(Sysfs sysfs, @Nullable String link) {
        List<Snapshot> first() {
            return link == null ? sysfs.readAll() : List.of(sysfs.read(link));
        }

        /** A link that has gone meanwhile is a result, not an error. */
        List<Snapshot> again() {
            return link == null ? sysfs.readAll() : sysfs.tryRead(link).stream().toList();
        }
    }

    @Override
    public Integer call() throws InterruptedException {
        ParseResult parsed = spec.commandLine().getParseResult();
        // The command is taken as typed: picocli would put a file's words in the place of curl's "@file".
        List<String> command = afterDashes(parsed.originalArgs());
        List<String> own = words.subList(
                0, words.size() - afterDashes(parsed.expandedArgs()).size());
        String action = own.isEmpty() ? "list" : own.getFirst();
        checkUsage(action, own, parsed.originalArgs().contains("--"), command);

        Fields flags = Fields.of(new JsonObject().put("--interval", interval).put("--count", count));
        LinksConfig config = LinksConfig.read(new JsonObject().put("sysfs", root));
        Duration pause = flags.duration(
                "--interval", LinksConfig.SHORTEST_INTERVAL, action.equals("list") ? LIST_INTERVAL : config.interval());
        long rounds = flags.get("--count", text -> Values.integer(text, 1, Long.MAX_VALUE), Long.MAX_VALUE);
        if (root != null && !Files.isDirectory(config.sysfs())) {
            throw Problem.INVALID.because("--sysfs " + Values.quote(root) + " is not a folder");
        }
        Sysfs sysfs = new Sysfs(config);
        sysfs.warnings().forEach(System.err::println);
        Selection selection = new Selection(sysfs, own.size() > 1 ? own.get(1) : null);

        List<Snapshot> first = selection.first();
        LinkWatch watch = new LinkWatch(config.healthWindow());
        watch.advance(first);
        switch (action) {
            case "list" -> list(selection, watch, pause);
            case "stats" ->
                print(selection, first.stream().map(one -> one.toJson(pattern)).toList(), LinkTables::stats);
            case "watch" -> watch(selection, watch, pause, rounds);
            default -> {
                if (!command.isEmpty()) {
                    return bracket(selection, watch, first, command);
                }
                Thread.sleep(pause);
                printDiffs(selection, watch);
            }
        }
        return 0;
    }

    private void checkUsage(String action, List<String> own, boolean dashes, List<String> command) {
        if (!ACTIONS.contains(action)) {
            throw Problem.INVALID.because(
                    "links cannot " + Values.quote(action) + ": use " + String.join(", ", ACTIONS));
        }
        if (own.size() > 2) {
            throw Problem.INVALID.because(
                    "unexpected " + Values.quote(own.get(2)) + ": name one link, and put a command after --");
        }
        if (dashes && (command.isEmpty() || !action.equals("diff"))) {
            throw Problem.INVALID.because("-- belongs to diff and needs a command: links diff LINK -- COMMAND...");
        }
        if (count != null && !action.equals("watch")) {
            throw Problem.INVALID.because("--count belongs to links watch");
        }
        if (interval != null && (dashes || action.equals("stats"))) {
            throw Problem.INVALID.because("--interval has no meaning for stats, or for a diff around a command");
        }
    }

    private void list(Selection selection, LinkWatch watch, Duration pause) throws InterruptedException {
        Thread.sleep(pause);
        List<JsonObject> links = selection.again().stream()
                .map(snapshot -> watch.status(snapshot).toJson())
                .toList();
        System.out.print(json ? new JsonArray(links).encode() + "\n" : LinkTables.list(links));
    }

    private int bracket(Selection selection, LinkWatch watch, List<Snapshot> first, List<String> command)
            throws InterruptedException {
        Duration lifespan = first.stream()
                .map(Snapshot::lifespan)
                .max(Comparator.naturalOrder())
                .orElse(Duration.ZERO);
        try (BracketedCommand running = new BracketedCommand(command, json)) {
            int status = running.waitFor();
            // Until then the kernel may answer from its cache, without the command's last packets.
            Thread.sleep(lifespan);
            printDiffs(selection, watch);
            return status;
        }
    }

    private void watch(Selection selection, LinkWatch watch, Duration pause, long rounds) throws InterruptedException {
        // A closed pipe, as after "| head", shows only as an error on the stream.
        for (long round = 0; round < rounds && !System.out.checkError(); round++) {
            Thread.sleep(pause);
            for (LinkWatch.Step step : watch.advance(selection.again())) {
                // A link that was named is shown even when idle, so that silence is not mistaken for a hang.
                if (step.news() || selection.link() != null) {
                    Instant time = step.diff().to().takenAt().truncatedTo(ChronoUnit.MILLIS);
                    JsonObject diff = new JsonObject()
                            .put("time", time.toString())
                            .mergeIn(step.diff().toJson(pattern));
                    System.out.println(json ? diff.encode() : time + " " + LinkTables.diff(diff));
                }
            }
        }
    }

    private void printDiffs(Selection selection, LinkWatch watch) {
        List<JsonObject> diffs = watch.advance(selection.again()).stream()
                .map(step -> step.diff().toJson(pattern))
                .toList();
        print(selection, diffs, LinkTables::diff);
    }

    private void print(Selection selection, List<JsonObject> results, Function<JsonObject, String> table) {
        if (!json) {
            System.out.print(String.join("\n", results.stream().map(table).toList()));
        } else if (selection.link() == null) {
            System.out.println(new JsonArray(results).encode());
        } else {
            System.out.println(results.getFirst().encode());
        }
        System.out.flush();
    }

    private static List<String> afterDashes(List<String> arguments) {
        int dashes = arguments.indexOf("--");
        return dashes < 0 ? List.of() : arguments.subList(dashes + 1, arguments.size());
    }
}
