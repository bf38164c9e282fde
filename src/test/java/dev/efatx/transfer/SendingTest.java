package dev.efatx.transfer;

import static dev.efatx.testing.Samples.bytes;
import static dev.efatx.testing.Samples.eventually;
import static dev.efatx.testing.Samples.freeUdpPort;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.URI;
import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class SendingTest extends OnEachFabric {
    private static final int FIRST_HEADER = 55;
    private static final int LATER_HEADER = 21;

    @Test
    void sizesAroundPacketBoundariesArriveByteForByte() {
        String endpoint = pair("");
        int packet = api.get(endpoint).json().getInteger("packetSize");
        int one = packet - FIRST_HEADER;
        int two = one + packet - LATER_HEADER;
        int[][] packetsBySize = {
            {1, 1},
            {one - 1, 1},
            {one, 1},
            {one + 1, 2},
            {packet - 1, 2},
            {packet, 2},
            {packet + 1, 2},
            {two - 1, 2},
            {two, 2},
            {two + 1, 3},
            {two + 18 * (two - one), 20}
        };
        List<byte[]> sent = new ArrayList<>();
        for (int[] expected : packetsBySize) {
            sent.add(bytes(sent.size(), expected[0]));
            assertThat(deliver(endpoint, sent.getLast()).getInteger("packets"))
                    .as("packets of %d bytes", expected[0])
                    .isEqualTo(expected[1]);
        }
        byte[] all = Samples.joined(sent);
        assertOutput(all);
        JsonObject stats = api.stats(endpoint);
        assertThat(stats.getInteger("delivered")).isEqualTo(sent.size());
        assertThat(stats.getInteger("bytes")).isEqualTo(all.length);
        assertThat(stats.getInteger("packets"))
                .isEqualTo(Arrays.stream(packetsBySize)
                        .mapToInt(expected -> expected[1])
                        .sum());
        assertThat(stats.getString("lastPayloadAt")).isNotNull();
        assertThat(stats.getJsonObject("latencyMicros").getLong("p50")).isPositive();
    }

    @Test
    void theSmallestPacketsWithoutAChecksumCarryAPayloadToo() {
        String endpoint = pair("'packetSize':128,'checksum':false,'batch':{'packets':3}");
        byte[] payload = bytes(1, 30_000);
        assertThat(deliver(endpoint, payload).getInteger("packets")).isEqualTo(281);
        assertOutput(payload);
    }

    @Test
    void aPayloadPostedBeforeTheReceiverExistsWaitsForIt() {
        int port = freeUdpPort();
        String endpoint = endpoint("e", port, "");
        CompletableFuture<Api.Reply> answer = api.begin("PUT", endpoint + "/payloads", bytes(1, 50_000));
        awaitStat(endpoint, "pending", 1);
        assertThat(field(endpoint, "state")).isEqualTo("connecting");
        receiverAt(port);
        assertThat(answer.join().expect(200).json().getString("outcome")).isEqualTo("delivered");
        assertOutput(bytes(1, 50_000));
    }

    @Test
    void anOutcomeCanBeFetchedLaterByItsId() {
        int port = receiver("");
        String endpoint = connected("e", port, HOLDING);
        String id = hold(endpoint, bytes(1, 10));
        assertThat(outcome(endpoint, id, "20ms")).isEqualTo("pending");
        api.get(endpoint + "/payloads/nonsense").refused(404, "not-found", "nonsense");
        api.get(endpoint + "/payloads/" + id + "7").refused(404, "not-found");
        api.get(endpoint("other", port, "") + "/payloads/" + id).refused(404, "not-found");

        CompletableFuture<Api.Reply> waiting =
                api.begin("GET", endpoint + "/payloads/" + id + "?timeout=50s", new byte[0]);
        api.post(endpoint + "/flush").expect(200);
        JsonObject outcome = waiting.join().expect(200).json();
        assertThat(outcome.getMap())
                .containsEntry("id", id)
                .containsEntry("outcome", "delivered")
                .containsEntry("bytes", 10)
                .containsEntry("late", false);
        assertThat(api.get(endpoint + "/payloads/" + id).json()).isEqualTo(outcome);
    }

    @Test
    void onlyTheLast65536OutcomesAreKeptAndPayloadNumbersWrapUnharmed() {
        String endpoint = pair("");
        byte[] body = bytes(1, 3 * 65_535);
        String first = deliver(endpoint, bytes(2, 5)).getString("id");
        assertThat(api.post(endpoint + "/stream?payloadSize=3", body)
                        .expect(200)
                        .json()
                        .getInteger("delivered"))
                .isEqualTo(65_535);
        assertThat(outcome(endpoint, first)).isEqualTo("delivered");
        deliver(endpoint, bytes(3, 5));
        api.get(endpoint + "/payloads/" + first).refused(410, "gone", "65536");
        assertOutput(bytes(2, 5), body, bytes(3, 5));
    }

    @Test
    void aStreamIsCutIntoPayloadsOfOneMibOrTheSizeAskedFor() {
        String endpoint = pair("'queueSize':'1MiB'");
        byte[] body = bytes(1, (2 << 20) + 17);
        assertThat(api.post(endpoint + "/stream", body).expect(200).json().getMap())
                .containsEntry("payloads", 3)
                .containsEntry("delivered", 3)
                .containsEntry("failed", 0)
                .containsEntry("bytes", body.length);
        assertThat(api.begin("PUT", endpoint + "/stream?payloadSize=1000", bytes(2, 10_000))
                        .join()
                        .expect(200)
                        .json()
                        .getInteger("payloads"))
                .isEqualTo(10);
        assertOutput(body, bytes(2, 10_000));
    }

    @Test
    void aPacedStreamIsNeverEarly() {
        String endpoint = pair("");
        long start = System.nanoTime();
        assertThat(api.post(endpoint + "/stream?payloadSize=100&rate=50", bytes(1, 1100))
                        .expect(200)
                        .json()
                        .getInteger("delivered"))
                .isEqualTo(11);
        assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(200_000_000L);
        assertOutput(bytes(1, 1100));
    }

    @Test
    void aChunkedBodyIsOnePayload() throws IOException {
        String endpoint = pair("'queueSize':'100KiB'");
        byte[] body = bytes(1, 100 * 1024);
        try (RawRequest request = RawRequest.chunked(api, endpoint + "/payloads")) {
            request.chunk(body, 0, 1)
                    .chunk(body, 1, 70_000)
                    .chunk(body, 70_000, body.length)
                    .chunk(body, 0, 0);
            assertThat(request.reply().expect(200).json().getInteger("bytes")).isEqualTo(body.length);
        }
        try (RawRequest request = RawRequest.chunked(api, endpoint + "/payloads")) {
            request.chunk(body, 0, body.length).chunk(body, 0, 1).reply().refused(413, "too-large", "queueSize");
        }
        try (RawRequest request = RawRequest.chunked(api, endpoint + "/payloads")) {
            request.chunk(body, 0, 0).reply().refused(400, "empty-payload");
        }
        assertThat(stat(endpoint, "accepted")).isEqualTo(1);
        assertOutput(body);
    }

    @Test
    void aPayloadTooLargeForQueueOrPeerIsRefusedBeforeItsBody() throws IOException {
        String endpoint = connected("e", receiver("'maxPayloadSize':5000"), "'queueSize':10000");
        try (RawRequest request = RawRequest.sized(api, endpoint + "/payloads", 10_001)) {
            request.reply().refused(413, "too-large", "queueSize");
        }
        try (RawRequest request = RawRequest.sized(api, endpoint + "/payloads", 5001)) {
            request.reply().refused(413, "too-large", "maxPayloadSize");
        }
        api.post(endpoint + "/payloads").refused(400, "empty-payload");
        deliver(endpoint, bytes(1, 5000));
        assertThat(stat(endpoint, "accepted")).isEqualTo(1);
    }

    @Test
    void aPayloadAcceptedBeforeThePeersLimitIsKnownFailsAloneAsTooLarge() {
        int port = freeUdpPort();
        String endpoint = endpoint("e", port, "");
        List<String> ids = List.of(
                submit(endpoint, bytes(1, 100)), submit(endpoint, bytes(2, 5001)), submit(endpoint, bytes(3, 100)));
        receiver("'listen':'127.0.0.1:" + port + "','maxPayloadSize':5000");
        assertThat(ids).map(id -> outcome(endpoint, id)).containsExactly("delivered", "failed too-large", "delivered");
        assertThat(stat(endpoint, "resets")).isZero();
        assertOutput(bytes(1, 100), bytes(3, 100));
    }

    @Test
    void withNoReceiverAPayloadAndAStreamTimeOutWithoutAReset() {
        int port = freeUdpPort();
        String endpoint = endpoint("e", port, "'timeout':'100ms'");
        JsonObject failure = api.post(endpoint + "/payloads", bytes(1, 10))
                .refused(504, "timeout", "127.0.0.1:" + port, "is a receiver listening")
                .json();
        assertThat(outcome(endpoint, failure.getString("id"))).isEqualTo("failed timeout");

        JsonObject figures = api.post(endpoint + "/stream?payloadSize=10", bytes(1, 50))
                .refused(504, "timeout")
                .json();
        assertThat(figures.getInteger("failed")).isPositive().isEqualTo(figures.getInteger("payloads"));
        assertThat(stat(endpoint, "resets")).isZero();
    }

    @Test
    void aLiveEndpointDropsAtOnceWhileItHasNoPeerAndItsUploadsGoOn() {
        int port = freeUdpPort();
        String endpoint = endpoint("e", port, "'live':true");
        assertThat(api.post(endpoint + "/payloads", bytes(1, 10))
                        .expect(502)
                        .json()
                        .getString("cause"))
                .isEqualTo("dropped");
        assertThat(api.post(endpoint + "/stream?payloadSize=10", bytes(2, 50))
                        .expect(200)
                        .json()
                        .getInteger("failed"))
                .isEqualTo(5);
        receiverAt(port);
        api.awaitState(endpoint, "connected");
        deliver(endpoint, bytes(3, 10));
        assertOutput(bytes(3, 10));
    }

    @Test
    void aLiveEndpointDropsWhatFindsItsQueueFull() {
        String endpoint = pair("'live':true,'queueSize':1024," + HOLDING);
        String held = hold(endpoint, bytes(1, 1000));
        assertThat(api.post(endpoint + "/payloads", bytes(2, 1000))
                        .expect(502)
                        .json()
                        .getString("cause"))
                .isEqualTo("dropped");
        api.post(endpoint + "/flush").expect(200);
        assertThat(outcome(endpoint, held)).isEqualTo("delivered");
        assertOutput(bytes(1, 1000));
    }

    @Test
    void aPayloadPastItsDeadlineIsLateAndWithDropLateIsNotSent() {
        int port = receiver("");
        assertThat(deliver(connected("e", port, "'deadline':'1us'"), bytes(1, 10))
                        .getBoolean("late"))
                .isTrue();
        assertThat(stat("/v1/endpoints/e", "late")).isEqualTo(1);

        String dropping = connected("d", port, "'deadline':'20ms','dropLate':true," + HOLDING);
        assertThat(outcome(dropping, hold(dropping, bytes(2, 10)))).isEqualTo("failed late");
        assertThat(stat(dropping, "packets")).isZero();
        assertOutput(bytes(1, 10));
    }

    @Test
    void aRegionIsSentInOrderWithCopiedPayloadsAlsoBeforeItIsRegistered() throws IOException {
        byte[] shared = bytes(1, 600_000);
        Path file = Files.write(folder.resolve("shared"), shared);
        api.put("/v1/regions/g", "{'path':'" + file + "'}").expect(201);
        String endpoint = pair(HOLDING);
        hold(endpoint, bytes(2, 10));
        api.post(endpoint + "/payloads?region=g&offset=5&length=20").expect(200);
        api.post(endpoint + "/payloads?region=g&offset=1&length=599999").expect(200);
        api.post(endpoint + "/payloads?region=g&offset=1&length=600000").refused(400, "out-of-bounds");
        api.delete("/v1/regions/g").expect(204);
        deliver(endpoint, bytes(3, 10));
        assertOutput(
                bytes(2, 10), Arrays.copyOfRange(shared, 5, 25), Arrays.copyOfRange(shared, 1, 600_000), bytes(3, 10));
    }

    @Test
    void eachWebSocketMessageIsAPayloadAndOutcomesComeBackInOrder() {
        String endpoint = pair("");
        List<JsonObject> outcomes = new CopyOnWriteArrayList<>();
        WebSocket socket = Api.CLIENT
                .newWebSocketBuilder()
                .buildAsync(
                        URI.create("ws://127.0.0.1:" + api.port() + endpoint + "/socket"), new WebSocket.Listener() {
                            private final StringBuilder message = new StringBuilder();

                            @Override
                            public CompletionStage<?> onText(WebSocket from, CharSequence text, boolean last) {
                                message.append(text);
                                if (last) {
                                    outcomes.add(new JsonObject(message.toString()));
                                    message.setLength(0);
                                }
                                return WebSocket.Listener.super.onText(from, text, last);
                            }
                        })
                .join();
        List<byte[]> sent = List.of(bytes(1, 300_000), bytes(2, 1), bytes(3, 9000));
        sent.forEach(
                payload -> socket.sendBinary(ByteBuffer.wrap(payload), true).join());
        eventually().until(() -> outcomes.size() == 3);
        socket.abort();
        assertThat(outcomes)
                .map(outcome -> outcome.getString("outcome") + " " + outcome.getInteger("bytes"))
                .containsExactly("delivered 300000", "delivered 1", "delivered 9000");
        assertOutput(Samples.joined(sent));
    }

    @Test
    void aSecondWriterOnAnAudioStreamIsRefusedUntilTheFirstEnds() throws IOException {
        String endpoint = pair("'streams':{'1':{'audio':{'order':'ST','sampleRate':48000}}}");
        byte[] twentyMillis = bytes(1, 960 * 2 * 3);
        try (RawRequest first = RawRequest.chunked(api, endpoint + "/stream")) {
            first.chunk(twentyMillis, 0, twentyMillis.length);
            awaitStat(endpoint, "delivered", 1);
            api.post(endpoint + "/stream", twentyMillis).refused(409, "stream-busy");
            first.chunk(twentyMillis, 0, 0).reply().expect(200);
        }
        api.post(endpoint + "/payloads?timestamp=1800000000:25&userData=18446744073709551615", twentyMillis)
                .expect(200);
        assertThat(api.get(RECEIVER)
                        .json()
                        .getJsonObject("streams")
                        .getJsonObject("1")
                        .getMap())
                .containsEntry("payloads", 2)
                .containsEntry("timestamp", "1800000000:000000025")
                .containsEntry("userData", "18446744073709551615");
    }

    @Test
    void aSourceSendsItsCountAndThenStops() {
        String endpoint = pair("'source':{'pattern':'counter','payloadSize':10000,'count':50}");
        awaitStat(endpoint, "delivered", 50);
        deliver(endpoint, bytes(1, 7));
        assertThat(stat(endpoint, "accepted")).isEqualTo(51);
        assertThat(written().length).isEqualTo(500_007);
    }
}
