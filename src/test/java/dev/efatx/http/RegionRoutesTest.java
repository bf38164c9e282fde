package dev.efatx.http;

import static dev.efatx.testing.Samples.bytes;
import static dev.efatx.testing.Samples.eventually;
import static dev.efatx.testing.Samples.joined;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import dev.efatx.testing.LocalService;
import dev.efatx.testing.Program;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("transport")
class RegionRoutesTest {
    private static final int FRAME = 5_184_000;

    @TempDir
    Path root;

    private LocalService service;
    private Api api;
    private Path out;
    private int port;
    private String endpoint;

    @BeforeEach
    void connect() {
        service = new LocalService(root);
        api = service.api();
        out = root.resolve("out");
        port = api.receiver("in", "'file':'" + out + "'");
        endpoint = api.connected("out", port, "");
    }

    @AfterEach
    void close() {
        service.close();
    }

    @Test
    void framesFromAReadOnlyFileArriveByteForByteAndAgainAfterAReconnect() throws IOException {
        byte[] frames = bytes(1, 2 * FRAME);
        Path file = file("frames", frames);
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("r--r--r--"));
        region("r", file, "").expect(201);

        assertThat(send("r", 0, FRAME).expect(200).json().getString("outcome")).isEqualTo("delivered");
        api.post(endpoint + "/reset").expect(200);
        send("r", FRAME, FRAME).expect(200);

