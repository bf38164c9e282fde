package dev.efatx.interop;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.fabric.Libfabric;
import dev.efatx.fabric.Provider;
import dev.efatx.interop.FakeSdkReceiver.Received;
import dev.efatx.testing.Api;
import dev.efatx.testing.LocalService;
import dev.efatx.testing.Program;
import dev.efatx.testing.Samples;
import dev.efatx.testing.Vector;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What an SDK peer needs, in both directions, against fakes that need no SDK. */
class SdkPeerTest {
    private static final String RECEIVER = "/v1/receivers/in";
    private static final int BEYOND_WRAP = 70_000;

    @TempDir
    static Path folder;

    private static LocalService service;
    private static Api api;

    @BeforeAll
    static void start() {
        service = new LocalService(folder);
        api = service.api();
    }

    @AfterAll
    static void stop() {
        service.close();
    }

    @AfterEach
    void clear() throws IOException {
        api.delete("/v1/endpoints/out");
        api.delete(RECEIVER);
        Files.deleteIfExists(folder.resolve("out"));
    }

    @ParameterizedTest
    @CsvSource({"2.3.5, 2.3.5", "2.1.4, 2.1.4", "2.4.6, 2.3.5"})
    void anEndpointAgreesAVersionSendsAThousandProbesAndThenPlainCdi(String theirs, String agreed) {
        try (FakeSdkReceiver sdk = new FakeSdkReceiver(theirs, false)) {
            String out = api.connected("out", sdk.port(), "");
            byte[] bytes = Samples.bytes(1, 8914 + 8948 + 1);

            JsonObject outcome = api.post(
                            out + "/payloads?userData=18446744073709551615&timestamp=4294967295:999999999", bytes)
                    .expect(200)
                    .json();

            assertThat(outcome.getString("outcome")).isEqualTo("sent");
            assertThat(api.get(out).json().getMap())
                    .containsEntry("peer", "cdi")
                    .containsEntry("provider", "sockets")
                    .containsEntry("packetSize", 8961);
            assertThat(sdk.await(1))
                    .singleElement()
                    .usingRecursiveComparison()
                    .isEqualTo(new Received(0, -1, null, 4294967295_999999999L, -1, 10_000_000, 3, bytes));
            eventually()
                    .untilAsserted(() -> assertThat(sdk.heard().stream()
                                    .map(heard -> heard.command() + " " + heard.version())
                                    .distinct())
                            .containsExactly(
                                    SdkEnd.RESET + " 1.0.5", SdkEnd.VERSION + " 2.3.5", SdkEnd.PING + " " + agreed));
        }
    }

    @Test
    void payloadNumbersWrapOnTheWayToAnSdk() {
        try (FakeSdkReceiver sdk = new FakeSdkReceiver()) {
            String out = api.connected("out", sdk.port(), "");
            byte[] bytes = Samples.bytes(2, 4 * BEYOND_WRAP);

            assertThat(api.post(out + "/stream?payloadSize=4", bytes)
                            .expect(200)
                            .json()
                            .getInteger("sent"))
                    .isEqualTo(BEYOND_WRAP);

            List<Received> payloads = sdk.await(BEYOND_WRAP);
            assertThat(Samples.joined(payloads.stream().map(Received::body).toList()))
                    .isEqualTo(bytes);
            assertThat(payloads.subList(65_535, 65_537))
                    .extracting(Received::number)
                    .containsExactly(65_535, 0);
        }
    }

    @Test
    void aPayloadOfMoreThan5000PacketsIsRefusedAndOneOf5000IsSent() {
        try (FakeSdkReceiver sdk = new FakeSdkReceiver()) {
            String out = api.connected("out", sdk.port(), "'packetSize':128");
            int largest = (128 - 47) + 4999 * (128 - 13);

            api.post(out + "/payloads", new byte[largest + 1])
                    .refused(413, "too-large", "5000 packets", "takes " + largest);
            api.post(out + "/payloads", new byte[largest]).expect(200);

            assertThat(sdk.await(1)).extracting(Received::packets).containsExactly(5000);
        }
    }

    @Test
    void aPayloadThatHasLeftIsNotSentUntilThePeerHasConfirmedIt() {
        try (FakeSdkReceiver sdk = new FakeSdkReceiver()) {
            String out = api.connected("out", sdk.port(), "'timeout':'50s'");
            sdk.freeze(true);
            String id = api.post(out + "/payloads?wait=false", Samples.bytes(1, 30_000))
                    .expect(202)
                    .json()
                    .getString("id");

            assertThat(api.get(out + "/payloads/" + id + "?timeout=500ms")
                            .json()
                            .getString("outcome"))
                    .isEqualTo("pending");
            sdk.freeze(false);

            assertThat(api.get(out + "/payloads/" + id + "?timeout=50s").json().getString("outcome"))
                    .isEqualTo("sent");
        }
    }

