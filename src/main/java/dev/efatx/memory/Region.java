package dev.efatx.memory;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Part of a shared file that payloads are sent from. Its memory outlives it for as long as anything holds it. */
public final class Region {
    /** Part of a file that one endpoint has registered, and how many regions use it. */
    public record Registered(long offset, long length, int users) {}

    /**
     * One payload's bytes, held until {@link #release}.
     *
     * @param faults the file's count of them when the slice was taken; -1 if it did not reach that far
     */
    public record Slice(Region region, long address, int size, long faults) {
        /** Whether the file has held these bytes ever since. */
        public boolean isIntact() {
            return region.file.faults() == faults;
        }

        public void release() {
            region.inFlight.decrementAndGet();
            region.file.release();
        }
    }

    private final String name;
    private final MappedFile file;
    private final long offset;
    private final long length;
    private final @Nullable String tag;
    private final AtomicInteger inFlight = new AtomicInteger();
    private final Map<Registrations, List<Registered>> registered = new ConcurrentHashMap<>();
    private volatile boolean deleted;

    Region(String name, MappedFile file, long offset, long length, @Nullable String tag) {
        this.name = name;
        this.file = file;
        this.offset = offset;
        this.length = length;
        this.tag = tag;
    }

    public String name() {
        return name;
    }

    public long address() {
        return file.address() + offset;
    }

    public long length() {
        return length;
    }

    public @Nullable String tag() {
        return tag;
    }

    /** How many payloads may still be read from it. */
    public int inFlight() {
        return inFlight.get();
    }

    /** What covers it, by endpoint. An endpoint that copies from it has an empty list. */
    public Map<String, List<Registered>> registrations() {
        Map<String, List<Registered>> byEndpoint = new TreeMap<>();
        registered.forEach((domain, ranges) -> byEndpoint.put(domain.owner(), ranges));
        return byEndpoint;
    }

    /** Holds part of it for one payload, and brings its pages in. Null if the region is gone. Blocks. */
    public @Nullable Slice slice(long start, int size) {
        if (deleted || !file.retain()) {
            return null;
        }
        inFlight.incrementAndGet();
        return new Slice(this, address() + start, size, file.load(offset + start, size));
    }

    /** Whether no payload uses it, and none ever will. */
    boolean isFinished() {
        return deleted && inFlight.get() == 0;
    }

    MappedFile file() {
        return file;
    }

    void show(Registrations domain, @Nullable List<Registered> ranges) {
        registered.compute(domain, (_, _) -> ranges);
    }

    void delete() {
        deleted = true;
        file.release();
    }
}
