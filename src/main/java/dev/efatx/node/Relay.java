package dev.efatx.node;

import dev.efatx.api.EfatxException;
import dev.efatx.core.Problem;
import dev.efatx.rx.output.Handover;
import dev.efatx.rx.output.Output;
import dev.efatx.tx.EndpointHandle;
import dev.efatx.tx.input.Upload;
import dev.efatx.tx.input.Writer;
import io.vertx.core.Future;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Sends a receiver's payloads on through an endpoint. Unless that is live, a payload is written once its outcome there is good. */
final class Relay implements Output {
    private final EndpointHandle endpoint;
    private long refusedAt = System.nanoTime() - TimeUnit.SECONDS.toNanos(1);
    private final Writer writer;
    private final boolean lossless;
    private final @Nullable Integer stream;
    private @Nullable Upload upload;
    private long earlier;

    Relay(EndpointHandle endpoint) {
        this.endpoint = endpoint;
        writer = endpoint.writer();
        lossless = !endpoint.spec().live();
        stream = Objects.requireNonNull(endpoint.spec().source()).stream();
    }

    @Override
    public boolean isLossless() {
        return lossless;
    }

    @Override
    public @Nullable Integer stream() {
        return stream;
    }

    @Override
    public void write(Handover payloads) {
        List<Integer> wanted = IntStream.range(0, payloads.size())
                .filter(i -> !payloads.isCancelled(i))
                .boxed()
                .toList();
        earlier = progress();
        upload = null;
        try {
            upload = writer.relay(
                    wanted.stream().map(payloads::info).toList(),
                    wanted.stream().map(payloads::bytes).toList());
        } catch (EfatxException refusal) {
            payloads.finish(error(refusal));
            return;
        }
        if (!lossless) {
            Upload live = upload;
            // One that is refused must not take the rest with it.
            live.accepted()
                    .onFailure(this::tell)
                    .onComplete(_ -> payloads.finish(
                            null,
                            live.payloads() < wanted.size() ? wanted.get((int) live.payloads()) + 1 : payloads.size()));
            return;
        }
        upload.result().onSuccess(stats -> {
            wanted.subList(0, (int) stats.unbroken()).forEach(payloads::written);
            payloads.finish(stats.error() == null ? null : error(stats.error()));
        });
    }

    @Override
    public long progress() {
        return earlier + (upload == null ? 0 : upload.settled());
    }

    /** What it has been handed still goes, or fails within the endpoint's timeout. */
    @Override
    public Future<Void> close() {
        return upload == null
                ? Future.succeededFuture()
                : upload.accepted().otherwiseEmpty().mapEmpty();
    }

    /** Nobody waits for a live relay's answer, so its endpoint has the error, at most once a second. */
    private synchronized void tell(Throwable refusal) {
        if (System.nanoTime() - refusedAt >= TimeUnit.SECONDS.toNanos(1)) {
            refusedAt = System.nanoTime();
            endpoint.refused(refusal);
        }
    }

    private String error(Throwable why) {
        return "the relay through endpoint " + endpoint.name() + " failed: " + Problem.detail(why);
    }
}