    @Test
    void aRestartedReceiverThatStillAnswersPingsIsNoticedAndCalledFromTheSamePort() {
        try (FakeSdkReceiver sdk = new FakeSdkReceiver()) {
            String out = api.connected("out", sdk.port(), "'streams':{'3':{'ancillary':{},'configEvery':0}}");
            api.post(out + "/stream?payloadSize=4", new byte[8]).expect(200);
            assertThat(sdk.await(2)).extracting(Received::config).containsExactly("cdi_profile_version=02.00;", null);

            sdk.restart();

            assertThat(lastError(out)).contains("has restarted");
            api.post(out + "/payloads", new byte[4]).expect(200);
            assertThat(sdk.await(1)).extracting(Received::config).containsExactly("cdi_profile_version=02.00;");
            assertThat(sdk.heard().stream().map(SdkEnd.Heard::from).distinct()).hasSize(1);
        }
    }

    @Test
    void resetsAndReplacementsKeepThePortAndGoOnWithThePayloadNumberThatTheSdkExpects() {
        try (FakeSdkReceiver sdk = new FakeSdkReceiver()) {
            String out = api.connected("out", sdk.port(), "");
            for (int round = 1; round <= 6; round++) {
                api.post(out + "/payloads", new byte[4]).expect(200);
                sdk.await(round);
                if (round % 2 == 0) {
                    api.post(out + "/reset").expect(200);
                } else {
                    api.put(out, "{'remote':'127.0.0.1:" + sdk.port() + "','timeout':'5" + round + "s'}")
                            .expect(200);
                }
            }
            assertThat(sdk.await(6)).extracting(Received::number).containsExactly(0, 1, 2, 3, 4, 5);
            assertThat(sdk.heard().stream().map(SdkEnd.Heard::from).distinct()).hasSize(1);
        }
    }

    @Test
    void anAnswerFromAnotherAddressIsNamedWithTheRemedy() throws IOException {
        try (DatagramSocket called = new DatagramSocket(0, InetAddress.ofLiteral("127.0.0.2"));
                SdkEnd other = new SdkEnd()) {
            api.put("/v1/endpoints/out", "{'remote':'127.0.0.2:" + called.getLocalPort() + "'}")
                    .expect(201);
            called.setSoTimeout((int) Program.PATIENCE.toMillis());
            JsonObject error = eventually()
                    .until(
                            () -> {
                                DatagramPacket reset = new DatagramPacket(new byte[300], 300);
                                called.receive(reset);
                                SdkEnd.Heard heard = new SdkEnd.Heard(
                                        reset.getSocketAddress(),
                                        ByteBuffer.wrap(reset.getData()).order(ByteOrder.LITTLE_ENDIAN));
                                other.say(heard.from(), "2.3.5", SdkEnd.EFA_ADDRESS, SdkEnd.ACK, heard);
                                return api.get("/v1/endpoints/out").json().getJsonObject("lastError");
                            },
                            last -> last != null && last.getString("code").equals("refused"));
            assertThat(error.getString("detail")).contains("answered from 127.0.0.1:" + other.port());
            assertThat(error.getString("hint")).contains("--bind_ip 127.0.0.2");
        }
    }

