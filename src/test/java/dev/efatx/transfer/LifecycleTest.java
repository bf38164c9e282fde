package dev.efatx.transfer;

import static dev.efatx.testing.Samples.bytes;
import static dev.efatx.testing.Samples.eventually;
import static dev.efatx.testing.Samples.freeUdpPort;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import dev.efatx.testing.Providers;
import io.vertx.core.json.JsonObject;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LifecycleTest extends OnEachFabric {
    private static final String ENDPOINT = "/v1/endpoints/e";

    private int port;
    private boolean listening;

    @Test
    void anEndpointShowsItsSpecAndPeerAndTheSameBodyChangesNothing() {
        port = receiver("");
        connected("e", port, HOLDING);
        String held = hold(ENDPOINT, bytes(1, 10));
        JsonObject view = api.get(ENDPOINT).expect(200).json();
        assertThat(view.getMap())
                .containsEntry("name", "e")
                .containsEntry("provider", Providers.UNDER_TEST)
                .containsEntry("peer", "efatx")
                .containsEntry("lastError", null);
        assertThat(view.getString("link")).isNotBlank();
        assertThat(view.getJsonObject("spec").getMap())
                .containsEntry("provider", Providers.needsNaming() ? Providers.UNDER_TEST : "auto")
                .containsEntry("queueSize", 64 << 20)
                .containsEntry("checksum", true)
                .containsEntry("live", false);

        assertThat(api.put(ENDPOINT, spec(port, HOLDING)).expect(200).json()).isEqualTo(view);
        assertThat(api.put(ENDPOINT, view.getJsonObject("spec").encode())
                        .expect(200)
                        .json())
                .isEqualTo(view);
        api.put(ENDPOINT, spec(port, "'queueSise':1")).refused(400, "unknown-field", "queueSize");
        assertThat(api.post(ENDPOINT + "/start").expect(200).json()).isEqualTo(view);
        assertThat(api.get("/v1/endpoints").array()).containsExactly(view);
        assertThat(outcome(ENDPOINT, held, "0s")).isEqualTo("pending");
    }

    @Test
    void waitingForAStateThatDoesNotComeGives504() {
        endpoint("e", freeUdpPort(), "");
        api.get(ENDPOINT + "?waitFor=connected&timeout=20ms").refused(504, "timeout", "connecting");
    }

    @ParameterizedTest
    @ValueSource(strings = {"connecting", "connected", "error"})
    void stopFailsWhatIsPendingAndHoldsUntilStart(String state) {
        CompletableFuture<Api.Reply> waiting = pendingIn(state);
        assertThat(api.post(ENDPOINT + "/stop").expect(200).json().getString("state"))
                .isEqualTo("stopped");
        assertStopped(waiting);
        api.post(ENDPOINT + "/payloads", bytes(1, 10)).refused(409, "stopped", "start");
        api.post(ENDPOINT + "/stream", bytes(1, 10)).refused(409, "stopped");
        api.post(ENDPOINT + "/reset").refused(409, "stopped");
        assertThat(api.post(ENDPOINT + "/stop").expect(200).json().getString("state"))
                .isEqualTo("stopped");
        api.post(ENDPOINT + "/start").expect(200);
        assertWorks();
    }

    @ParameterizedTest
    @ValueSource(strings = {"connecting", "connected", "error"})
    void resetFailsWhatIsPendingAndReconnects(String state) {
        CompletableFuture<Api.Reply> waiting = pendingIn(state);
        long resets = stat(ENDPOINT, "resets");
        api.post(ENDPOINT + "/reset").expect(200);
        assertStopped(waiting);
        assertThat(stat(ENDPOINT, "resets")).isEqualTo(resets + 1);
        assertWorks();
    }

    @ParameterizedTest
    @ValueSource(strings = {"connecting", "connected", "error", "stopped"})
    void aReplacementFailsWhatIsPendingAndKeepsTheOutcomes(String state) {
        CompletableFuture<Api.Reply> waiting = pendingIn(state);
        api.put(ENDPOINT, spec(port, "'packetSize':2000")).expect(200);
        assertThat(outcome(ENDPOINT, assertStopped(waiting))).isEqualTo("failed stopped");
        assertWorks();
        assertThat(api.get(ENDPOINT).json().getInteger("packetSize")).isEqualTo(2000);
    }

    @ParameterizedTest
    @ValueSource(strings = {"connecting", "connected", "error", "stopped"})
    void deleteFailsWhatIsPendingAndItsIdsAreNeverUsedAgain(String state) {
        CompletableFuture<Api.Reply> waiting = pendingIn(state);
        api.delete(ENDPOINT).expect(204);
        String old = assertStopped(waiting);
        api.get(ENDPOINT).refused(404, "not-found");
        api.delete(ENDPOINT).refused(404, "not-found");
        if (listening) {
            eventually()
                    .until(() -> api.get(RECEIVER)
                            .json()
                            .getJsonArray("transmitters")
                            .isEmpty());
        }
        endpoint("e", port, "");
        assertWorks();
        api.get(ENDPOINT + "/payloads/" + old).refused(404, "not-found");
    }

    @Test
    void losingThePeerFailsWhatIsPendingAndNewPayloadsWaitForItsReturn() {
        CompletableFuture<Api.Reply> waiting = pendingIn("connected");
        api.delete(RECEIVER).expect(204);
        assertThat(waiting.join().refused(502, "payload-failed").json().getString("cause"))
                .isEqualTo("connection-lost");
        assertThat(api.awaitState(ENDPOINT, "error").getJsonObject("lastError").getString("code"))
                .isEqualTo("connection-lost");
        awaitError("endpoints/e", "connection-lost");

        String next = submit(ENDPOINT, bytes(2, 10));
        receiverAt(port);
        assertThat(outcome(ENDPOINT, next)).isEqualTo("delivered");
        assertOutput(bytes(2, 10));
    }

    @Test
    void commandsInTheMiddleOfAHandshakeOrAStreamLeaveAWorkingEndpoint() {
        port = receiver("'file':null");
        String source = "'source':{'pattern':'counter','payloadSize':100000}";
        for (int round = 0; round < 6; round++) {
            endpoint("e", port, source);
            for (String verb : new String[] {"reset", "stop", "start"}) {
                if (round % 2 == 1 && !verb.equals("start")) {
                    long before = stat(ENDPOINT, "delivered");
                    eventually().until(() -> stat(ENDPOINT, "delivered") > before);
                }
                api.post(ENDPOINT + "/" + verb).expect(200);
            }
            api.put(ENDPOINT, spec(port, "")).expect(200);
            deliver(ENDPOINT, bytes(round, 10));
            assertThat(stat(ENDPOINT, "pending")).isZero();
            api.delete(ENDPOINT).expect(204);
        }
    }

    /** Brings a new endpoint into a state, with a caller who waits for a payload. */
    private CompletableFuture<Api.Reply> pendingIn(String state) {
        listening = state.equals("connected") || state.equals("error");
        port = listening ? receiver("") : freeUdpPort();
        endpoint("e", port, HOLDING);
        if (listening) {
            api.awaitState(ENDPOINT, "connected");
        }
        if (state.equals("error")) {
            api.delete(RECEIVER).expect(204);
            listening = false;
            api.awaitState(ENDPOINT, "error");
        }
        CompletableFuture<Api.Reply> waiting = api.begin("POST", ENDPOINT + "/payloads?flush=false", bytes(1, 10));
        awaitStat(ENDPOINT, "pending", 1);
        if (state.equals("stopped")) {
            api.post(ENDPOINT + "/stop").expect(200);
        }
        assertThat(field(ENDPOINT, "state")).isEqualTo(state);
        return waiting;
    }

    private static String assertStopped(CompletableFuture<Api.Reply> waiting) {
        JsonObject failure = waiting.join().refused(502, "payload-failed").json();
        assertThat(failure.getString("cause")).isEqualTo("stopped");
        return failure.getString("id");
    }

    /** A new payload arrives, and the failed one never does. */
    private void assertWorks() {
        if (!listening) {
            receiverAt(port);
        }
        deliver(ENDPOINT, bytes(2, 20_000));
        assertOutput(bytes(2, 20_000));
    }
}
