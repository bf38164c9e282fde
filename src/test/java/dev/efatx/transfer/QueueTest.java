package dev.efatx.transfer;

import static dev.efatx.testing.Samples.bytes;
import static dev.efatx.testing.Samples.eventually;
import static dev.efatx.testing.Samples.freeUdpPort;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class QueueTest extends OnEachFabric {
    private static final int QUEUE = 64 * 1024;
    private static final String SMALL = "'queueSize':" + QUEUE;

    @Test
    void theLevelGoesFromEmptyToFullAndAFullQueueSlowsTheCaller() {
        int port = freeUdpPort();
        String endpoint = endpoint("e", port, SMALL);
        assertThat(field(endpoint, "queueLevel")).isEqualTo("empty");
        submit(endpoint, bytes(1, QUEUE / 2));
        assertThat(field(endpoint, "queueLevel")).isEqualTo("intermediate");
        submit(endpoint, bytes(2, QUEUE / 2));
        assertThat(field(endpoint, "queueLevel")).isEqualTo("full");

        CompletableFuture<Api.Reply> slowed = api.begin("POST", endpoint + "/payloads", bytes(3, 1));
        assertThat(stat(endpoint, "accepted")).isEqualTo(2);
        receiverAt(port);
        slowed.join().expect(200);
        assertThat(field(endpoint, "queueLevel")).isEqualTo("empty");
        assertOutput(bytes(1, QUEUE / 2), bytes(2, QUEUE / 2), bytes(3, 1));
    }

    @Test
    void twoUploadsThatEachNearlyFillTheQueueBothFinish() throws IOException {
        String endpoint = pair(SMALL);
        byte[] one = bytes(1, QUEUE - 100);
        byte[] two = bytes(2, QUEUE - 100);
        try (RawRequest first = RawRequest.sized(api, endpoint + "/payloads", one.length);
                RawRequest second = RawRequest.sized(api, endpoint + "/payloads", two.length)) {
            first.send(one, 0, QUEUE / 2);
            second.send(two, 0, QUEUE / 2);
            second.send(two, QUEUE / 2, two.length);
            first.send(one, QUEUE / 2, one.length);
            first.reply().expect(200);
            second.reply().expect(200);
        }
        if (Arrays.equals(written(), 0, one.length, one, 0, one.length)) {
            assertOutput(one, two);
        } else {
            assertOutput(two, one);
        }
    }

    @Test
    void stalledUploadsHoldUpNoOther() throws IOException {
        String endpoint = pair(SMALL);
        byte[] slow = bytes(1, QUEUE * 3 / 4);
        try (RawRequest first = RawRequest.sized(api, endpoint + "/payloads", slow.length)
                        .send(slow, 0, 10);
                RawRequest second = RawRequest.sized(api, endpoint + "/payloads", slow.length)
                        .send(slow, 0, 10)) {

            byte[] body = bytes(2, 4 * QUEUE);
            api.post(endpoint + "/stream?payloadSize=4096", body).expect(200);
            assertOutput(body);

            first.send(slow, 10, slow.length);
            second.send(slow, 10, slow.length);
            first.reply().expect(200);
            second.reply().expect(200);
            assertOutput(body, slow, slow);
        }
    }

    @Test
    void aCallerWhoFindsNoRoomForTheWholeTimeoutGets429() throws IOException {
        String endpoint = endpoint("e", freeUdpPort(), SMALL + ",'timeout':'100ms'");
        byte[] payload = bytes(1, QUEUE);
        List<RawRequest> stalled = new ArrayList<>();
        try {
            // Four are moved out of the way, which is the limit. The fifth gets the whole queue, and keeps it.
            // One that times out while the others move is not counted, so they keep coming.
            eventually().untilAsserted(() -> {
                stalled.add(RawRequest.sized(api, endpoint + "/payloads", QUEUE).send(payload, 0, QUEUE - 1));
                assertThat(stalled).hasSizeGreaterThan(5);
                api.post(endpoint + "/payloads", bytes(2, 10)).refused(429, "queue-full", "100ms");
            });
        } finally {
            for (RawRequest each : stalled) {
                each.close();
            }
        }
    }

    @Test
    void anUploadThatBreaksOffSendsNoPartialPayloadAndFreesItsRoom() throws IOException {
        String endpoint = pair(SMALL);
        byte[] body = bytes(1, QUEUE);
        try (RawRequest stream = RawRequest.sized(api, endpoint + "/stream?payloadSize=20000", QUEUE)) {
            stream.send(body, 0, 50_000);
            awaitStat(endpoint, "delivered", 2);
        }
        try (RawRequest sized = RawRequest.sized(api, endpoint + "/payloads", QUEUE);
                RawRequest chunked = RawRequest.chunked(api, endpoint + "/payloads")) {
            sized.send(body, 0, QUEUE - 1);
            chunked.chunk(body, 0, 1000);
        }
        deliver(endpoint, bytes(2, QUEUE));
        assertThat(stat(endpoint, "accepted")).isEqualTo(3);
        assertOutput(Arrays.copyOf(body, 40_000), bytes(2, QUEUE));
    }

    @Test
    void stoppingAnswersThoseWhoWaitForRoomOrAreStillUploading() throws IOException {
        String endpoint = endpoint("e", freeUdpPort(), SMALL);
        byte[] payload = bytes(1, QUEUE);
        submit(endpoint, payload);
        try (RawRequest first =
                        RawRequest.sized(api, endpoint + "/payloads", QUEUE).send(payload, 0, 10);
                RawRequest second =
                        RawRequest.sized(api, endpoint + "/payloads", QUEUE).send(payload, 0, 10)) {
            awaitFull(endpoint);
            api.post(endpoint + "/stop").expect(200);
            first.reply().refused(409, "stopped");
            second.reply().refused(409, "stopped");
        }
        assertThat(field(endpoint, "queueLevel")).isEqualTo("empty");
    }

    private void awaitFull(String endpoint) {
        eventually().until(() -> field(endpoint, "queueLevel").equals("full"));
    }
}
