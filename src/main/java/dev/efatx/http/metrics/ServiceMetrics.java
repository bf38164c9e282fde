package dev.efatx.http.metrics;

import dev.efatx.links.Counter;
import dev.efatx.links.CounterKey;
import dev.efatx.links.Health;
import dev.efatx.links.Link;
import dev.efatx.links.LinkStatus;
import dev.efatx.tx.queue.Failure;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Names the metrics of endpoints, receivers and links. Names from users and drivers go only into label values. */
final class ServiceMetrics {
    private static final List<String> STATES = List.of("connecting", "connected", "error", "stopped");
    private static final List<String> SEND_CAUSES =
            Arrays.stream(Failure.Cause.values()).map(Object::toString).toList();
    private static final List<String> RECEIVE_CAUSES = List.of("checksum", "sink", "too-large", "connection-lost");
    private static final List<String> OUTCOMES = List.of("delivered", "sent", "failed");
    private static final Map<String, String> PERCENTILES =
            Map.of("p50", "50", "p99", "99", "p999", "99.9", "max", "100");

    private final MetricFamilies out = new MetricFamilies();

    private ServiceMetrics() {}

    static MetricSnapshots of(JsonArray endpoints, JsonArray receivers, List<LinkStatus> links) {
        ServiceMetrics metrics = new ServiceMetrics();
        for (int i = 0; i < endpoints.size(); i++) {
            metrics.endpoint(endpoints.getJsonObject(i));
        }
        for (int i = 0; i < receivers.size(); i++) {
            metrics.receiver(receivers.getJsonObject(i));
        }
        links.forEach(metrics::link);
        return metrics.out.build();
    }

    private void endpoint(JsonObject endpoint) {
        Labels labels = Labels.of("endpoint", endpoint.getString("name"));
        JsonObject stats = object(endpoint, "stats");
        for (String state : STATES) {
            int now = state.equals(endpoint.getString("state")) ? 1 : 0;
            out.gauge("endpoint_state", "1 for the state that the endpoint is in", labels.add("state", state), now);
        }
        for (String outcome : OUTCOMES) {
            out.counter(
                    "endpoint_payloads",
                    "Payloads by outcome",
                    labels.add("outcome", outcome),
                    stats.getNumber(outcome));
        }
        byCause("endpoint_failures", labels, SEND_CAUSES, stats);
        out.counter("endpoint_accepted_payloads", "Payloads accepted", labels, stats.getNumber("accepted"));
        out.counter("endpoint_late_payloads", "Payloads that missed the deadline", labels, stats.getNumber("late"));
        out.counter("endpoint_bytes", "Bytes of payloads delivered or sent", labels, stats.getNumber("bytes"));
        out.counter(
                "endpoint_discarded_bytes",
                "Input that made no whole payload",
                labels,
                stats.getNumber("discardedBytes"));
        out.counter("endpoint_packets", "Packets given to the fabric", labels, stats.getNumber("packets"));
        out.counter("endpoint_flushes", "Batches flushed", labels, stats.getNumber("flushes"));
        out.counter("endpoint_retries", "Sends that had to be tried again", labels, stats.getNumber("retries"));
        out.counter("endpoint_resets", "Resets of the connection", labels, stats.getNumber("resets"));
        out.gauge("endpoint_pending_payloads", "Payloads without an outcome yet", labels, stats.getNumber("pending"));
        out.gauge("endpoint_queued_bytes", "Bytes in the queue", labels, endpoint.getNumber("queuedBytes"));
        String last = stats.getString("lastPayloadAt");
        if (last != null) {
            double seconds = Instant.parse(last).toEpochMilli() / 1e3;
            out.gauge("endpoint_last_payload_timestamp_seconds", "Time of the last payload", labels, seconds);
        }
        latency("endpoint_latency_seconds", labels, stats);
        health("endpoint_health", labels, endpoint);
        out.counter("endpoint_filled_payloads", "Payloads that fallback sent", labels, stats.getNumber("filled"));
        out.counter("endpoint_discontinuities", "Moves of the time line", labels, stats.getNumber("discontinuities"));
        JsonObject destinations = object(endpoint, "destinations");
        destinations
                .fieldNames()
                .forEach(name -> destination(labels.add("destination", name), object(destinations, name)));
    }

    private void destination(Labels labels, JsonObject destination) {
        JsonObject stats = object(destination, "stats");
        for (String state : STATES) {
            out.gauge(
                    "destination_state",
                    "1 for the state that the destination is in",
                    labels.add("state", state),
                    state.equals(destination.getString("state")) ? 1 : 0);
        }
        for (String outcome : OUTCOMES) {
            out.counter(
                    "destination_payloads",
                    "A destination's payloads by outcome",
                    labels.add("outcome", outcome),
                    stats.getNumber(outcome));
        }
        byCause("destination_failures", labels, SEND_CAUSES, stats);
        out.counter("destination_late_payloads", "Payloads that missed the deadline", labels, stats.getNumber("late"));
        out.counter("destination_bytes", "Bytes of payloads delivered or sent", labels, stats.getNumber("bytes"));
        out.counter("destination_packets", "Packets given to the fabric", labels, stats.getNumber("packets"));
        out.counter("destination_resets", "Resets of the connection", labels, stats.getNumber("resets"));
        out.gauge("destination_pending_payloads", "Payloads without a verdict yet", labels, stats.getNumber("pending"));
        if (destination.getString("link") != null) {
            out.gauge(
                    "destination_link",
                    "1 for the link that the destination uses",
                    labels.add("link", destination.getString("link")),
                    1);
        }
        latency("destination_latency_seconds", labels, stats);
    }

