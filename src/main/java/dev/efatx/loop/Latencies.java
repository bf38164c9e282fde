package dev.efatx.loop;

import io.vertx.core.json.JsonObject;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** Percentiles of the last ten to twenty seconds in which values came. A run of equal values is recorded once. */
public final class Latencies {
    private static final long WINDOW_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long LONGEST_MICROS = TimeUnit.HOURS.toMicros(1);

    private Histogram current = new Histogram(LONGEST_MICROS, 2);
    private Histogram previous = new Histogram(LONGEST_MICROS, 2);
    private long windowEnd;
    private long runMicros;
    private long runLength;

    public void record(long micros, long now) {
        record(micros, 1, now);
    }

    public void record(long micros, int times, long now) {
        if (micros != runMicros || now >= windowEnd) {
            endRun();
            runMicros = micros;
            if (now >= windowEnd) {
                Histogram oldest = previous;
                previous = current;
                current = oldest;
                current.reset();
                windowEnd = now + WINDOW_NANOS;
            }
        }
        runLength += times;
    }

    public JsonObject toJson() {
        endRun();
        Histogram both = current;
        if (previous.getTotalCount() > 0) {
            both = current.copy();
            both.add(previous);
        }
        boolean any = both.getTotalCount() > 0;
        return new JsonObject()
                .put("p50", any ? both.getValueAtPercentile(50) : 0)
                .put("p99", any ? both.getValueAtPercentile(99) : 0)
                .put("p999", any ? both.getValueAtPercentile(99.9) : 0)
                .put("max", both.getMaxValue());
    }

    private void endRun() {
        if (runLength > 0) {
            current.recordValueWithCount(Math.min(runMicros, LONGEST_MICROS), runLength);
            runLength = 0;
        }
    }
}
