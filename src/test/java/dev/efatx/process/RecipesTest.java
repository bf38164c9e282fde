package dev.efatx.process;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.config.Documents;
import dev.efatx.fabric.Libfabric;
import dev.efatx.media.AncillaryPayload;
import dev.efatx.testing.Api;
import dev.efatx.testing.Ffmpeg;
import dev.efatx.testing.LocalService;
import dev.efatx.testing.Program;
import dev.efatx.testing.Recorded;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the manual's commands as they are printed, but for their ports. */
class RecipesTest {
    private static final Pattern COMMANDS = Pattern.compile("(?s)```sh\n(.*?)```");
    private static final String STUDIO = "/v1/endpoints/studio";
    private static final int FRAMES = 10;
    private static final int SAMPLES = 48_000 * FRAMES / 25;

    @TempDir
    static Path shared;

    @TempDir
    Path folder;

    private final Map<String, String> ports = new HashMap<>();
    private LocalService service;
    private Api api;

    @BeforeAll
    static void makeFilm() {
        Ffmpeg.run("-f lavfi -i testsrc2=s=96x54:r=25:d=0.4 -f lavfi -i sine=d=0.4:r=48000 -ac 2 -c:v mpeg4 -c:a alac "
                + shared.resolve("film.mp4"));
    }

    @AfterEach
    void stop() {
        service.close();
    }

    @Test
    void aFilmWithSound() throws IOException {
        recipe("A film with sound");

        assertThat(arrived(1, FRAMES * 96 * 54 * 5 / 2).getFirst().line().getString("config"))
                .contains("depth=10; width=96; height=54; exactframerate=25");
        assertThat(Recorded.joined(arrived(2, SAMPLES * 6)))
                .isEqualTo(Ffmpeg.bytes("-i " + shared.resolve("film.mp4") + " -f s24be -"));
    }

    @Test
    void recordAFilm() throws IOException {
        recipe("Record a film");

        // ffmpeg clips to v210's range as it packs, so the source is what it sent.
        Ffmpeg.run("-i " + shared.resolve("film.mp4") + " -c:v v210 " + folder.resolve("sent.nut"));
        String frames = " -an -pix_fmt yuv422p10le -f rawvideo -";
        assertThat(Ffmpeg.bytes("-i " + folder.resolve("copy.nut") + frames))
                .hasSize(FRAMES * 96 * 54 * 4)
                .isEqualTo(Ffmpeg.bytes("-i " + folder.resolve("sent.nut") + frames));
    }

    @Test
    void bareFrames() throws IOException {
        recipe("Bare frames");

        assertThat(arrived(1, FRAMES * 1280 * 720 * 2)).hasSize(FRAMES);
    }

    @Test
    void interlacedVideo() throws IOException {
        recipe("Interlaced video");

        assertThat(arrived(1, FRAMES * 720 * 576 * 5 / 2).getFirst().line().getString("config"))
                .contains("interlace");
    }

    @Test
    void surroundSound() throws IOException {
        recipe("5.1 audio");

        assertThat(Recorded.joined(arrived(1, SAMPLES * 18)))
                .isEqualTo(Ffmpeg.bytes("-i " + shared.resolve("film.mp4") + " -ac 6 -f s24be -"));
    }

    @Test
    void gstreamer() throws IOException {
        recipe("GStreamer");

        assertThat(arrived(1, FRAMES * 1280 * 720 * 5 / 2)).hasSize(FRAMES);
        assertThat(arrived(2, SAMPLES * 6)).hasSize(20);
    }

    @Test
    void captions() throws IOException {
        recipe("Captions");

        Recorded caption = arrived(3, 20).getFirst();
        assertThat(AncillaryPayload.unpack(caption.bytes()).packets())
                .containsExactly(
                        new AncillaryPayload.Packet(0x61, 2, 9, 0, false, null, List.of(0x8c, 0xc8, 0xe9), null));
        assertThat(caption.nanos() % 40_000_000).isZero();
    }

    @Test
    void python() throws IOException {
        recipe("Python");

        assertThat(arrived(1, FRAMES * 640 * 360 * 3).getLast().bytes()).containsOnly(90);
    }

    @ParameterizedTest
    @CsvSource({"8, yuv422p, 100", "10, yuv422p10le, 777"})
    void theNumpyExampleReadsFramesWithTheirTimestamps(int depth, String format, int luma) throws IOException {
        serve(new JsonObject());
        String endpoint = api.connected(
                "e",
                api.receiver("r", "'peerTimeout':'50s'"),
                "'peerTimeout':'50s','streams':{'1':{'video':{'width':8,'height':4,'rate':25,'depth':" + depth + "}}}");
        byte[] frames = Ffmpeg.bytes("-f lavfi -i color=s=8x4,format=" + format + ",geq=lum=" + luma
                + "+N+X:cb=9:cr=200 -frames:v 2 -f rawvideo -");

        try (Program reader =
                Program.start(numpyPython(), "docs/examples/frames.py", api.url("/v1/receivers/r"), 1, 2)) {
            eventually().until(() -> api.stats("/v1/receivers/r").getInteger("readers") == 1);
            api.post(endpoint + "/stream?timestamp=100:0&format=" + format, frames)
                    .expect(200);

            assertThat(reader.exitStatus()).as(reader.err()).isZero();
            assertThat(reader.out().lines())
                    .containsExactly(
                            "100:000000000 (4, 8, 2) mean luma " + (luma + 3.5),
                            "100:040000000 (4, 8, 2) mean luma " + (luma + 4.5));
        }
    }

