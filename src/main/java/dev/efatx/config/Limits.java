package dev.efatx.config;

import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import java.time.Duration;
import java.util.Map;

/**
 * How much one service takes on.
 *
 * @param queueMemory the most that queues, receive buffers and what their connections pin add up to
 * @param idleTimeout how long an HTTP client may be silent when it is its turn
 */
public record Limits(
        int endpoints, int receivers, int regions, long queueMemory, int eventReaders, Duration idleTimeout) {
    static Limits read(Fields fields) {
        fields.only("endpoints", "receivers", "regions", "queueMemory", "eventReaders", "idleTimeout");
        return new Limits(
                fields.integer("endpoints", 0, Integer.MAX_VALUE, 1024),
                fields.integer("receivers", 0, Integer.MAX_VALUE, 256),
                fields.integer("regions", 0, Integer.MAX_VALUE, 1024),
                fields.get("queueMemory", Values::size, 64L << 30),
                fields.integer("eventReaders", 0, Integer.MAX_VALUE, 64),
                fields.duration("idleTimeout", Duration.ofMillis(100), Duration.ofMinutes(5)));
    }

    /** Refuses these resources if they are more than one service may have. */
    public void check(
            Map<String, EndpointSpec> endpointSpecs, Map<String, ReceiverSpec> receiverSpecs, int regionCount) {
        count("endpoints", endpointSpecs.size(), endpoints);
        count("receivers", receiverSpecs.size(), receivers);
        count("regions", regionCount, regions);
        long memory = endpointSpecs.values().stream()
                        .mapToLong(EndpointSpec::queueSize)
                        .sum()
                + receiverSpecs.values().stream()
                        .mapToLong(ReceiverSpec::bufferSize)
                        .sum();
        if (memory > queueMemory) {
            throw Problem.LIMIT.because("queues and receive buffers would take " + Values.formatSize(memory)
                    + " in all, and the limit is " + Values.formatSize(queueMemory)
                    + ": lower a queueSize or bufferSize, or raise limits.queueMemory");
        }
    }

    private static void count(String kind, int count, int limit) {
        if (count > limit) {
            throw Problem.LIMIT.because("there would be " + count + " " + kind + ", and the limit is " + limit
                    + ": delete one, or raise limits." + kind);
        }
    }
}
