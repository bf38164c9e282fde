package dev.efatx.tx.input;

import dev.efatx.api.EfatxException;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.PayloadFormat;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.json.JsonObject;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;

/** A fuzz target for the readers of containers, in the form that Jazzer takes. Any input is read or refused, and nothing else. */
public final class ContainerFuzzer {
    static final List<PayloadFormat> FORMATS = List.of(PayloadFormat.NUT, PayloadFormat.WAV, PayloadFormat.RECORDS);

    private static final EndpointSpec ENDPOINT = EndpointSpec.read(JsonObject.of("remote", "127.0.0.1:1"));

    private ContainerFuzzer() {}

    public static void fuzzerTestOneInput(byte[] body) {
        FORMATS.forEach(format -> read(format, body, () -> body.length));
    }

    /** What is found in a body that comes in chunks of these sizes: each payload, and then the refusal if there is one. */
    static List<Object> read(PayloadFormat format, byte[] body, IntSupplier chunkSizes) {
        List<Object> found = new ArrayList<>();
        Framer framer = Framing.of(ENDPOINT, format, null, null).framer();
        ByteBuf input = Unpooled.wrappedBuffer(body);
        ByteBuf chunk = Unpooled.EMPTY_BUFFER;
        try {
            while (true) {
                chunk = chunk.isReadable()
                        ? chunk
                        : input.readSlice(Math.min(input.readableBytes(), chunkSizes.getAsInt()));
                boolean ended = !chunk.isReadable();
                Piece piece = ended ? framer.end() : framer.next(chunk);
                if (piece == null && ended) {
                    return found;
                }
                if (piece == null) {
                    continue;
                }
                int wanted = piece.inputSize(piece.size());
                if (piece.literal() == null && wanted > chunk.readableBytes() + input.readableBytes()) {
                    throw Framer.cutOff("within a payload");
                }
                ByteBuffer payload = ByteBuffer.allocate(piece.size());
                for (int taken = 0; taken < wanted; ) {
                    chunk = chunk.isReadable() || piece.literal() != null
                            ? chunk
                            : input.readSlice(Math.min(input.readableBytes(), chunkSizes.getAsInt()));
                    ByteBuf from = piece.literal() != null ? piece.literal() : chunk;
                    int length = Math.min(from.readableBytes(), wanted - taken);
                    if (piece.repacker() == null) {
                        from.readBytes(payload.slice(taken, length));
                    } else {
                        piece.repacker().pack(from, taken, length, payload, 0);
                    }
                    taken += length;
                }
                found.add(Arrays.asList(piece.stream(), piece.pts(), piece.timestamp(), piece.config(), payload));
            }
        } catch (EfatxException refusal) {
            found.add(refusal.code());
            return found;
        }
    }
}
