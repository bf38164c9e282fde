package dev.efatx.config;

import dev.efatx.api.EfatxException;
import dev.efatx.core.Problem;
import dev.efatx.core.Rate;
import dev.efatx.core.Values;
import dev.efatx.memory.Heap;
import dev.efatx.wire.ExtraData;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's built-in input: a pattern, a file, or a receiver to relay.
 *
 * @param payloadSize null for the stream's own, or the default
 * @param count payloads for each stream; null for no end
 * @param stream the one stream to feed; null for all that the source suits
 * @param pace false to send video and audio flat out instead of at their own rate
 */
public record SourceSpec(
        @Nullable Pattern pattern,
        @Nullable Path file,
        @Setting(reader = "name") @Nullable String receiver,
        @Nullable PayloadFormat format,
        @Nullable Boolean loop,

        @Setting(size = true, min = "1", max = "1GiB") @Nullable
        Integer payloadSize,

        @Nullable Rate rate,
        @Setting(min = "1") @Nullable Long count,
        @Setting(max = "65535") @Nullable Integer stream,
        @Setting(or = "true") boolean pace) {

    /** What a source makes up. */
    public enum Pattern {
        COUNTER,
        BARS,
        TONE;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public SourceSpec {
        if (java.util.stream.Stream.of(pattern, file, receiver)
                        .filter(Objects::nonNull)
                        .count()
                != 1) {
            throw Binder.invalid(
                    "pattern",
                    "or file or receiver must be given, and only one of them (a patch sets the other to null)");
        }
        if (format != null && file == null) {
            throw Binder.invalid("format", "needs a file");
        }
        if (count != null && format != null && format.isContainer()) {
            throw Binder.invalid("count", "does not go with format " + format + ", which is sent whole");
        }
        if (receiver != null && (payloadSize != null || rate != null || count != null)) {
            throw Binder.invalid("receiver", "is relayed as it comes, without payloadSize, rate or count");
        }
        if (file == null && Boolean.TRUE.equals(loop)) {
            throw Binder.invalid("loop", "needs a file; a pattern runs until its count");
        }
        loop = file == null ? null : Boolean.TRUE.equals(loop);
    }

    static String name(String text) {
        return Values.name(text);
    }

    public PayloadFormat fileFormat() {
        return Objects.requireNonNullElse(format, PayloadFormat.CDI);
    }

    public boolean loops() {
        return Boolean.TRUE.equals(loop);
    }

    /** Refuses an endpoint that it does not suit. */
    void check(Sizes sizes) {
        Map<Integer, StreamSpec> streams = sizes.streams();
        if (receiver != null && !streams.isEmpty()) {
            throw Binder.invalid("streams", "cannot be declared for a relay, whose payloads keep their own");
        }
        if (receiver != null || fileFormat().isContainer()) {
            return;
        }
        if (stream != null && !streams.containsKey(stream)) {
            throw Binder.invalid(
                    "source.stream", "is " + stream + ", but the endpoint's streams are " + streams.keySet());
        }
        if (file != null && stream == null && streams.size() > 1) {
            throw Binder.invalid(
                    "source.stream", "must say which of the streams " + streams.keySet() + " the file is for");
        }
        if (pattern == Pattern.TONE && streamsFed(streams).stream().noneMatch(streams::containsKey)) {
            throw Binder.invalid("source.pattern", "tone needs an audio stream");
        }
        try {
            long needed = streamsFed(streams).stream()
                    .mapToLong(id -> Heap.cost(sizes.ofSource(this, id)))
                    .sum();
            if (needed > Heap.cost(sizes.queueSize())) {
                throw Problem.TOO_LARGE.because(
                        "one payload of each stream takes " + needed + " bytes: raise queueSize");
            }
        } catch (EfatxException e) {
            throw Binder.invalid("source", "does not suit the endpoint: " + e.getMessage());
        }
    }

    /** The ids of the streams that it feeds; the raw stream's if the endpoint has none. */
    public List<Integer> streamsFed(Map<Integer, StreamSpec> streams) {
        if (streams.isEmpty()) {
            return List.of(ExtraData.RAW);
        }
        return streams.entrySet().stream()
                .filter(entry -> stream == null || stream.equals(entry.getKey()))
                .filter(entry -> pattern != Pattern.TONE || entry.getValue().format() instanceof Format.Audio)
                .map(Map.Entry::getKey)
                .toList();
    }
}
