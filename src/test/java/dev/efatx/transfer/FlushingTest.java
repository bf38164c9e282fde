package dev.efatx.transfer;

import static dev.efatx.testing.Samples.bytes;
import static dev.efatx.testing.Samples.freeUdpPort;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FlushingTest extends OnEachFabric {
    /** Four packets make a batch, and a payload of {@link #ONE_PACKET} bytes is too large to share one. */
    private static final String BATCH_OF_FOUR = "'packetSize':1000,'batch':{'packets':4,'linger':'600s'}";

    private static final int ONE_PACKET = 900;

    @Test
    void unflushedPayloadsWaitForAFlushAndThenShareOnePacket() {
        String endpoint = pair(HOLDING);
        List<byte[]> payloads = payloads(20, 100);
        List<String> ids =
                payloads.stream().map(payload -> hold(endpoint, payload)).toList();
        assertHeld(endpoint, ids.getFirst(), 0);
        assertOutput();

        api.post(endpoint + "/flush").expect(200);
        assertThat(ids).map(id -> outcome(endpoint, id)).containsOnly("delivered");
        assertThat(stat(endpoint, "packets")).isEqualTo(1);
        assertThat(stat(endpoint, "flushes")).isEqualTo(1);
        assertOutput(Samples.joined(payloads));
    }

    @Test
    void aFlushedPayloadNeverLingersAndTakesHeldOnesWithIt() {
        String endpoint = pair(HOLDING);
        String held = hold(endpoint, bytes(1, 100));
        deliver(endpoint, bytes(2, 100));
        assertThat(outcome(endpoint, held, "0s")).isEqualTo("delivered");
        assertHeld(endpoint, hold(endpoint, bytes(3, 100)), 1);
        assertOutput(bytes(1, 100), bytes(2, 100));
    }

    @Test
    void aFullBatchGoesAndWhatFollowsItIsHeldAgain() {
        String endpoint = pair(BATCH_OF_FOUR);
        List<byte[]> payloads = payloads(5, ONE_PACKET);
        List<String> three = payloads.subList(0, 3).stream()
                .map(payload -> hold(endpoint, payload))
                .toList();
        assertHeld(endpoint, three.getFirst(), 0);
        assertThat(outcome(endpoint, hold(endpoint, payloads.get(3)))).isEqualTo("delivered");
        assertHeld(endpoint, hold(endpoint, payloads.get(4)), 4);
        assertOutput(Samples.joined(payloads.subList(0, 4)));
    }

    @Test
    void onlyTheTailOfALargePayloadIsHeld() {
        String endpoint = pair(BATCH_OF_FOUR);
        byte[] tenPackets = bytes(1, 9500);
        String id = hold(endpoint, tenPackets);
        awaitStat(RECEIVER, "packets", 8);
        assertHeld(endpoint, id, 8);
        assertOutput();
        api.post(endpoint + "/flush").expect(200);
        assertThat(outcome(endpoint, id)).isEqualTo("delivered");
        assertOutput(tenPackets);
    }

    @Test
    void aHeldPayloadGoesWhenItsLingerHasPassed() {
        String endpoint = pair("'batch':{'linger':'150ms'}");
        JsonObject outcome = api.post(endpoint + "/payloads?flush=false", bytes(1, 100))
                .expect(200)
                .json();
        assertThat(outcome.getLong("latencyMicros")).isGreaterThanOrEqualTo(150_000);
        assertOutput(bytes(1, 100));
    }

    @Test
    void theEndOfAnUnflushedStreamIsAFlush() {
        String endpoint = pair(HOLDING);
        assertThat(api.post(endpoint + "/stream?payloadSize=100&flush=false", bytes(1, 1050))
                        .expect(200)
                        .json()
                        .getInteger("delivered"))
                .isEqualTo(11);
        assertOutput(bytes(1, 1050));
    }

    @Test
    void heldPayloadsGoWhenAnotherNeedsTheirRoom() {
        String endpoint = pair("'queueSize':1024," + HOLDING);
        hold(endpoint, bytes(1, 1000));
        deliver(endpoint, bytes(2, 1000));
        assertOutput(bytes(1, 1000), bytes(2, 1000));
    }

    @Test
    void flushedPayloadsThatAreAlreadyQueuedCoalesce() {
        int port = freeUdpPort();
        String endpoint = endpoint("e", port, "'packetSize':1000");
        List<byte[]> payloads = payloads(21, 100);
        List<String> ids =
                payloads.stream().map(payload -> submit(endpoint, payload)).toList();
        receiverAt(port);
        assertThat(outcome(endpoint, ids.getLast())).isEqualTo("delivered");
        // Each takes 24 bytes beside its own, so seven fit.
        assertThat(stat(endpoint, "packets")).isEqualTo(3);
        assertThat(stat(RECEIVER, "payloads")).isEqualTo(21);
        assertOutput(Samples.joined(payloads));
    }

    @Test
    void noBatchIsLongerThanItsSetting() {
        String endpoint = pair("'packetSize':1000,'batch':{'packets':2}");
        int packets = deliver(endpoint, bytes(1, 39_000)).getInteger("packets");
        assertThat(packets).isEqualTo(40);
        assertThat(stat(endpoint, "flushes")).isGreaterThanOrEqualTo(20);
    }

    /** The wait gives a payload that is wrongly let go its chance to show. */
    private void assertHeld(String endpoint, String id, long packetsSoFar) {
        assertThat(outcome(endpoint, id, "50ms")).isEqualTo("pending");
        assertThat(stat(endpoint, "packets")).isEqualTo(packetsSoFar);
    }

    private static List<byte[]> payloads(int count, int size) {
        return IntStream.range(0, count).mapToObj(seed -> bytes(seed, size)).toList();
    }
}
