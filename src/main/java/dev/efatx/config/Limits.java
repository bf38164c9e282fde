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
        @Setting(or = "1024") int endpoints,
        @Setting(or = "256") int receivers,
        @Setting(or = "1024") int regions,
        @Setting(size = true, or = "64GiB") long queueMemory,
        @Setting(or = "64") int eventReaders,
        @Setting(min = "100ms", or = "5m") Duration idleTimeout) {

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