    @Test
    @Tag("efa")
    void aPacketSizeBeyondOneDevicePacketIsRefusedWithTheSizeThatFits() {
        try (FakeSdkReceiver sdk = new FakeSdkReceiver("2.3.5", true)) {
            int fits = Libfabric.instance().describe(Provider.EFA, null).cdiPacketSize();
            assertThat(lastError(api.endpoint("out", sdk.port(), "'provider':'efa','packetSize':" + (fits + 1))))
                    .contains("at most " + fits + " bytes");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.0.0", "1.0.2", "1.0.4"})
    void aReceiverThatIsTooOldIsNamedAsSuch(String version) {
        try (FakeSdkReceiver sdk = new FakeSdkReceiver(version, false)) {
            assertThat(lastError(api.endpoint("out", sdk.port(), ""))).contains(version, "too old", "SDK 3.0 or later");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        false | 'packetSize':8962    | at most 8961 bytes
        false | 'provider':'tcp'     | CDI SDK on provider sockets
        true  | 'provider':'sockets' | CDI SDK on provider efa
        """)
    void settingsThatCannotSuitAnSdkReceiverAreExplained(boolean onEfa, String fields, String words) {
        try (FakeSdkReceiver sdk = new FakeSdkReceiver("2.3.5", onEfa)) {
            assertThat(lastError(api.endpoint("out", sdk.port(), fields))).contains(words);
        }
    }

    @ParameterizedTest
    @CsvSource({"2.3.5, 2.3.5", "2.1.4, 2.1.4", "2.4.6, 2.3.5", "3.0.7, 2.3.5"})
    void aReceiverAgreesAVersion(String theirs, String agreed) {
        try (FakeSdkTransmitter sdk = new FakeSdkTransmitter(receiver())) {
            assertThat(sdk.agree(theirs)).isEqualTo(agreed);
        }
    }

    @Test
    void aReceiverConnectsAtTheThousandthProbe() {
        try (FakeSdkTransmitter sdk = new FakeSdkTransmitter(receiver())) {
            sdk.agree("2.3.5");
            sdk.probe(0, 999);
            // An early Connected would come ahead of this Ack.
            sdk.ask("2.3.5", SdkEnd.VERSION);
            assertThat(api.get(RECEIVER)
                            .json()
                            .getJsonArray("transmitters")
                            .getJsonObject(0)
                            .getString("state"))
                    .isEqualTo("connecting");

            sdk.probe(999, 1000);

            assertThat(sdk.hear().command()).isEqualTo(SdkEnd.CONNECTED);
            assertThat(sdk.ask("2.3.5", SdkEnd.PING).version()).isEqualTo("2.3.5");
        }
    }

    @Test
    void payloadNumbersWrapOnTheWayFromAnSdkEvenOutOfOrder() {
        try (FakeSdkTransmitter sdk = new FakeSdkTransmitter(receiver())) {
            byte[] bytes = Samples.bytes(3, 4 * BEYOND_WRAP);
            sdk.connect();

            IntStream.range(0, BEYOND_WRAP)
                    .map(n -> n == 65_535 ? 65_536 : n == 65_536 ? 65_535 : n)
                    .forEach(n -> sdk.send(FakeSdkTransmitter.packet(n, Arrays.copyOfRange(bytes, 4 * n, 4 * n + 4))));
            sdk.flush();

            assertWritten(BEYOND_WRAP, bytes);
        }
    }

    @Test
    void aReceiverExpectsPayloadZeroAfterAResetFromTheSamePort() {
        try (FakeSdkTransmitter sdk = new FakeSdkTransmitter(receiver())) {
            for (int run = 1; run <= 2; run++) {
                sdk.connect();
                sdk.send(FakeSdkTransmitter.packet(0, new byte[] {(byte) run}));
                sdk.flush();
                assertWritten(run, Arrays.copyOf(new byte[] {1, 2}, run));
            }
        }
    }

    @Test
    void aReceiverTellsATransmitterThatItDoesNotKnowToStartAgain() {
        try (FakeSdkTransmitter sdk = new FakeSdkTransmitter(receiver())) {
            sdk.say("2.3.5", SdkEnd.PING);
            assertThat(sdk.hear().command()).isEqualTo(SdkEnd.RESET);
        }
    }

    @ParameterizedTest
    @CsvSource({"1.0.2, 1.0.2, false, too old:", "1.0.4, 1.0.4, false, too old:", "1.0.4, 2.1.4, true, too old for EFA"
    })
    void aTransmitterThatIsTooOldIsNamedAsSuch(String reset, String best, boolean onEfa, String words) {
        try (FakeSdkTransmitter sdk = new FakeSdkTransmitter(receiver())) {
            if (onEfa) {
                sdk.claimToBeOnEfa();
            }
            sdk.say(reset, SdkEnd.RESET);
            sdk.say(best, SdkEnd.VERSION);
            assertThat(lastError(RECEIVER)).contains(best, words, "SDK 3.0 or later");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "raw-small",
                "raw-multi-packet",
                "avm-video",
                "avm-profile-01",
                "avm-video-config-then-none avm-audio avm-ancillary"
            })
    void capturedPacketsAreReassembledEvenBackwards(String files) {
        List<Vector> vectors = Arrays.stream(files.split(" ", -1))
                .flatMap(file -> Vector.of(file).stream())
                .sorted(Comparator.comparingInt(vector -> vector.field("packet_id")))
                .toList();
        List<Vector> firsts = vectors.stream().filter(Vector::isFirst).toList();
        List<byte[]> packets = new ArrayList<>();
        for (Vector vector : vectors) {
            int offset = vector.fields().getInteger("offset", 0);
            byte[] body = Arrays.copyOfRange(
                    firsts.get(vector.field("payload_num")).payload(),
                    offset,
                    offset + vector.json().getInteger("body_length"));
            assertThat(Vector.sha256(body)).isEqualTo(vector.json().getString("body_sha256"));
            packets.add(Samples.joined(List.of(vector.bytes(), body)));
        }
        try (FakeSdkTransmitter sdk = new FakeSdkTransmitter(receiver())) {
            sdk.connect();

            packets.reversed().forEach(sdk::send);
            sdk.flush();

            assertWritten(
                    firsts.size(),
                    Samples.joined(firsts.stream().map(Vector::payload).toList()));
            JsonObject streams = api.get(RECEIVER).json().getJsonObject("streams");
            firsts.stream()
                    .filter(first -> first.fields().containsKey("config_data"))
                    .forEach(first -> assertThat(
                                    streams.getJsonObject("" + first.stream()).getMap())
                            .containsEntry("uri", first.fields().getString("config_uri"))
                            .containsEntry("config", first.fields().getString("config_data")));
        }
    }

    private static int receiver() {
        return api.receiver("in", "'file':'" + folder.resolve("out") + "'");
    }

    private static void assertWritten(int payloads, byte[] bytes) {
        eventually().until(() -> api.stats(RECEIVER).getInteger("payloads") >= payloads);
        assertThat(folder.resolve("out")).hasBinaryContent(bytes);
    }

    private static String lastError(String path) {
        return eventually()
                .until(() -> api.get(path).json().getJsonObject("lastError"), Objects::nonNull)
                .getString("detail");
    }
}
