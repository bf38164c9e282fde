package dev.efatx.node;

import dev.efatx.config.RegionSpec;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Named;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.memory.Region;
import dev.efatx.memory.Regions;
import io.vertx.core.Future;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** The regions by name. Changes to it must not overlap. */
public final class SharedRegions extends Named<SharedRegions.Entry> {
    /** A region, and what was asked for. */
    public record Entry(RegionSpec spec, Region region) {
        public JsonObject toJson() {
            JsonArray registrations = new JsonArray();
            region.registrations()
                    .forEach((endpoint, ranges) -> ranges.forEach(range -> registrations.add(new JsonObject()
                            .put("endpoint", endpoint)
                            .put("offset", range.offset())
                            .put("length", range.length())
                            .put("users", range.users()))));
            return new JsonObject()
                    .put("name", region.name())
                    .put("spec", spec.toJson())
                    .put("length", region.length())
                    .put("inFlight", region.inFlight())
                    .put("registrations", registrations)
                    .put(
                            "copiedBy",
                            new JsonArray(region.registrations().entrySet().stream()
                                    .filter(entry -> entry.getValue().isEmpty())
                                    .map(Map.Entry::getKey)
                                    .toList()));
        }
    }

    private final Regions regions = new Regions();

    SharedRegions() {
        super("region");
    }

    /** Maps the file that has the path now. The same part of the same file again changes nothing. */
    Future<Entry> put(String name, RegionSpec spec, FileRoots roots) {
        return LoopVerticle.blocking(() -> open(name, spec, roots.resolve(spec.path())))
                .map(region -> {
                    Entry old = byName.get(name);
                    if (old != null
                            && old.spec().equals(spec)
                            && old.region().address() == region.address()
                            && old.region().length() == region.length()) {
                        regions.delete(region);
                        return old;
                    }
                    Entry entry = new Entry(spec, region);
                    byName.put(name, entry);
                    if (old != null) {
                        regions.delete(old.region());
                    }
                    return entry;
                });
    }

    void delete(String name) {
        Entry entry = get(name);
        byName.remove(name);
        regions.delete(entry.region());
    }

    private Region open(String name, RegionSpec spec, Path path) {
        String what = "cannot map " + Values.quote(spec.path().toString()) + ": ";
        try {
            return regions.open(name, path.toRealPath(), spec.offset(), spec.length(), spec.tag());
        } catch (IOException e) {
            throw Problem.INVALID.because(what + FileRoots.reason(e));
        } catch (IndexOutOfBoundsException e) {
            throw Problem.OUT_OF_BOUNDS.because(what + e.getMessage());
        }
    }
}