    @Test
    void theExampleChannelGoesThroughEveryChangeOnAir() throws IOException {
        String config = local(Files.readString(Path.of("configs/channel.yaml")).replaceAll("(?m)^#.*", ""));
        serve(Documents.yaml(config.getBytes(StandardCharsets.UTF_8), "it"));
        for (String file : List.of("first", "second", "third")) {
            Ffmpeg.run("-i " + shared.resolve("film.mp4") + " -s 1280x720 -r 25 -c:v v210 -c:a pcm_s24le "
                    + folder.resolve(file + ".nut"));
        }
        awaitMoreFrames("downstream");

        run("on-air.md", "Change settings on air");
        run("on-air.md", "Move to another receiver");
        assertThat(api.get(STUDIO).json().getJsonObject("destinations").fieldNames())
                .containsExactly("main", "spare");
        awaitMoreFrames("spare");

        run("on-air.md", "Fill in for the producer");
        eventually().until(() -> api.stats(STUDIO).getLong("filled") > 0);
        assertThat(run("on-air.md", "Play a list of files").lines())
                .hasSize(3)
                .allMatch(answer -> new JsonObject(answer).getInteger("payloads") > FRAMES);
        awaitMoreFrames("downstream");
    }

    private void awaitMoreFrames(String receiver) {
        long before = api.stats("/v1/receivers/" + receiver).getLong("bytes");
        eventually().until(() -> api.stats("/v1/receivers/" + receiver).getLong("bytes") > before + 1280 * 720);
    }

    private void serve(JsonObject settings) throws IOException {
        service = new LocalService(Libfabric.instance(), settings.put("fileRoots", folder.toString()));
        api = service.api();
        Files.createSymbolicLink(folder.resolve("film.mp4"), shared.resolve("film.mp4"));
    }

    private void recipe(String heading) throws IOException {
        serve(new JsonObject());
        run("recipes.md", "Recipes");
        api.patch("/v1/receivers/monitor", "{'format':'records','file':'" + folder.resolve("out") + "'}")
                .expect(200);
        run("recipes.md", "Recipes", heading);
    }

    /** Runs the commands under these headings in one shell, and gives what they printed. */
    private String run(String page, String... headings) throws IOException {
        String text = Files.readString(Path.of("docs", page));
        StringBuilder script = new StringBuilder("set -euo pipefail; cd '" + folder + "'\n")
                .append(function("efatx", Program.efatxCommand(List.of())))
                .append(function("python3", List.of(numpyPython())))
                .append(function("curl", List.of("command", "curl", "--fail-with-body", "-sS")))
                .append(function("ffmpeg", List.of("command", "ffmpeg", "-nostdin", "-v", "error")));
        for (String heading : headings) {
            Matcher commands = COMMANDS.matcher(text);
            assertThat(text).contains("# " + heading + "\n");
            assertThat(commands.find(text.indexOf("# " + heading + "\n"))).isTrue();
            // The recording receiver stays as it is.
            script.append(
                    heading.equals("Recipes") && headings.length > 1
                            ? commands.group(1).lines().findFirst().orElseThrow() + "\n"
                            : commands.group(1));
        }
        return Program.output("bash", "-c", local(script.toString()));
    }

    private String local(String text) {
        return Pattern.compile(":(8080|200\\d)\\b")
                .matcher(text)
                .replaceAll(port -> ports.computeIfAbsent(
                        port.group(), given -> ":" + (given.equals(":8080") ? api.port() : Samples.freeUdpPort())));
    }

    /** ffmpeg ends before its last frames have gone. */
    private List<Recorded> arrived(int stream, int bytes) {
        return eventually()
                .until(
                        () -> Recorded.of(Recorded.all(folder.resolve("out")), stream),
                        records -> Recorded.joined(records).length == bytes);
    }

    private static String function(String name, List<String> command) {
        return name + "() { '" + String.join("' '", command) + "' \"$@\"; }\n";
    }

    /** The system's, unless only the one on the path has NumPy. */
    private static String numpyPython() {
        return Program.output(
                        "sh", "-c", "/usr/bin/python3 -c 'import numpy' && echo /usr/bin/python3 || command -v python3")
                .strip();
    }
}
