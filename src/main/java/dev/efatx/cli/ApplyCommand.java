package dev.efatx.cli;

import dev.efatx.api.EfatxException;
import dev.efatx.config.Binder;
import dev.efatx.config.Declared;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.Layers;
import dev.efatx.config.MergePatch;
import dev.efatx.config.ReceiverSpec;
import dev.efatx.config.RegionSpec;
import dev.efatx.config.ServiceConfig;
import dev.efatx.core.Problem;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code efatx apply}. */
@Command(
        name = "apply",
        description = "Makes a running service's endpoints, receivers and regions match a file, on air where it can.")
final class ApplyCommand implements Callable<Integer> {
    @Parameters(paramLabel = "FILE", description = "A configuration. Its other settings are checked, and not applied.")
    private Path file;

    @Mixin
    private ServiceClient service;

    @Option(names = "--prune", description = "Also delete what the file does not name.")
    private boolean prune;

    @Option(names = "--dry-run", description = "Only print what would change.")
    private boolean dryRun;

    @Override
    public Integer call() {
        Declared wanted = Declared.of(new Layers(ServiceConfig.load(file), file.toString()).read());
        List<Declared.Difference> differences = running().until(wanted).stream()
                .filter(difference -> prune || difference.to() != null)
                .toList();
        for (Declared.Difference difference : differences) {
            JsonObject patch = difference.from() == null || difference.to() == null
                    ? null
                    : MergePatch.between(Binder.write(difference.from()), Binder.write(difference.to()));
            String verb = dryRun ? "would have " + difference.verb() : apply(difference, patch);
            System.out.println(verb + " " + difference.path() + (patch == null ? "" : " " + patch.encode()));
        }
        if (differences.isEmpty()) {
            System.out.println("nothing to change");
        }
        return 0;
    }

    private Declared running() {
        Map<String, Record> specs = new LinkedHashMap<>();
        for (String kind : Declared.KINDS) {
            Class<? extends Record> type = kind.equals("regions")
                    ? RegionSpec.class
                    : kind.equals("receivers") ? ReceiverSpec.class : EndpointSpec.class;
            service.list(kind).stream()
                    .map(JsonObject.class::cast)
                    .forEach(view -> specs.put(
                            kind + "/" + view.getString("name"), Binder.read(view.getJsonObject("spec"), type)));
        }
        return new Declared(specs);
    }

    /** Returns what it did. */
    private String apply(Declared.Difference difference, @Nullable JsonObject patch) {
        if (patch != null && !(difference.to() instanceof RegionSpec)) {
            try {
                service.request("PATCH", difference.path(), patch);
                return difference.verb();
            } catch (EfatxException e) {
                if (Problem.of(e) != Problem.NEEDS_REPLACE) {
                    throw e;
                }
            }
        }
        service.request(
                difference.to() == null ? "DELETE" : "PUT",
                difference.path(),
                difference.to() == null ? null : Binder.write(difference.to()));
        return patch != null ? "replaced" : difference.verb();
    }
}
