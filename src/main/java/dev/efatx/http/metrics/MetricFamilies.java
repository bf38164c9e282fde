package dev.efatx.http.metrics;

import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gathers one scrape's samples by metric. A null value gives no sample: what is not known is never 0. */
final class MetricFamilies {
    private static final String PREFIX = "efatx_";

    private final Map<String, CounterSnapshot.Builder> counters = new HashMap<>();
    private final Map<String, GaugeSnapshot.Builder> gauges = new HashMap<>();

    /** The name gets {@code _total} added. */
    void counter(String name, String help, Labels labels, @Nullable Number value) {
        if (value != null) {
            counters.computeIfAbsent(
                            name,
                            _ -> CounterSnapshot.builder().name(PREFIX + name).help(help))
                    .dataPoint(CounterDataPointSnapshot.builder()
                            .labels(labels)
                            .value(value.doubleValue())
                            .build());
        }
    }

    void gauge(String name, String help, Labels labels, @Nullable Number value) {
        if (value != null) {
            gauges.computeIfAbsent(
                            name,
                            _ -> GaugeSnapshot.builder().name(PREFIX + name).help(help))
                    .dataPoint(GaugeDataPointSnapshot.builder()
                            .labels(labels)
                            .value(value.doubleValue())
                            .build());
        }
    }

    MetricSnapshots build() {
        MetricSnapshots.Builder all = MetricSnapshots.builder();
        counters.values().forEach(family -> all.metricSnapshot(family.build()));
        gauges.values().forEach(family -> all.metricSnapshot(family.build()));
        return all.build();
    }
}
