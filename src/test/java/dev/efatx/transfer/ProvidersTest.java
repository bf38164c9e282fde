package dev.efatx.transfer;

import static dev.efatx.testing.Samples.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.Libfabric;
import org.junit.jupiter.api.Test;

class ProvidersTest extends Rig {
    @Override
    Fabric fabric() {
        return Libfabric.instance();
    }

    @Test
    void socketsCarriesPayloadsWhenItIsAllThatTheReceiverHas() {
        String endpoint = connected("e", receiver("'provider':'sockets'"), "");
        assertThat(field(endpoint, "provider")).isEqualTo("sockets");
        deliver(endpoint, bytes(1, 1));
        deliver(endpoint, bytes(2, 3_000_000));
        api.post(endpoint + "/stream?payloadSize=100", bytes(3, 100_000)).expect(200);
        assertOutput(bytes(1, 1), bytes(2, 3_000_000), bytes(3, 100_000));
    }

    @Test
    void aNamedProviderNeverFallsBackAndTheErrorNamesBoth() {
        int port = receiver("'provider':'sockets'");
        String endpoint = endpoint("e", port, "'provider':'tcp'");
        String waiting = submit(endpoint, bytes(1, 10));
        assertThat(api.awaitState(endpoint, "error").getJsonObject("lastError").getString("detail"))
                .contains("sockets", "tcp", "same provider");
        awaitError("endpoints/e", "refused");

        api.delete(RECEIVER).expect(204);
        receiverAt(port);
        assertThat(outcome(endpoint, waiting)).isEqualTo("delivered");
        assertThat(field(endpoint, "provider")).isEqualTo("tcp");
    }

    @Test
    void anAbsentDeviceIsRefusedAndLeavesNoEndpoint() {
        api.put("/v1/endpoints/e", spec(receiver(""), "'provider':'efa','device':'absent0'"))
                .refused(400, "provider-unavailable", "efa", "absent0");
        assertThat(api.get("/v1/endpoints").array()).isEmpty();
    }
}
