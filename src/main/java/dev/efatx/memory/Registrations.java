package dev.efatx.memory;

import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Channel.Registration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The regions that one channel has registered. It belongs to whichever thread owns the channel. */
public final class Registrations {
    private static final Logger LOG = LoggerFactory.getLogger(Registrations.class);

    private final String owner;
    private final CountedRanges<Registration> ranges;
    private final Set<Region> regions = new HashSet<>();
    /** Those of them that the device cannot pin. */
    private final Set<Region> copied = new HashSet<>();

    public Registrations(String owner, Channel channel) {
        this.owner = owner;
        ranges = new CountedRanges<>((start, end) -> channel.register(start, end - start, false), channel::deregister);
    }

    public boolean covers(Region region) {
        return regions.contains(region);
    }

    /** Whether a covered region has no registration, so that its bytes must be copied into the packets. */
    public boolean copies(Region region) {
        return !copied.isEmpty() && copied.contains(region);
    }

    /** The registration that holds an address of a region that is not copied. A packet must not reach past its end. */
    public Registration at(long address) {
        return ranges.at(address).registration();
    }

    /** How many registrations a range of a covered region lies in. */
    public int pieces(long address, long length) {
        return Math.max(1, ranges.overlapping(address, address + length).size());
    }

    /** Registers a region, unless its memory has gone meanwhile. Blocks. */
    public void add(Region region) {
        // The mapping must outlive the registration, which may outlive the region.
        if (!region.file().retain()) {
            return;
        }
        try {
            if (!pin(region) && !(region.file().makeWritable() && pin(region))) {
                copied.add(region);
                LOG.warn(
                        "endpoint {} copies from region {}: the device pins only writable memory, so let efatx write to the file to save the copy",
                        owner,
                        region.name());
            }
        } catch (RuntimeException e) {
            region.file().release();
            throw e;
        }
        regions.add(region);
        show();
    }

    public boolean hasFinished() {
        return !regions.isEmpty() && regions.stream().anyMatch(Region::isFinished);
    }

    /** Releases the regions that are deleted and have nothing in flight. Blocks. */
    public void removeFinished() {
        for (Region region : List.copyOf(regions)) {
            if (region.isFinished()) {
                if (!copied.contains(region)) {
                    ranges.release(region.address(), region.address() + region.length());
                }
                forget(region);
            }
        }
        show();
    }

    /** The channel has closed, and its registrations with it. */
    public void closed() {
        List.copyOf(regions).forEach(this::forget);
    }

    String owner() {
        return owner;
    }

    private boolean pin(Region region) {
        try {
            ranges.acquire(region.address(), region.address() + region.length());
            return true;
        } catch (Channel.Unwritable e) {
            return false;
        }
    }

    private void forget(Region region) {
        copied.remove(region);
        regions.remove(region);
        region.show(this, null);
        region.file().release();
    }

    private void show() {
        for (Region region : regions) {
            long file = region.file().address();
            region.show(
                    this,
                    copied.contains(region)
                            ? List.of()
                            : ranges.overlapping(region.address(), region.address() + region.length()).stream()
                                    .map(piece -> new Region.Registered(
                                            piece.start() - file, piece.end() - piece.start(), piece.users()))
                                    .toList());
        }
    }
}
