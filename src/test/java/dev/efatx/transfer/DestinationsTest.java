package dev.efatx.transfer;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.interop.FakeSdkReceiver;
import dev.efatx.testing.Program;
import dev.efatx.testing.Providers;
import dev.efatx.testing.Recorded;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DestinationsTest extends Channels {
    @Test
    void theBackupGetsEveryFrameWhileMainIsFrozenKilledAndRestarted() throws IOException {
        Path again = folder.resolve("again");
        try (Program main = Program.receive(0)) {
            int port = main.port();
            String endpoint = channel(
                    "'main':{'remote':'127.0.0.1:" + port + "','peerTimeout':'1s'},'backup':{'remote':'127.0.0.1:"
                            + recorder("backup") + "','peerTimeout':'50s'}",
                    "'peerTimeout':'1s','live':true,'require':'any','queueSize':'128KiB'," + PICTURE);
            try (Feed feed = new Feed(endpoint, "")) {
                feed.send(10);
                main.signal("STOP");
                feed.sendUntil(
                        () -> destination(endpoint, "main").getString("state").equals("error"));
                assertThat(field(endpoint, "state")).isEqualTo("connected");
                main.kill();
                feed.send(10);
                int away = feed.sent;
                try (Program restarted = Program.efatx(
                        "receive",
                        "--listen",
                        "127.0.0.1:" + port,
                        "--format",
                        "records",
                        "--out",
                        again,
                        "--count",
                        5)) {
                    feed.sendUntil(() -> !restarted.process().isAlive());
                }

                assertThat(feed.end().expect(200).json().getInteger("delivered"))
                        .isEqualTo(feed.sent);
                eventually()
                        .untilAsserted(
                                () -> assertThat(numbers(recorded("backup"))).isEqualTo(upTo(feed.sent)));
                assertThat(numbers(Recorded.all(again))).hasSize(5).allMatch(number -> number >= away);
            }
            assertThat(stat(endpoint, "failed")).isZero();
            assertThat(destination(endpoint, "backup").getJsonObject("stats").getLong("failed"))
                    .isZero();
            assertThat(destination(endpoint, "main")
                            .getJsonObject("stats")
                            .getJsonObject("failedByCause")
                            .fieldNames())
                    .contains("dropped");
            assertThat(errors)
                    .anyMatch(error -> "main".equals(error.getString("destination")))
                    .noneMatch(error -> "backup".equals(error.getString("destination")));
            assertThat(api.get("/metrics").body())
                    .contains(
                            "efatx_destination_payloads_total{destination=\"backup\",endpoint=\"e\",outcome=\"failed\"} 0.0");
        }
    }

    @Test
    void eachOfSixteenGetsEveryByteFromOneCopy() {
        int size = 1 << 20;
        String endpoint = channel(
                IntStream.range(0, 16)
                        .mapToObj(i -> to("d" + i, recorder("d" + i)))
                        .collect(Collectors.joining(",")),
                "'queueSize':" + size);
        byte[] body = Samples.bytes(1, 3 * size);

        api.post(endpoint + "/stream?payloadSize=" + size, body).expect(200);

        for (int i = 0; i < 16; i++) {
            assertSameBytes(Recorded.joined(recorded("d" + i)), body);
        }
        assertThat(deliver(endpoint, new byte[1]).getJsonObject("destinations").getMap())
                .hasSize(16)
                .allSatisfy((_, verdict) -> assertThat(verdict).isEqualTo("delivered"));
        api.patch(endpoint, "{'destinations':{" + to("more", 1) + "}}").refused(400, "invalid", "destinations has 17");
    }

    @Test
    void withAllTheWorstVerdictIsTheOutcomeAndWithAnyTheBest() {
        String endpoint = channel(to("there", recorder("there")), "'live':true");
        api.patch(endpoint, "{'destinations':{" + to("away", Samples.freeUdpPort()) + "},'timeout':'200ms'}")
                .expect(200);

        JsonObject failed = eventually()
                .until(
                        () -> api.post(endpoint + "/payloads", new byte[1]).json(),
                        answer -> "dropped".equals(answer.getString("cause")));
        assertThat(failed.getJsonObject("destinations").getString("away")).isEqualTo("failed");
        assertThat(field(endpoint, "state")).isEqualTo("connecting");

        assertThat(api.patch(endpoint, "{'require':'any','timeout':'50s'}")
                        .expect(200)
                        .json()
                        .getString("state"))
                .isEqualTo("connected");
        api.awaitState(endpoint, "connected");
        assertThat(deliver(endpoint, new byte[1]).getJsonObject("destinations"))
                .isEqualTo(JsonObject.of("there", "delivered", "away", "failed"));
    }

    @Test
    void anSdkReceiverBesideAnEfatxOneGetsTheSameRegion() throws IOException {
        byte[] frame = frames(0, 1);
        api.put("/v1/regions/g", "{'path':'" + Files.write(folder.resolve("region"), frame) + "'}")
                .expect(201);
        try (FakeSdkReceiver sdk = new FakeSdkReceiver()) {
            String endpoint = channel(
                    to("efatx", recorder("r")) + ",'sdk':{'remote':'127.0.0.1:" + sdk.port()
                            + "','provider':'sockets'}",
                    "'device':'any'," + PICTURE);

            JsonObject outcome = api.post(endpoint + "/payloads?region=g&length=" + FRAME)
                    .expect(200)
                    .json();

            assertThat(outcome.getString("outcome")).isEqualTo("sent");
            assertThat(outcome.getJsonObject("destinations"))
                    .isEqualTo(JsonObject.of("efatx", "delivered", "sdk", "sent"));
            assertThat(sdk.await(1).getFirst().body())
                    .isEqualTo(frame)
                    .isEqualTo(recorded("r").getFirst().bytes());
            assertThat(sdk.await(1).getFirst().timestamp())
                    .isEqualTo(recorded("r").getFirst().nanos());
            assertThat(destination(endpoint, "efatx").getString("provider")).isEqualTo(Providers.UNDER_TEST);
        }
    }

    @Test
    void theSendCommandTakesSeveralReceivers() throws IOException {
        Path file = Files.write(folder.resolve("in"), frames(0, 9));

        try (Program send = Program.efatx(
                "send",
                "--to",
                "127.0.0.1:" + recorder("a"),
                "--to",
                "127.0.0.1:" + recorder("b"),
                "--format",
                "uyvy422",
                "--streams",
                "{1: {video: {width: 64, height: 36, depth: 8, rate: 50}}}",
                file)) {
            assertThat(send.exitStatus()).as(send.err()).isZero();
        }

        assertThat(numbers(recorded("a"))).isEqualTo(numbers(recorded("b"))).isEqualTo(upTo(9));
    }
}
