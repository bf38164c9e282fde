package dev.efatx.transfer;

import static dev.efatx.testing.Samples.bytes;
import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.fabric.Fabric;
import dev.efatx.strict.Faults;
import dev.efatx.strict.Faults.Place;
import dev.efatx.strict.Faults.Wire;
import dev.efatx.strict.StrictFabric;
import dev.efatx.testing.Api;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What only EFA would do to us, done by the strict fabric. */
class FabricFaultsTest extends Rig {
    private final StrictFabric strict = new StrictFabric(3);
    private final Faults faults = strict.faults();

    @Override
    Fabric fabric() {
        return strict;
    }

    @Override
    void checkFabric() {
        OnEachFabric.assertClean(strict);
    }

    @AfterEach
    void letClosesEnd() {
        faults.releaseCloses();
    }

    @ParameterizedTest
    @CsvSource({
        "15, security group",
        "13, security group",
        "4124, never shook hands",
        "4126, never shook hands",
        "9, exited or restarted",
        "8, reset the connection",
        "10, no buffers posted",
        "6, lower packetSize",
        "11, lower packetSize",
        "5, bug in efatx",
        "1, flushed"
    })
    void aFailedCompletionFailsThePayloadPublishesItsHintAndIsSurvived(int errno, String hint) {
        String endpoint = pair("");
        faults.inject(Place.SEND_COMPLETION, errno);
        assertThat(api.post(endpoint + "/payloads", bytes(1, 200_000))
                        .refused(502, "payload-failed", hint)
                        .json()
                        .getString("cause"))
                .isEqualTo("connection-lost");

        JsonObject error = awaitError("endpoints/e", "connection-lost");
        assertThat(error.getMap())
                .containsEntry("type", "errors")
                .containsEntry("operation", "send")
                .containsEntry("providerText", Faults.text(errno));
        assertThat(error.getString("hint")).contains(hint);
        assertRecovers(endpoint);
    }

    @ParameterizedTest
    @CsvSource({"NULL_CONTEXT, connection-lost", "TRANSMITTER_EVENT, fabric"})
    void anErrorOfNoOperationFailsAllThatIsPending(Place place, String cause) {
        String endpoint = pair(HOLDING);
        List<String> ids = List.of(hold(endpoint, bytes(1, 10)), hold(endpoint, bytes(2, 10)));
        faults.inject(place, 4126);
        assertThat(ids).map(id -> outcome(endpoint, id)).containsOnly("failed " + cause);
        assertThat(awaitError("endpoints/e", cause).getString("providerText")).isEqualTo(Faults.text(4126));
        assertRecovers(endpoint);
    }

    @Test
    void aPostThatFailsIsAFabricFailure() {
        String endpoint = pair("");
        faults.inject(Place.POST, 5);
        assertThat(outcome(endpoint, submit(endpoint, bytes(1, 10)))).isEqualTo("failed fabric");
        assertRecovers(endpoint);
    }

