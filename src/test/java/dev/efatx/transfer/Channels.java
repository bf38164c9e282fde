package dev.efatx.transfer;

import static dev.efatx.testing.Samples.eventually;

import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.Libfabric;
import dev.efatx.testing.Api;
import dev.efatx.testing.Recorded;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** What the tests of a live channel share: a small picture, and receivers that record. */
@Tag("transport")
abstract class Channels extends Rig {
    static final int FRAME = 64 * 36 * 2;
    static final long PERIOD = 20_000_000;
    static final String VIDEO = "'1':{'video':{'width':64,'height':36,'depth':8,'rate':50}}";
    static final String PICTURE = "'streams':{" + VIDEO + "}";
    static final String FILM = "'streams':{" + VIDEO + ",'2':{'audio':{}}}";

    @Override
    Fabric fabric() {
        return Libfabric.instance();
    }

    /** A receiver that writes records to a file of its name. */
    int recorder(String name) {
        return api.receiver(name, "'peerTimeout':'50s','format':'records','file':'" + folder.resolve(name) + "'");
    }

    List<Recorded> recorded(String name) {
        return Recorded.all(folder.resolve(name));
    }

    static String to(String name, int port) {
        return "'" + name + "':{'remote':'127.0.0.1:" + port + "'}";
    }

    /** An endpoint with these destinations, once each is connected. */
    String channel(String destinations, String fields) {
        String path = "/v1/endpoints/e";
        api.put(
                        path,
                        "{'timeout':'50s'," + (fields.contains("peerTimeout") ? "" : "'peerTimeout':'50s',")
                                + "'destinations':{" + destinations + "}," + fields + "}")
                .expect(201);
        eventually()
                .until(() -> api.get(path).json().getJsonObject("destinations").stream()
                        .allMatch(each -> ((JsonObject) each.getValue())
                                .getString("state")
                                .equals("connected")));
        return path;
    }

    JsonObject destination(String endpoint, String name) {
        return api.get(endpoint).json().getJsonObject("destinations").getJsonObject(name);
    }

    JsonObject stream(String receiver, int id) {
        return api.get("/v1/receivers/" + receiver)
                .json()
                .getJsonObject("streams")
                .getJsonObject("" + id, new JsonObject());
    }

    /** Frames that each begin with their number. */
    static byte[] frames(int first, int count) {
        ByteBuffer frames = ByteBuffer.allocate(count * FRAME);
        for (int number = first; number < first + count; number++) {
            frames.put(ByteBuffer.wrap(Samples.bytes(number, FRAME)).putInt(0, number));
        }
        return frames.array();
    }

    static List<Integer> numbers(List<Recorded> frames) {
        return frames.stream()
                .map(frame -> ByteBuffer.wrap(frame.bytes()).getInt())
                .toList();
    }

    static List<Integer> upTo(int count) {
        return IntStream.range(0, count).boxed().toList();
    }

    /** An upload that the test feeds, a few frames at a time. */
    final class Feed implements AutoCloseable {
        private final String endpoint;
        private final RawRequest request;
        int sent;

        Feed(String endpoint, String query) throws IOException {
            this.endpoint = endpoint;
            request = RawRequest.chunked(api, endpoint + "/stream" + query);
        }

        /** Returns once they have been accepted. */
        void send(int count) throws IOException {
            long before = stat(endpoint, "accepted");
            request.chunk(frames(sent, count), 0, count * FRAME);
            sent += count;
            eventually().until(() -> stat(endpoint, "accepted") >= before + count);
        }

        void sendUntil(BooleanSupplier condition) {
            eventually().until(() -> {
                send(2);
                return condition.getAsBoolean();
            });
        }

        Api.Reply end() throws IOException {
            request.chunk(new byte[0], 0, 0);
            return reply();
        }

        Api.Reply reply() throws IOException {
            return request.reply();
        }

        @Override
        public void close() throws IOException {
            request.close();
        }
    }
}
