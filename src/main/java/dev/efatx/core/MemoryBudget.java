package dev.efatx.core;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * Holds a node to {@code limits.queueMemory}. An endpoint counts as its queue and one connection, and a receiver as its
 * buffer and one transmitter, so neither can be crowded out later. Further transmitters borrow what is left. Any thread
 * may use it.
 */
public final class MemoryBudget {
    private final long limit;
    private final Map<String, Long> byResource = new HashMap<>();
    private long used;

    public MemoryBudget(long limit) {
        this.limit = limit;
    }

    /** Refuses if these resources cannot have so many bytes in place of those that they have. */
    public synchronized void check(Map<String, Long> wanted) {
        long more = wanted.entrySet().stream()
                .mapToLong(each -> each.getValue() - byResource.getOrDefault(each.getKey(), 0L))
                .sum();
        if (more > 0 && used + more > limit) {
            throw Problem.LIMIT.because("queues, receive buffers and what their connections pin would take "
                    + Values.roundSize(used + more) + " in all, and the limit is " + Values.formatSize(limit)
                    + ": lower a queueSize or bufferSize, or raise limits.queueMemory");
        }
    }

    public synchronized void put(String resource, long bytes) {
        remove(resource);
        byResource.put(resource, bytes);
        used += bytes;
    }

    public synchronized void remove(String resource) {
        used -= Objects.requireNonNullElse(byResource.remove(resource), 0L);
    }

    /** Takes bytes if there is room, or gives them back if they are negative. */
    public synchronized boolean borrow(long bytes) {
        boolean fits = bytes <= 0 || used + bytes <= limit;
        used += fits ? bytes : 0;
        return fits;
    }
}
