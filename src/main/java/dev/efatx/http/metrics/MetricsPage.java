package dev.efatx.http.metrics;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.concurrent.atomic.AtomicBoolean;

/** Writes Prometheus's text format: the JVM's figures from Micrometer, beside those given. One scrape at a time. */
final class MetricsPage implements AutoCloseable {
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final JvmGcMetrics collections = new JvmGcMetrics();
    private final AtomicBoolean closed = new AtomicBoolean();
    private MetricSnapshots given = MetricSnapshots.of();

    MetricsPage() {
        new JvmMemoryMetrics().bindTo(registry);
        new JvmThreadMetrics().bindTo(registry);
        new FileDescriptorMetrics().bindTo(registry);
        new UptimeMetrics().bindTo(registry);
        collections.bindTo(registry);
        // Micrometer's own processor figures have names that promtool refuses.
        FunctionCounter.builder("process.cpu", this, _ -> cpuSeconds())
                .baseUnit("seconds")
                .description("Processor time that the process has used")
                .register(registry);
        MultiCollector service = () -> given;
        registry.getPrometheusRegistry().register(service);
    }

    String render(MetricSnapshots figures) {
        given = figures;
        return registry.scrape();
    }

    @Override
    public void close() {
        if (!closed.getAndSet(true)) {
            collections.close();
            registry.close();
        }
    }

    private static double cpuSeconds() {
        return ProcessHandle.current()
                .info()
                .totalCpuDuration()
                .map(time -> time.toNanos() / 1e9)
                .orElse(0.0);
    }
}
