package dev.efatx.process;

import static dev.efatx.process.Services.PATIENT;
import static dev.efatx.process.Services.PATIENT_PEER;
import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import dev.efatx.testing.Program;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What SIGTERM does to a service that has work in hand. */
class ShutdownTest {
    private static final int PAYLOAD = 200_000;

    @TempDir
    Path folder;

    @Test
    void itRefusesNewWorkEndsUploadsAtABoundaryDrainsAndSaysGoodbye() throws IOException {
        byte[] body = Samples.bytes(1, 6 * PAYLOAD);
        try (Pipe pipe = new Pipe(folder.resolve("output"));
                Program far = Services.serve(folder, "");
                Program near = Services.serve(folder, "drainTimeout: 120s")) {
            Api api = near.api();
            int port = far.api().receiver("in", PATIENT_PEER + ",'file':'" + pipe.path() + "'");
            String path = api.connected("out", port, PATIENT);
            String inbound = far.api().connected("back", api.receiver("in", PATIENT_PEER), PATIENT);
            try (RawRequest upload =
                    new RawRequest(api, path + "/stream?payloadSize=" + PAYLOAD, "Content-Length: 1000000000")) {
                int sent = 3 * PAYLOAD + 1000;
                upload.write(Arrays.copyOf(body, sent));
                eventually().until(() -> api.stats(path).getLong("pending") == 3);
                api.get("/readyz").expect(200);

                near.signal("TERM");
                eventually().until(() -> api.get("/readyz").status() == 503);
                api.get("/healthz").expect(200);
                api.put("/v1/endpoints/new", "{'remote':'127.0.0.1:" + port + "'}")
                        .refused(503, "draining");
                api.post(path + "/payloads", new byte[10]).refused(503, "draining");
                assertThat(api.stats(path).getMap()).containsEntry("pending", 3).containsEntry("failed", 0);

                upload.write(Arrays.copyOfRange(body, sent, 4 * PAYLOAD + 1000));
                assertThat(pipe.read(4 * PAYLOAD)).isEqualTo(Arrays.copyOf(body, 4 * PAYLOAD));
                JsonObject figures = upload.answer().refused(503, "draining").json();
                assertThat(figures.getMap()).containsEntry("payloads", 4).containsEntry("delivered", 4);
            }
            assertThat(near.exitStatus()).isZero();
            Services.assertNoStackTrace(near);
            assertThat(pipe.unread()).isZero();
            // Silence alone would take longer than the test waits.
            far.awaitOutput("said goodbye");
            assertThat(far.api().get("/v1/receivers/in").json().getJsonArray("transmitters"))
                    .isEmpty();
            eventually()
                    .until(() ->
                            !far.api().get(inbound).json().getString("state").equals("connected"));
        }
    }

    @Test
    void whatCannotDrainInTimeFailsAndItsCallerIsTold() throws IOException {
        try (Program service = Services.serve(folder, "drainTimeout: 200ms")) {
            Api api = service.api();
            String path = api.endpoint("out", Samples.freeUdpPort(), "'timeout':'600s'");
            CompletableFuture<Api.Reply> waiting = api.begin("POST", path + "/payloads", new byte[10]);
            try (RawRequest stalled =
                    new RawRequest(api, path + "/payloads", "Content-Length: 1000", "Expect: 100-continue")) {
                stalled.answer().expect(100);
                stalled.write(new byte[500]);
                eventually().until(() -> api.stats(path).getLong("pending") == 1);

                service.signal("TERM");
                assertThat(waiting.join()
                                .refused(502, "payload-failed", "shut down")
                                .json()
                                .getString("cause"))
                        .isEqualTo("stopped");
                assertThat(service.exitStatus()).isZero();
            }
            Services.assertNoStackTrace(service);
        }
    }
}