    private void health(String name, Labels labels, JsonObject resource) {
        for (String health : List.of("ok", "degraded", "failing", "stopped")) {
            out.gauge(
                    name,
                    "1 for the health that it has",
                    labels.add("health", health),
                    health.equals(resource.getString("health")) ? 1 : 0);
        }
    }

    /** Before the first payload there is none, which is not 0. */
    private void latency(String name, Labels labels, JsonObject stats) {
        PERCENTILES.forEach((field, percentile) -> {
            Number micros = stats.getString("lastPayloadAt") == null
                    ? null
                    : object(stats, "latencyMicros").getNumber(field);
            out.gauge(
                    name,
                    "Payload latency by percentile",
                    labels.add("percentile", percentile),
                    micros == null ? null : micros.doubleValue() / 1e6);
        });
    }

    /** Each cause is there at 0, or no alert would see its first failure. */
    private void byCause(String name, Labels labels, List<String> causes, JsonObject stats) {
        JsonObject counts = new JsonObject();
        causes.forEach(cause -> counts.put(cause, 0));
        byKey(name, "Failed payloads by cause", labels, "cause", counts.mergeIn(object(stats, "failedByCause")));
    }

    private void stream(Labels labels, JsonObject stream) {
        Number delay = stream.getNumber("delayMicros");
        out.counter("stream_payloads", "A received stream's payloads", labels, stream.getNumber("payloads"));
        out.counter("stream_bytes", "A received stream's bytes", labels, stream.getNumber("bytes"));
        out.counter(
                "stream_missing_payloads",
                "Frames or pieces of audio that the timestamps show to be missing",
                labels,
                stream.getNumber("missing"));
        out.counter("stream_gaps", "Runs of missing frames or audio", labels, stream.getNumber("gaps"));
        out.gauge(
                "stream_idle", "1 if the stream has stopped coming", labels, stream.getBoolean("idle", false) ? 1 : 0);
        out.gauge("stream_rate_hertz", "Payloads a second, as measured", labels, stream.getNumber("rate"));
        out.gauge(
                "stream_delay_seconds",
                "From the last payload's timestamp to its arrival",
                labels,
                delay == null ? null : delay.doubleValue() / 1e6);
    }

    private void receiver(JsonObject receiver) {
        Labels labels = Labels.of("receiver", receiver.getString("name"));
        JsonObject stats = object(receiver, "stats");
        JsonArray transmitters = receiver.getJsonArray("transmitters");
        out.gauge(
                "receiver_transmitters",
                "Transmitters known",
                labels,
                transmitters == null ? null : transmitters.size());
        out.gauge("receiver_buffered_bytes", "Bytes not yet written", labels, stats.getNumber("bufferedBytes"));
        out.counter("receiver_payloads", "Whole payloads received", labels, stats.getNumber("payloads"));
        out.counter("receiver_bytes", "Bytes of whole payloads received", labels, stats.getNumber("bytes"));
        out.counter("receiver_packets", "Packets received", labels, stats.getNumber("packets"));
        out.counter("receiver_late_payloads", "Payloads that came late", labels, stats.getNumber("late"));
        out.counter("receiver_failed_payloads", "Payloads that failed", labels, stats.getNumber("failed"));
        health("receiver_health", labels, receiver);
        byCause("receiver_failures", labels, RECEIVE_CAUSES, stats);
        out.counter(
                "receiver_filtered_payloads",
                "Payloads that its stream or format left out",
                labels,
                stats.getNumber("filtered"));
        out.counter(
                "receiver_reader_missed_payloads",
                "Payloads that slow readers missed",
                labels,
                stats.getNumber("missedByReaders"));
        JsonObject streams = object(receiver, "streams");
        streams.fieldNames().forEach(id -> stream(labels.add("stream", id), object(streams, id)));
        byKey("receiver_dropped_packets", "Packets and datagrams ignored", labels, "reason", object(stats, "dropped"));
    }

    private void link(LinkStatus status) {
        Link link = status.snapshot().link();
        Labels labels = Labels.of("link", link.name(), "kind", link.kind().toString());
        for (Health.Verdict verdict : Health.Verdict.values()) {
            int now = verdict == status.health().verdict() ? 1 : 0;
            out.gauge("link_health", "1 for the link's verdict", labels.add("health", verdict.toString()), now);
        }
        int unavailable = status.snapshot().unavailable().size();
        out.gauge("link_unavailable", "Counters and groups that cannot be read", labels, unavailable);
        for (Counter counter : status.snapshot().counters()) {
            CounterKey key = counter.key();
            Labels at = labels.merge(
                    Labels.of("port", Objects.toString(key.port(), ""), "group", key.group(), "counter", key.name()));
            if (counter.isLevel()) {
                out.gauge("link_level", "A link's figures that also fall", at, counter.value());
            } else if (counter.countsData()) {
                out.counter("link_bytes", "A link's data counters, in bytes", at, counter.bytes());
            } else {
                out.counter("link_events", "A link's counters of packets, operations and errors", at, counter.value());
            }
            if (counter.saturated()) {
                out.gauge("link_saturated", "1 for a counter that is stuck at its ceiling", at, 1);
            }
        }
    }

    private void byKey(String name, String help, Labels labels, String label, JsonObject counts) {
        counts.fieldNames().forEach(key -> out.counter(name, help, labels.add(label, key), counts.getNumber(key)));
    }

    private static JsonObject object(JsonObject parent, String field) {
        return Objects.requireNonNullElseGet(parent.getJsonObject(field), JsonObject::new);
    }
}