    @Test
    void anEventQueueErrorAtTheReceiverIsPublishedAndEndsTheConnection() {
        String endpoint = pair(HOLDING);
        String held = hold(endpoint, bytes(1, 10));
        faults.inject(Place.RECEIVER_EVENT, 4125);
        assertThat(outcome(endpoint, held)).isEqualTo("failed connection-lost");
        JsonObject error = awaitError("receivers/r", "fabric");
        assertThat(error.getString("providerText")).isEqualTo(Faults.text(4125));
        assertThat(error.getString("hint")).contains("FI_EFA_USE_ZCPY_RX=0");
        assertRecovers(endpoint);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 100_000})
    void aFlippedBitIsAChecksumFailureAndNoOutput(int size) {
        String endpoint = pair("");
        faults.flipBit();
        assertThat(outcome(endpoint, submit(endpoint, bytes(1, size)))).isEqualTo("failed checksum");
        awaitError("receivers/r", "checksum");
        assertRecovers(endpoint);
    }

    @Test
    void aCompletionIsNotADelivery() {
        String endpoint = pair("");
        faults.wire(Wire.SWALLOWS);
        String id = submit(endpoint, bytes(1, 20_000));
        awaitStat(endpoint, "packets", 3);
        eventually().until(() -> strict.sendsInFlight() == 0);
        assertThat(outcome(endpoint, id, "50ms")).isEqualTo("pending");
        api.delete(RECEIVER).expect(204);
        assertThat(outcome(endpoint, id)).isEqualTo("failed connection-lost");
        assertOutput();
    }

    @Test
    void sendsThatNeverCompleteTimeOutThoughThePeerAnswersPings() {
        String endpoint = pair("'timeout':'200ms'");
        faults.wire(Wire.STALLS);
        assertThat(timeOutOnceBegun(endpoint).getInteger("packets")).isEqualTo(1);
    }

    @Test
    void aBatchThatARefusalLeavesOpenIsEndedAsSoonAsTheFabricAllows() {
        String endpoint = pair("'packetSize':1000");
        faults.backOff();
        deliver(endpoint, bytes(1, 300_000));
        assertThat(stat(endpoint, "retries")).isPositive();
        assertOutput(bytes(1, 300_000));
    }

    /** The fabric itself checks, as the close returns, that what was in flight is still mapped and unchanged. */
    @ParameterizedTest
    @ValueSource(strings = {"reset", "stop", "replace", "delete"})
    void aCloseThatHangsKeepsItsMemoryAndHoldsUpNothing(String command) {
        int port = receiver("");
        String endpoint = connected("e", port, "'queueSize':'1MiB'");
        String neighbour = connected("n", port, "");
        faults.hangCloses();
        faults.wire(Wire.STALLS);
        CompletableFuture<Api.Reply> answer = api.begin("POST", endpoint + "/payloads", bytes(1, 400_000));
        awaitInFlight(endpoint);
        switch (command) {
            case "reset" -> api.post(endpoint + "/reset").expect(200);
            case "stop" -> {
                api.post(endpoint + "/stop").expect(200);
                api.post(endpoint + "/start").expect(200);
            }
            case "replace" -> api.put(endpoint, spec(port, "")).expect(200);
            default -> {
                api.delete(endpoint).expect(204);
                endpoint("e", port, "");
            }
        }
        answer.join().expect(502);
        eventually().until(() -> faults.hangingCloses() == 1);
        faults.wire(Wire.CARRIES);

        api.get("/healthz").expect(200);
        deliver(neighbour, bytes(2, 400_000));
        deliver(endpoint, bytes(3, 400_000));
        assertThat(faults.hangingCloses()).isEqualTo(1);

        faults.releaseCloses();
        deliver(endpoint, bytes(4, 1 << 20));
        assertOutput(bytes(2, 400_000), bytes(3, 400_000), bytes(4, 1 << 20));
    }

    @Test
    void anEndpointSaysWhyItStopsReconnectingAfterEightClosesThatHang() {
        String endpoint = pair("");
        faults.hangCloses();

        for (int hung = 1; hung <= 8; hung++) {
            api.awaitState(endpoint, "connected");
            faults.inject(Faults.Place.POST, 1);
            api.post(endpoint + "/payloads", new byte[1]).expect(502);
        }

        eventually()
                .until(() -> api.get(endpoint)
                        .json()
                        .getJsonObject("lastError")
                        .getString("detail")
                        .contains("8 connections to"));
        faults.releaseCloses();
        api.awaitState(endpoint, "connected");
    }

    @Test
    void aReceiverRefusesTransmittersAfterEightClosesThatHang() {
        String endpoint = pair("");
        faults.hangReceiversCloses();

        for (int hung = 1; hung <= 8; hung++) {
            api.awaitState(endpoint, "connected");
            api.post(endpoint + "/reset").expect(200);
            int expected = hung;
            eventually().until(() -> faults.hangingCloses() == expected);
        }
        // A close counts as hanging once it has taken a second.
        api.awaitState(endpoint, "connected");
        eventually().during(Duration.ofSeconds(1)).until(() -> faults.hangingCloses() >= 8);
        api.post(endpoint + "/reset").expect(200);

        assertThat(awaitError("endpoints/e", "refused").getString("detail")).contains("8 earlier connections");
        eventually().until(() -> faults.hangingCloses() == 9);
        faults.releaseCloses();
        api.awaitState(endpoint, "connected");
        deliver(endpoint, new byte[1]);
    }

    @Test
    void aRegionStaysInFlightUntilAHangingCloseReturns() throws IOException {
        Path file = Files.write(folder.resolve("shared"), bytes(1, 400_000));
        api.put("/v1/regions/g", "{'path':'" + file + "'}").expect(201);
        String endpoint = pair("");
        faults.hangCloses();
        faults.wire(Wire.STALLS);
        CompletableFuture<Api.Reply> answer =
                api.begin("POST", endpoint + "/payloads?region=g&length=400000", new byte[0]);
        awaitInFlight(endpoint);
        api.post(endpoint + "/stop").expect(200);
        answer.join().expect(502);
        eventually().until(() -> faults.hangingCloses() == 1);
        assertThat(api.get("/v1/regions/g").json().getInteger("inFlight")).isEqualTo(1);
        faults.releaseCloses();
        eventually().until(() -> api.get("/v1/regions/g").json().getInteger("inFlight") == 0);
    }

    /** The last probes of a handshake may complete after it, and must not meet a fault that is meant for a payload. */
    @Override
    String connected(String name, int port, String fields) {
        String path = super.connected(name, port, fields);
        eventually().until(() -> strict.sendsInFlight() == 0);
        return path;
    }

    private void awaitInFlight(String endpoint) {
        eventually().until(() -> stat(endpoint, "packets") > 0);
    }

    private void assertRecovers(String endpoint) {
        deliver(endpoint, bytes(9, 20_000));
        assertThat(stat(endpoint, "resets")).isEqualTo(1);
        assertOutput(bytes(9, 20_000));
    }
}
