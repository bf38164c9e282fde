package dev.efatx.testing;

import io.vertx.core.json.JsonObject;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** A payload of format {@code records}, read without the product's code. */
@SuppressWarnings("ArrayRecordComponent") // Never compared with equals.
public record Recorded(JsonObject line, byte[] bytes) {
    public static List<Recorded> all(Path file) {
        try (InputStream in = new BufferedInputStream(Files.newInputStream(file))) {
            return all(in);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static List<Recorded> all(InputStream in) throws IOException {
        List<Recorded> all = new ArrayList<>();
        for (Recorded next = next(in); next != null; next = next(in)) {
            all.add(next);
        }
        return all;
    }

    /** Null at the end, or within a record that is still being written. */
    public static Recorded next(InputStream in) throws IOException {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                return null;
            }
            text.write(next);
        }
        JsonObject line = new JsonObject(text.toString(StandardCharsets.UTF_8));
        byte[] bytes = in.readNBytes(line.getInteger("bytes"));
        return bytes.length < line.getInteger("bytes") ? null : new Recorded(line, bytes);
    }

    public static List<Recorded> of(List<Recorded> records, int stream) {
        return records.stream()
                .filter(record -> record.line.getInteger("stream") == stream)
                .toList();
    }

    public static byte[] joined(List<Recorded> records) {
        return Samples.joined(records.stream().map(Recorded::bytes).toList());
    }

    /** From each timestamp to the next. */
    public static List<Long> steps(List<Recorded> records) {
        return IntStream.range(1, records.size())
                .mapToObj(i -> records.get(i).nanos() - records.get(i - 1).nanos())
                .toList();
    }

    public long nanos() {
        return Long.parseLong(line.getString("timestamp").replace(":", ""));
    }

    /** All that a relay or a replay must keep. */
    public List<Object> content() {
        JsonObject kept = line.copy();
        kept.remove("transmitter");
        return List.of(kept, ByteBuffer.wrap(bytes));
    }
}
