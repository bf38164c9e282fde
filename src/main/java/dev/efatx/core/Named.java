package dev.efatx.core;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/** The resources of one kind, in the order of their names. Any thread may read it. */
public abstract class Named<T> {
    protected final Map<String, T> byName = new ConcurrentSkipListMap<>();
    private final String kind;

    /** The kind is singular, such as {@code endpoint}. */
    protected Named(String kind) {
        this.kind = kind;
    }

    public final Collection<T> all() {
        return List.copyOf(byName.values());
    }

    public final @Nullable T find(String name) {
        return byName.get(name);
    }

    /** The one that a new resource of this name would replace. With {@code onlyNew}, there must be none. */
    public final @Nullable T find(String name, boolean onlyNew) {
        T found = byName.get(Values.name(name));
        if (found != null && onlyNew) {
            throw Problem.EXISTS.because("there is already " + (kind.startsWith("e") ? "an " : "a ") + kind + " "
                    + Values.quote(name) + ": change it, or choose another name");
        }
        return found;
    }

    public final T get(String name) {
        T found = byName.get(name);
        if (found == null) {
            Values.name(name);
            throw Problem.NOT_FOUND.because(
                    "no " + kind + " " + Values.quote(name) + ": create it with PUT /v1/" + kind + "s/" + name);
        }
        return found;
    }
}
