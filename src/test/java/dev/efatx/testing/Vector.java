package dev.efatx.testing;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** A datagram or packet captured from the CDI SDK. */
public record Vector(String file, int index, JsonObject json) {
    private static final Path FOLDER = Path.of("src/test/resources/cdi-vectors");

    public static List<Vector> all() throws IOException {
        try (Stream<Path> files = Files.list(FOLDER)) {
            return files.map(file -> file.getFileName().toString())
                    .filter(name -> name.endsWith(".json"))
                    .sorted()
                    .flatMap(name -> of(name.replace(".json", "")).stream())
                    .toList();
        }
    }

    public static List<Vector> of(String file) {
        try {
            var packets = new JsonObject(Files.readString(FOLDER.resolve(file + ".json"))).getJsonArray("packets");
            return Stream.iterate(0, i -> i + 1)
                    .limit(packets.size())
                    .map(i -> new Vector(file, i, packets.getJsonObject(i)))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A payload of the SDK's counting pattern. */
    public static byte[] pattern(int stream, long count, int size) {
        ByteBuffer words = ByteBuffer.allocate(size + Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        words.putLong((long) stream << 56 | count);
        for (long word = 0; words.position() < size; word++) {
            words.putLong(word);
        }
        return Arrays.copyOf(words.array(), size);
    }

    public static String sha256(byte[] bytes) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    public boolean isDatagram() {
        return json.containsKey("hex");
    }

    /** A whole datagram, or a packet's header with its extra data. */
    public byte[] bytes() {
        return HexFormat.of().parseHex(json.getString(isDatagram() ? "hex" : "header_hex"));
    }

    public JsonObject fields() {
        return json.getJsonObject("fields");
    }

    public int field(String name) {
        return fields().getInteger(name);
    }

    public boolean isFirst() {
        return field("sequence") == 0;
    }

    /** A first packet's stream, which is -1 if it is raw. */
    public int stream() {
        return fields().getInteger("stream_id", -1);
    }

    public long timestampNanos() {
        return fields().getLong("ptp_seconds") * 1_000_000_000L + field("ptp_nanoseconds");
    }

    public long userData() {
        return Long.parseUnsignedLong(fields().getString("user_data_hex"), 16);
    }

    /** The whole payload that a first packet begins. Its user data holds its count. */
    public byte[] payload() {
        return pattern(stream(), userData() >> 8 & 0xff, field("total_size"));
    }

    @Override
    public String toString() {
        return file + "[" + index + "]";
    }
}
