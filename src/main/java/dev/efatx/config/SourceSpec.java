package dev.efatx.config;

import dev.efatx.core.Rate;
import dev.efatx.core.Values;
import dev.efatx.wire.ExtraData;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's built-in input: a pattern, or a file.
 *
 * @param payloadSize null for the stream's own, or the default
 * @param count payloads for each stream; null for no end
 * @param stream the one stream to feed; null for all that the source suits
 * @param pace false to send video and audio flat out instead of at their own rate
 */
public record SourceSpec(
        @Nullable Pattern pattern,
        @Nullable Path file,
        boolean loop,
        @Nullable Integer payloadSize,
        @Nullable Rate rate,
        @Nullable Long count,
        @Nullable Integer stream,
        boolean pace) {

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

    static SourceSpec read(Fields fields, Map<Integer, StreamSpec> streams) {
        fields.only("pattern", "file", "loop", "payloadSize", "rate", "count", "stream", "pace");
        SourceSpec source = new SourceSpec(
                fields.optional("pattern", text -> Values.choice(text, List.of(Pattern.values()))),
                fields.optional("file", Values::path),
                fields.flag("loop", false),
                fields.has("payloadSize") ? (int) fields.size("payloadSize", 1, EndpointSpec.LARGEST_QUEUE, 0) : null,
                fields.optional("rate", Rate::parse),
                fields.optional("count", text -> Values.integer(text, 1, Long.MAX_VALUE)),
                fields.optional("stream", StreamSpec::id),
                fields.flag("pace", true));
        if ((source.pattern == null) == (source.file == null)) {
            throw fields.invalid("pattern", "or file must be given, and only one of them");
        }
        if (source.loop && source.file == null) {
            throw fields.invalid("loop", "needs a file; a pattern runs until its count");
        }
        if (source.stream != null && !streams.containsKey(source.stream)) {
            throw fields.invalid(
                    "stream", "is " + source.stream + ", but the endpoint's streams are " + streams.keySet());
        }
        if (source.file != null && source.stream == null && streams.size() > 1) {
            throw fields.invalid("stream", "must say which of the streams " + streams.keySet() + " the file is for");
        }
        if (source.pattern == Pattern.TONE
                && source.streamsFed(streams).stream().noneMatch(streams::containsKey)) {
            throw fields.invalid("pattern", "tone needs an audio stream");
        }
        return source;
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

    JsonObject toJson() {
        return Values.present(new JsonObject()
                .put("pattern", Values.text(pattern))
                .put("file", Values.text(file))
                .put("loop", file == null ? null : loop)
                .put("payloadSize", payloadSize)
                .put("rate", Values.text(rate))
                .put("count", count)
                .put("stream", stream)
                .put("pace", pace));
    }
}
