package dev.efatx.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.api.Outcome;
import dev.efatx.api.SendOptions;
import dev.efatx.config.EndpointSpec;
import dev.efatx.core.FileRoots;
import dev.efatx.events.Events;
import dev.efatx.testing.Samples;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.Endpoints;
import dev.efatx.tx.input.Upload;
import dev.efatx.tx.input.Writer;
import dev.efatx.tx.path.State;
import dev.efatx.tx.queue.Result;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A process with one endpoint, and its producer's own record of what it sent and was told. */
final class Transmitter {
    /** A payload starts with its transmitter's number and its own. */
    static final int LABEL = 8;

    final SimulatedHost host;
    final List<Sent> sent = new ArrayList<>();

    /** The numbers of the payloads that receivers wrote, in that order. */
    final List<Integer> output = new ArrayList<>();

    /** A payload, with its upload. */
    record Sent(int number, int size, Upload upload) {
        boolean isDelivered() {
            return upload.outcome().succeeded() && upload.outcome().result().status() == Outcome.Status.DELIVERED;
        }
    }

    private final int number;
    private final EndpointSpec spec;
    private final Endpoints endpoints;
    private final List<String> accepted = new ArrayList<>();
    private final List<Result> outcomes = new ArrayList<>();
    private EndpointHandle handle;
    private Writer writer;
    private int open;

    Transmitter(int number, SimulatedHost host, Events events, JsonObject fields) {
        this.number = number;
        this.host = host;
        spec = Scene.spec(fields);
        endpoints = Scene.endpoints(host, events);
    }

    /** Creates the endpoint, or replaces it. */
    Future<?> put() {
        return endpoints.put("e", spec, FileRoots.ANYWHERE, true).onSuccess(created -> {
            handle = created;
            writer = created.writer();
        });
    }

    Future<?> delete() {
        return endpoints.delete("e", "the simulation is over");
    }

    EndpointHandle handle() {
        return handle;
    }

    /** Payloads that have neither been refused nor got their outcome. */
    int open() {
        return open;
    }

    boolean isRunning() {
        return !host.isUnplugged() && handle != null && handle.state() != State.STOPPED;
    }

    Sent send(int size, boolean flush) {
        Upload upload = writer.send(Buffer.buffer(content(sent.size(), size)), SendOptions.DEFAULT.withFlush(flush));
        open++;
        upload.accepted().onSuccess(accepted::add);
        upload.outcome().onSuccess(outcomes::add).onComplete(_ -> open--);
        sent.add(new Sent(sent.size(), size, upload));
        return sent.getLast();
    }

    void written(byte[] payload) {
        int payloadNumber = ByteBuffer.wrap(payload).getInt(Integer.BYTES);
        assertThat(payload)
                .as("an output payload")
                .isEqualTo(content(payloadNumber, sent.get(payloadNumber).size()));
        output.add(payloadNumber);
    }

    /** The promises that hold whatever happens, once nothing is pending. */
    void check(JsonObject stats) {
        assertThat(outcomes)
                .map(Result::id)
                .as("outcomes, in the order accepted")
                .isEqualTo(accepted);
        List<Integer> delivered =
                sent.stream().filter(Sent::isDelivered).map(Sent::number).toList();
        assertThat(output).as("the output").isSorted().doesNotHaveDuplicates().containsAll(delivered);
        assertThat(stats.getMap())
                .containsEntry("accepted", (long) accepted.size())
                .containsEntry("delivered", (long) delivered.size())
                .containsEntry("sent", 0L)
                .containsEntry("failed", (long) accepted.size() - delivered.size())
                .containsEntry("pending", 0L)
                .containsEntry(
                        "bytes",
                        sent.stream()
                                .filter(Sent::isDelivered)
                                .mapToLong(Sent::size)
                                .sum());
    }

    private byte[] content(int payloadNumber, int size) {
        return ByteBuffer.wrap(Samples.bytes((long) number << 32 | payloadNumber, size))
                .putInt(number)
                .putInt(payloadNumber)
                .array();
    }
}
