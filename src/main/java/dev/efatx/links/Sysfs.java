package dev.efatx.links;

import dev.efatx.config.LinksConfig;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds the links below a sysfs root, anew at each call. Every method blocks. */
public final class Sysfs {
    private static final int NAMES_IN_A_MESSAGE = 20;

    private record Found(String name, Link.Kind kind, Path folder) {
        Snapshot read() {
            return LinkReader.read(name, kind, folder);
        }
    }

    private final Path root;
    private final Predicate<String> wanted;

    public Sysfs(LinksConfig config) {
        root = config.sysfs();
        Predicate<String> included = config.include().isEmpty() ? _ -> true : anyOf(config.include());
        wanted = included.and(anyOf(config.exclude()).negate());
    }

    /** RDMA devices first, each kind by name. */
    public List<Snapshot> readAll() {
        return find().values().stream().map(Found::read).toList();
    }

    /** The name is looked up among the links found and never joined to a path, so it cannot lead elsewhere. */
    public Optional<Snapshot> tryRead(String name) {
        return Optional.ofNullable(find().get(name)).map(Found::read);
    }

    public Snapshot read(String name) {
        return tryRead(name).orElseThrow(() -> {
            List<String> names = List.copyOf(find().keySet());
            String known = names.stream().limit(NAMES_IN_A_MESSAGE).collect(Collectors.joining(", "))
                    + (names.size() > NAMES_IN_A_MESSAGE ? ", ..." : "");
            return Problem.NOT_FOUND.because("no link " + Values.quote(name) + ": "
                    + (names.isEmpty() ? "there are none" : "there are " + Values.printable(known)));
        });
    }

    /** Why links may be missing. A host without RDMA has nothing to explain. */
    public List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        int absent = 0;
        for (Link.Kind kind : Link.Kind.values()) {
            try {
                SysfsFiles.list(folder(kind));
            } catch (NoSuchFileException e) {
                absent++;
            } catch (IOException e) {
                warnings.add("cannot list " + Values.quote(folder(kind).toString()) + ": " + SysfsFiles.reason(e));
            }
        }
        if (absent == Link.Kind.values().length) {
            warnings.add(Values.quote(root.toString())
                    + " has neither class/infiniband nor class/net: is sysfs mounted there?");
        }
        return warnings;
    }

    private Map<String, Found> find() {
        Map<String, Found> found = new LinkedHashMap<>();
        for (Link.Kind kind : Link.Kind.values()) {
            for (Path folder : entries(kind)) {
                String name = folder.getFileName().toString();
                // The name comes first: merely reading some devices floods the kernel log.
                if (wanted.test(name) && Files.isDirectory(folder)) {
                    String unique = found.containsKey(name) ? kind + ":" + name : name;
                    found.put(unique, new Found(unique, kind, folder));
                }
            }
        }
        return found;
    }

    private List<Path> entries(Link.Kind kind) {
        try {
            return SysfsFiles.list(folder(kind));
        } catch (IOException e) {
            // One class must not cost the other; warnings() tells the cause.
            return List.of();
        }
    }

    private Path folder(Link.Kind kind) {
        return root.resolve(kind == Link.Kind.RDMA ? "class/infiniband" : "class/net");
    }

    private static Predicate<String> anyOf(List<String> globs) {
        String regex = globs.stream()
                .map(glob -> glob.codePoints()
                        .mapToObj(c -> c == '*' ? ".*" : c == '?' ? "." : Pattern.quote(Character.toString(c)))
                        .collect(Collectors.joining()))
                .collect(Collectors.joining("|"));
        return Pattern.compile(regex, Pattern.DOTALL).asMatchPredicate();
    }
}
