package dev.efatx.cli;

import dev.efatx.core.Values;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lays out for a terminal what {@code links --json} would print, so the two cannot disagree. */
final class LinkTables {
    private static final Set<String> NUMERIC = Set.of("VALUE", "DELTA", "PER SECOND");

    private LinkTables() {}

    static String list(List<JsonObject> links) {
        if (links.isEmpty()) {
            return "no links\n";
        }
        List<List<String>> rows = new ArrayList<>();
        StringBuilder findings = new StringBuilder();
        for (JsonObject link : links) {
            String rate = objects(link, "ports")
                    .map(port -> cell(port, "rate"))
                    .distinct()
                    .collect(Collectors.joining(", "));
            rows.add(List.of(
                    cell(link, "name"),
                    cell(link, "kind"),
                    cell(link, "health"),
                    cell(link, "state"),
                    cell(link, "driver"),
                    rate.isEmpty() ? "-" : rate));
            findings.append(findings(link, cell(link, "name") + ": "));
        }
        return table(List.of("LINK", "KIND", "HEALTH", "STATE", "DRIVER", "RATE"), rows)
                + (findings.isEmpty() ? "" : "\n" + findings);
    }

    static String stats(JsonObject snapshot) {
        List<List<String>> rows = Stream.concat(
                        objects(snapshot, "counters")
                                .map(counter -> row(counter, cell(counter, "value"), flags(counter))),
                        objects(snapshot, "unavailable").map(entry -> row(entry, "-", unavailable(entry))))
                .toList();
        return cell(snapshot, "link") + "\n"
                + (rows.isEmpty()
                        ? "no counters\n"
                        : table(List.of("PORT", "GROUP", "COUNTER", "VALUE", "NOTE"), rows));
    }

    static String diff(JsonObject diff) {
        List<List<String>> rows = new ArrayList<>();
        objects(diff, "counters").forEach(change -> {
            Double rate = change.getDouble("perSecond");
            String perSecond = rate == null ? "-" : String.format(Locale.ROOT, "%.1f", rate);
            rows.add(row(change, cell(change, "delta"), perSecond, flags(change)));
        });
        objects(diff, "added").forEach(counter -> rows.add(row(counter, "-", "-", "added")));
        objects(diff, "removed").forEach(counter -> rows.add(row(counter, "-", "-", "removed")));
        objects(diff, "unavailable").forEach(entry -> rows.add(row(entry, "-", "-", unavailable(entry))));
        return String.format(
                        Locale.ROOT,
                        "%s over %.3fs: %s",
                        cell(diff, "link"),
                        diff.getDouble("seconds"),
                        cell(diff, "health"))
                + (diff.containsKey("recreated") ? " (the link was deleted and made again)\n" : "\n")
                + (rows.isEmpty()
                        ? "no change\n"
                        : table(List.of("PORT", "GROUP", "COUNTER", "DELTA", "PER SECOND", "NOTE"), rows))
                + findings(diff, "! ");
    }

    private static String findings(JsonObject judged, String prefix) {
        return objects(judged, "findings")
                .map(finding -> prefix
                        + (finding.getValue("name") == null ? "" : counter(finding) + ": ")
                        + cell(finding, "meaning")
                        + "\n")
                .collect(Collectors.joining());
    }

    private static String counter(JsonObject finding) {
        return cell(finding, "name")
                + (finding.getValue("delta") == null ? "" : " +" + cell(finding, "delta"))
                + (finding.getValue("port") == null ? "" : " on port " + cell(finding, "port"));
    }

    private static String unavailable(JsonObject entry) {
        return "unavailable: " + cell(entry, "reason");
    }

    private static String flags(JsonObject counter) {
        return Stream.of("fell", "saturated").filter(counter::containsKey).collect(Collectors.joining(", "));
    }

    private static List<String> row(JsonObject counter, String... rest) {
        return Stream.concat(Stream.of("port", "group", "name").map(field -> cell(counter, field)), Stream.of(rest))
                .toList();
    }

    static String table(List<String> header, List<List<String>> rows) {
        List<List<String>> all = Stream.concat(Stream.of(header), rows.stream()).toList();
        int[] widths = new int[header.size()];
        for (List<String> row : all) {
            for (int column = 0; column < widths.length; column++) {
                widths[column] = Math.max(widths[column], row.get(column).length());
            }
        }
        StringBuilder text = new StringBuilder();
        for (List<String> row : all) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < widths.length; column++) {
                String cell = row.get(column);
                String padding = " ".repeat(widths[column] - cell.length());
                line.append(NUMERIC.contains(header.get(column)) ? padding + cell : cell + padding)
                        .append("  ");
            }
            text.append(line.toString().stripTrailing()).append('\n');
        }
        return text.toString();
    }

    private static Stream<JsonObject> objects(JsonObject parent, String field) {
        return parent.getJsonArray(field).stream().map(JsonObject.class::cast);
    }

    private static String cell(JsonObject object, String field) {
        Object value = object.getValue(field);
        return value == null ? "-" : Values.printable(value.toString());
    }
}