        assertThat(out).hasBinaryContent(frames);
    }

    @Test
    @Tag("tcp") // EFA would pin the whole sparse file.
    void aRegionReachesAboveTwoGibibytes() throws IOException {
        long far = 5L << 30;
        byte[] payload = bytes(2, 300_000);
        Path file = root.resolve("sparse");
        try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
            sparse.seek(far);
            sparse.write(payload);
        }
        assertThat(region("r", file, ",'offset':7").expect(201).json().getLong("length"))
                .isEqualTo(far + payload.length - 7);

        send("r", far - 7, payload.length).expect(200);

        assertThat(out).hasBinaryContent(payload);
    }

    @Test
    void overlappingRegionsShareRegistrationsUntilTheirLastUserGoes() throws IOException {
        byte[] content = bytes(3, 300_000);
        Path file = file("shared", content);
        region("a", file, ",'length':200000").expect(201);
        region("b", file, ",'offset':100000").expect(201);
        assertThat(registrations("a")).isEmpty();

        send("a", 0, 100_000).expect(200);
        send("b", 0, 200_000).expect(200);

        assertThat(out).hasBinaryContent(content);
        assertThat(registrations("b")).containsExactly("out 0+200000 by 2", "out 200000+100000 by 1");
        api.delete("/v1/regions/a").expect(204);
        eventually()
                .untilAsserted(() ->
                        assertThat(registrations("b")).containsExactly("out 0+200000 by 1", "out 200000+100000 by 1"));
        api.delete(endpoint).expect(204);
        eventually().untilAsserted(() -> assertThat(registrations("b")).isEmpty());
    }

    @Test
    void deletingARegionAndItsFileLeavesPayloadsInFlightWhole() throws IOException {
        byte[] frames = bytes(4, 3 * FRAME);
        Path file = file("frames", frames);
        region("r", file, "").expect(201);
        // The linger keeps the last payload's tail in flight until the flush.
        api.put(endpoint, "{'remote':'127.0.0.1:" + port + "','batch':{'linger':'1h'}}")
                .expect(200);
        List<String> ids = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            ids.add(api.post(endpoint + "/payloads?wait=false&flush=false&region=r&length=" + FRAME + "&offset="
                            + i * FRAME)
                    .expect(202)
                    .json()
                    .getString("id"));
        }
        api.get(endpoint + "/payloads/" + ids.get(1) + "?timeout=50s").expect(200);
        assertThat(api.get("/v1/regions/r").json().getInteger("inFlight")).isEqualTo(1);

        api.delete("/v1/regions/r").expect(204);
        Files.delete(file);
        send("r", 0, 1).refused(404, "not-found", "no region 'r'");
        api.post(endpoint + "/flush").expect(200);

        assertThat(api.get(endpoint + "/payloads/" + ids.get(2) + "?timeout=50s")
                        .json()
                        .getString("outcome"))
                .isEqualTo("delivered");
        assertThat(out).hasBinaryContent(frames);
        eventually()
                .untilAsserted(() ->
                        assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain(file.toString()));
    }

    @Test
    void aFileThatWasShortenedFailsThatPayloadAlone() throws IOException {
        byte[] content = bytes(5, 100_000);
        Path file = file("short", content);
        region("r", file, "").expect(201);
        send("r", 0, content.length).expect(200);
        try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
            open.setLength(1000);
        }

        send("r", 0, content.length).refused(502, "payload-failed", "shortened");
        send("r", 0, 1000).expect(200);

        assertThat(out).hasBinaryContent(joined(List.of(content, Arrays.copyOf(content, 1000))));
        assertThat(api.get("/v1/regions/r").json().getInteger("inFlight")).isZero();
    }

    @Test
    void aFileThatWasReplacedIsMappedAnewByTheSameRequest() throws IOException {
        Path file = file("again", bytes(6, 100));
        region("r", file, "").expect(201);
        Files.delete(file);
        file("again", bytes(7, 100));

        region("r", file, "").expect(200);
        send("r", 0, 100).expect(200);

        assertThat(out).hasBinaryContent(bytes(7, 100));
    }

    @Test
    void aWrongTagAndARangePastTheEndAreRefusedByName() throws IOException {
        Path file = file("tagged", new byte[1000]);
        region("plain", file, "").expect(201);
        region("secret", file, ",'tag':'studio-1'").expect(201);

        send("secret", 0, 10).refused(403, "wrong-tag", "secret", "tag");
        send("plain", 991, 10).refused(400, "out-of-bounds", "991", "1000 bytes");
        send("plain", Long.MAX_VALUE, Long.MAX_VALUE).refused(400, "out-of-bounds");
        send("plain", -1, 10).refused(400, "invalid", "offset");
        send("plain", 0, 0).refused(400, "empty-payload");
        region("long", file, ",'offset':1,'length':" + Long.MAX_VALUE).refused(400, "out-of-bounds", "1000 bytes");
        assertThat(api.stats(endpoint).getLong("accepted")).isZero();

        send("plain", 990, 10).expect(200);
        api.put(endpoint, "{'remote':'127.0.0.1:" + port + "','tag':'studio-1'}")
                .expect(200);
        send("secret", 0, 10).expect(200);
        send("plain", 0, 10).refused(403, "wrong-tag");
    }

    @Test
    void pathsMustLieUnderTheRootsOnceLinksAreResolved(@TempDir Path outside) throws IOException {
        Path secret = Files.write(outside.resolve("secret"), new byte[10]);
        Path link = Files.createSymbolicLink(root.resolve("link"), secret);
        Path folder = Files.createSymbolicLink(root.resolve("folder"), outside);
        Path dangling = Files.createSymbolicLink(root.resolve("dangling"), outside.resolve("new"));

        region("r", secret, "").refused(403, "outside-file-roots", "outside the roots");
        region("r", root.resolve(root.relativize(secret)), "").refused(403, "outside-file-roots", "'..'");
        region("r", link, "").refused(403, "outside-file-roots", "symbolic link");
        region("r", folder.resolve("secret"), "").refused(403, "outside-file-roots", "symbolic link");
        api.put("/v1/receivers/r", "{'listen':'127.0.0.1:0','file':'" + dangling + "'}")
                .refused(403, "outside-file-roots", "symbolic link");
        api.put("/v1/endpoints/e", "{'remote':'127.0.0.1:" + port + "','source':{'file':'" + link + "'}}")
                .refused(403, "outside-file-roots", "symbolic link");

        assertThat(outside.resolve("new")).doesNotExist();
        assertThat(api.get("/v1/regions").array()).isEmpty();
        region("r", Files.createSymbolicLink(root.resolve("inside"), file("real", new byte[10])), "")
                .expect(201);
    }

    @Test
    void thePythonExampleSendsItsFrames() throws IOException {
        String said =
                Program.output("python3", "docs/examples/producer.py", api.url(""), "out", root.resolve("ring"), 5);

        assertThat(said.lines()).hasSize(5).allMatch(line -> line.contains("delivered"));
        List<byte[]> frames = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            frames.add(new byte[FRAME]);
            Arrays.fill(frames.getLast(), (byte) i);
        }
        assertThat(Arrays.equals(Files.readAllBytes(out), joined(frames))).isTrue();
        assertThat(api.get("/v1/regions").array()).isEmpty();
    }

    private Path file(String name, byte[] content) throws IOException {
        return Files.write(root.resolve(name), content);
    }

    private Api.Reply region(String name, Path file, String more) {
        return api.put("/v1/regions/" + name, "{'path':'" + file + "'" + more + "}");
    }

    private Api.Reply send(String region, long offset, long length) {
        return api.post(endpoint + "/payloads?region=" + region + "&offset=" + offset + "&length=" + length);
    }

    private List<String> registrations(String region) {
        JsonArray all = api.get("/v1/regions/" + region).json().getJsonArray("registrations");
        return all.stream()
                .map(JsonObject.class::cast)
                .map(each -> each.getString("endpoint") + " " + each.getLong("offset") + "+" + each.getLong("length")
                        + " by " + each.getLong("users"))
                .toList();
    }
}
