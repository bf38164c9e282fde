package dev.efatx.cli;

import dev.efatx.api.EfatxException;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code efatx status}. */
@Command(
        name = "status",
        description =
                "Shows a running service's endpoints, receivers and links, trouble first. Exits with 1 if any is in trouble.")
final class StatusCommand implements Callable<Integer> {
    /** From worst to best. The first two are trouble. */
    private static final List<String> HEALTHS = List.of("failing", "degraded", "stopped", "ok", "unknown");

    private record Row(String kind, JsonObject view) {
        int rank() {
            return HEALTHS.contains(view.getString("health"))
                    ? HEALTHS.indexOf(view.getString("health"))
                    : HEALTHS.size();
        }
    }

    @Mixin
    private ServiceClient service;

    @Option(names = "--json", description = "Print one object with the three lists, as the API gives them.")
    private boolean json;

    @Option(names = "--watch", description = "Print it again every second, until Ctrl-C.")
    private boolean watch;

    @Override
    public Integer call() throws InterruptedException {
        while (watch) {
            try {
                print(!json && Ansi.AUTO.enabled() ? "\033[H\033[2J" : "");
            } catch (EfatxException e) {
                Logs.lastWords(Values.printable(Problem.detail(e)));
            }
            TimeUnit.SECONDS.sleep(1);
        }
        return print("") ? 1 : 0;
    }

    /** Returns whether anything is in trouble. */
    private boolean print(String prefix) {
        List<String> kinds = List.of("endpoints", "receivers", "links");
        List<Row> rows = kinds.stream()
                .flatMap(kind -> service.list(kind).stream().map(view -> new Row(kind, (JsonObject) view)))
                .sorted(Comparator.comparingInt(Row::rank))
                .toList();
        JsonObject lists = new JsonObject();
        kinds.forEach(kind -> lists.put(
                kind,
                new JsonArray(rows.stream()
                        .filter(row -> row.kind.equals(kind))
                        .map(Row::view)
                        .toList())));

        System.out.print(prefix
                + (json
                        ? lists.encode() + "\n"
                        : LinkTables.table(
                                List.of("HEALTH", "NAME", "STATE", "PAYLOADS", "FAILED", "CAUSE"),
                                rows.stream().map(StatusCommand::cells).toList())));
        return rows.stream().anyMatch(row -> row.rank() < 2);
    }

    private static List<String> cells(Row row) {
        JsonObject view = row.view;
        JsonObject stats = view.getJsonObject("stats");
        List<Object> cells =
                new ArrayList<>(List.of(view.getString("health", "unknown"), row.kind + "/" + view.getString("name")));
        cells.addAll(
                switch (row.kind) {
                    case "endpoints" ->
                        List.of(
                                view.getString("state"),
                                stats.getLong("delivered") + stats.getLong("sent"),
                                stats.getLong("failed"));
                    case "receivers" ->
                        List.of(
                                view.getJsonArray("transmitters").size() + " sending",
                                stats.getLong("payloads"),
                                stats.getLong("failed"));
                    default -> List.of(Objects.toString(view.getString("state"), "-"), "-", "-");
                });
        cells.add(view.getJsonArray("findings", new JsonArray()).stream()
                .map(JsonObject.class::cast)
                .findFirst()
                .map(finding -> (finding.getString("name") == null ? "" : finding.getString("name") + ": ")
                        + finding.getString("meaning"))
                .orElse(Objects.toString(view.getString("healthReason"), "")));
        return cells.stream().map(cell -> Values.printable(cell.toString())).toList();
    }
}
