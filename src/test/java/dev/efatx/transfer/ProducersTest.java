package dev.efatx.transfer;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.efatx.core.Rate;
import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.Libfabric;
import dev.efatx.testing.Ffmpeg;
import dev.efatx.testing.Program;
import dev.efatx.testing.Recorded;
import dev.efatx.testing.Samples;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What real programs write, with ffmpeg as the oracle. */
class ProducersTest extends Rig {
    private static final String STEREO = "'streams':{'2':{'audio':{}}}";
    private static final String TEN_BITS =
            "'streams':{'1':{'video':{'width':96,'height':16,'rate':25}},'2':{'audio':{}}}";
    private static final String PICTURE = "-f lavfi -i testsrc2=s=96x16:r=25:d=0.2";
    private static final String TONE = "-f lavfi -i sine=r=48000:d=0.2 -ac 2";

    @Override
    Fabric fabric() {
        return Libfabric.instance();
    }

    @ParameterizedTest
    @CsvSource({"25, 25", "30000/1001, 30", "50, 50", "60000/1001, 60"})
    void aFilmNeedsNoStreamsAndItsFlashAndClickCoincide(String rate, int flash) {
        String endpoint = connected("e", receiver("'format':'records'"), "");
        Path film = folder.resolve("film.mov");
        Ffmpeg.run(Ffmpeg.film(rate, flash) + " -c:v v210 -c:a pcm_s24le " + film);

        Ffmpeg.run("-i " + film + " -c:v v210 -c:a pcm_s24le -f nut " + api.url(endpoint + "/stream?format=nut"));

        byte[] sound = Ffmpeg.bytes("-i " + film + " -f s24be -");
        eventually().until(() -> Recorded.joined(Recorded.of(Recorded.all(output()), 2)).length == sound.length);
        Recorded flashed = Recorded.of(Recorded.all(output()), 1).get(flash);
        Recorded clicked = Recorded.of(Recorded.all(output()), 2).stream()
                .filter(piece -> piece.bytes()[piece.bytes().length - 3] == 0x40)
                .findFirst()
                .orElseThrow();
        long samplesBefore = IntStream.range(0, clicked.bytes().length / 6)
                .filter(i -> clicked.bytes()[6 * i] != 0x40)
                .count();
        assertThat(flashed.bytes()[1] & 0x3f).as("the top of a luma of 900").isEqualTo(900 >> 4);
        assertThat(clicked.nanos() + samplesBefore * 1_000_000_000 / 48_000)
                .isCloseTo(flashed.nanos(), within(20_834L));
        assertThat(Rate.parse(rate).nanosAt(Rate.parse(rate).countAt(flashed.nanos())))
                .as("on the frame grid")
                .isEqualTo(flashed.nanos());
        assertThat(Recorded.joined(Recorded.of(Recorded.all(output()), 2))).isEqualTo(sound);
    }

    @ParameterizedTest
    @CsvSource({
        "v210, 96, false",
        "v210, 1280, true",
        "v210, 100, false",
        "yuv422p10le, 96, true",
        "yuv422p10le, 102, false",
        "uyvy422, 102, true",
        "uyvy422, 96, false",
        "yuv422p, 96, true",
        "yuv422p, 102, false",
        "rgb24, 97, true",
        "rgb24, 96, false",
        "gbrp10le, 96, true",
        "gbrp10le, 100, false"
    })
    void eachPixelFormatArrivesAsFfmpegPacksItAndComesOutAsItWent(String format, int width, boolean interlace)
            throws IOException {
        boolean rgb = format.contains("gb");
        boolean deep = format.contains("10");
        String endpoint = pair(
                "'streams':{'1':{'video':{'width':%d,'height':10,'rate':50,'interlace':%b,'depth':%d,'sampling':'%s'}}}"
                        .formatted(width, interlace, deep ? 10 : 8, rgb ? "RGB" : "YCbCr-4:2:2"));
        Path source = folder.resolve("source.nut");
        Ffmpeg.run(
                "-f lavfi -i nullsrc=s=128x128:r=50:d=0.06,format=yuv444p,geq=random(1)*255:random(1)*255:random(1)*255,scale="
                        + width + ":10 "
                        + (format.equals("v210") ? "-c:v v210 " : "-c:v rawvideo -pix_fmt " + format + " ") + source);
        byte[] frames = Ffmpeg.bytes("-i " + source + " -c copy -f rawvideo -");
        byte[] fields = Ffmpeg.bytes("-i " + source + " -vf " + (interlace ? "il=l=d:c=d" : "null")
                + (rgb ? " -pix_fmt " + format : deep ? " -pix_fmt yuv422p10le -c:v bitpacked" : " -pix_fmt uyvy422")
                + " -f rawvideo -");
        byte[] expected = format.equals("gbrp10le") ? packedRgb(fields, width * 10) : fields;

        try (InputStream out = api.read(RECEIVER + "/stream?lossless=true&format=" + format)) {
            api.post(endpoint + "/stream?format=" + format, frames).expect(200);
            api.post(endpoint + "/stream?format=nut", Files.readAllBytes(source))
                    .expect(200);
            api.post(endpoint + "/payloads?format=" + format, Arrays.copyOf(frames, frames.length / 3))
                    .expect(200);

            assertOutput(expected, expected, Arrays.copyOf(expected, expected.length / 3));
            assertSameBytes(out.readNBytes(frames.length), frames);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"s16le", "s24le", "s32le", "f32le"})
    void eachSampleFormatArrivesAsFfmpegConvertsItAndComesOutSoToo(String format) throws IOException {
        String endpoint = pair(STEREO);
        Path source = Files.write(
                folder.resolve("source"),
                Ffmpeg.bytes("-f lavfi -i aevalsrc=2.4*random(0)-1.2:s=48000:c=stereo:d=0.107 -f " + format + " -"));
        byte[] expected = Ffmpeg.bytes("-f " + format + " -ac 2 -i " + source + " -f s24be -");

        try (InputStream out = api.read(RECEIVER + "/stream?lossless=true&format=" + format)) {
            api.post(endpoint + "/stream?pace=false&format=" + format, Files.readAllBytes(source))
                    .expect(200);

            assertOutput(expected);
            assertSameBytes(
                    out.readNBytes((int) Files.size(source)),
                    Ffmpeg.bytes("-f s24be -ac 2 -i " + output() + " -f " + format + " -"));
        }
    }

    /** Each writes the samples of tone.raw, which are an odd number of bytes in 24 bits. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "ffmpeg -v error -f s16le -ar 48000 -i tone.raw -f wav -",
                "ffmpeg -v error -f s16le -ar 48000 -i tone.raw -c:a pcm_s24le t.wav; cat t.wav",
                "ffmpeg -v error -f s16le -ar 48000 -i tone.raw -c:a pcm_f32le -rf64 always -f wav -",
                "cat tone.raw | sox -V1 -t s16 -r 48000 -c 1 - -b 24 -t wav - | cat",
                "sox -t s16 -r 48000 -c 1 tone.raw -b 32 t.wav; cat t.wav",
                "gst-launch-1.0 -q filesrc location=tone.raw ! rawaudioparse sample-rate=48000 num-channels=1 ! wavenc ! fdsink | cat; true",
                "gst-launch-1.0 -q filesrc location=tone.raw ! rawaudioparse sample-rate=48000 num-channels=1 ! wavenc ! filesink location=t.wav; cat t.wav",
                "python3 -c \"import wave,sys; w=wave.open(sys.stdout.buffer,'wb'); w.setparams((1,2,48000,0,'NONE','')); w.writeframes(open('tone.raw','rb').read()); w.close()\" | cat"
            })
    void aWavIsItsSamplesWhoeverWroteIt(String command) throws IOException {
        Path tone = Files.write(
                folder.resolve("tone.raw"),
                Ffmpeg.bytes("-f lavfi -i aevalsrc=0.01*sin(6283*t):s=48000,atrim=end_sample=4801 -f s16le -"));
        Program.output("sh", "-c", "cd \"$0\" && { " + command + "; } > body", folder);
        byte[] wav = Files.readAllBytes(folder.resolve("body"));
        String endpoint = pair("'streams':{'2':{'audio':{'order':'M'}}}");

        api.post(endpoint + "/stream", wav).refused(400, "wrong-format", "format=wav");
        api.post(endpoint + "/stream?format=wav&pace=false", wav).expect(200);

        assertOutput(Ffmpeg.bytes("-f s16le -i " + tone + " -f s24be -"));
    }

    @Test
    void aFileOfAnotherKindIsNamedForWhatItIs() {
        String endpoint = pair(Channels.PICTURE);
        byte[] mp4 = Ffmpeg.bytes("-f lavfi -i testsrc2=s=64x36:d=0.1 -c:v mpeg4 -movflags empty_moov -f mp4 -");

        api.post(endpoint + "/stream", mp4).refused(400, "wrong-format", "is an MP4");
        api.post(endpoint + "/stream?format=wav", new byte[1]).refused(400, "wrong-format", "a WAV is audio");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "nut | " + PICTURE + " -f nut | -c:v v210",
                "nut | " + TONE + " -c:a flac -f nut | -c:a pcm_s24le",
                "nut | " + PICTURE + " -c:v rawvideo -pix_fmt yuv420p -f nut | -c:v v210",
                "nut | " + PICTURE + " -c:v rawvideo -pix_fmt gbrp10le -f nut | -pix_fmt yuv422p10le",
                "nut | " + PICTURE + " -s 48x16 -c:v v210 -f nut | -s 96x16",
                "nut | " + PICTURE + " -r 50 -c:v v210 -f nut | -r 25",
                "nut | " + TONE + " -ar 44100 -c:a pcm_s24le -f nut | -ar 48000",
                "nut | " + TONE + " -map 0 -map 0 -c:a pcm_s24le -f nut | -an",
                "nut | " + TONE + " -f wav | -f nut",
                "wav | " + TONE + " -ac 1 -f wav | -ac 2",
                "wav | " + TONE + " -c:a pcm_alaw -f wav | -c:a pcm_s24le",
                "uyvy422 | " + PICTURE + " -pix_fmt uyvy422 -f rawvideo | -pix_fmt yuv422p10le",
                "v210 | " + PICTURE + " -c:v v210 -f nut | format=nut"
            })
    void aWrongFormatSendsNothingAndNamesTheOptionThatMendsIt(String format, String arguments, String option) {
        String endpoint = pair(TEN_BITS);

        api.post(endpoint + "/stream?format=" + format, Ffmpeg.bytes(arguments + " -"))
                .refused(400, "wrong-format", option);

        assertThat(stat(endpoint, "accepted")).isZero();
        assertThat(awaitError("endpoints/e", "wrong-format").getString("detail"))
                .contains(option);
    }

    @Test
    void aBodyThatIsCutOffOrChangesSendsItsWholeFramesAndNoMore() {
        String endpoint = pair(TEN_BITS);
        byte[] nut = Ffmpeg.bytes(PICTURE + " -c:v v210 -f nut -");
        byte[] bare = Ffmpeg.bytes(PICTURE + " -c:v v210 -f rawvideo -");

        assertThat(api.post(endpoint + "/stream?format=nut", Arrays.copyOf(nut, nut.length - 1000))
                        .refused(400, "wrong-format", "cut off", "-t")
                        .json()
                        .getInteger("delivered"))
                .isEqualTo(4);
        assertThat(api.post(endpoint + "/stream?format=v210", Arrays.copyOf(bare, bare.length - 1))
                        .refused(400, "wrong-format", "cut off")
                        .json()
                        .getInteger("delivered"))
                .isEqualTo(4);
        assertThat(api.post(endpoint + "/stream?format=nut", Samples.joined(List.of(nut, nut)))
                        .refused(400, "wrong-format", "format changes", "-f concat")
                        .json()
                        .getInteger("delivered"))
                .isEqualTo(5);
        api.post(endpoint + "/payloads?format=v210", bare).refused(400, "wrong-size", "/stream");

        assertThat(output()).hasSize(13 * 96 * 16 * 5 / 2);
    }

    @Test
    void aPacketThatIsTooSmallForAFilmsConfigurationIsNamed() {
        api.post(pair("'packetSize':1024") + "/stream?format=wav", Ffmpeg.bytes(TONE + " -f wav -"))
                .refused(413, "too-large", "raise packetSize");
    }

    @Test
    void aFileSourceLoopsAFilmWithoutAGap() {
        Path film = folder.resolve("film.nut");
        Ffmpeg.run(PICTURE + " " + TONE + " -c:v v210 -c:a pcm_s16le " + film);

        connected("e", receiver("'format':'records'"), "'source':{'file':'" + film + "','format':'nut','loop':true}");

        List<Recorded> frames =
                eventually().until(() -> Recorded.of(Recorded.all(output()), 1), some -> some.size() > 12);
        assertThat(Recorded.steps(frames)).containsOnly(40_000_000L);
        assertThat(frames.get(10).bytes()).isEqualTo(frames.getFirst().bytes());
        Path next = folder.resolve("next.nut");
        Ffmpeg.run(PICTURE + " -s 48x16 -c:v v210 " + next);
        api.patch("/v1/endpoints/e", "{'source':{'file':'" + next + "'}}").expect(200);
        eventually()
                .until(() -> Recorded.all(output()).getLast().bytes().length
                        == frames.getFirst().bytes().length / 2);
    }

    @Test
    void ancillaryPacketsGoInAndComeOutAsJsonAndTravelAsTheSdkPacksThem() throws IOException {
        String endpoint = pair("'streams':{'3':{'ancillary':{}}}");
        try (InputStream out = api.read(RECEIVER + "/stream?format=json")) {
            api.post(
                            endpoint + "/payloads?format=json",
                            "\uFEFF{\"field\": 1,\r\n \"packets\": [{\"did\": \"0x61\", \"sdid\": 2, \"line\": 9, \"words\": [137, 148, 44]}]}\n"
                                    .getBytes(StandardCharsets.UTF_8))
                    .expect(200);
            byte[] damaged = written();
            damaged[9] ^= 1;
            deliver(endpoint, damaged);
            api.post(
                            endpoint + "/payloads?format=json",
                            "{\"packets\": [{\"did\": 256}]}".getBytes(StandardCharsets.UTF_8))
                    .refused(400, "invalid", "packets.did");
            api.delete(RECEIVER).expect(204);

            assertThat(written()).asHexString().startsWithIgnoringCase("00018000009000005850280d896512cabc000000");
            List<String> lines = new String(out.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .toList();
            assertThat(lines.getFirst())
                    .isEqualTo(
                            "{\"field\":1,\"packets\":[{\"did\":97,\"sdid\":2,\"line\":9,\"offset\":0,\"chroma\":false,\"words\":[137,148,44]}]}");
            assertThat(lines.getLast()).contains("\"damaged\":true");
        }
    }

    /** ffmpeg has no packed 10-bit RGB, so this follows the rule: R, G and B, most significant bit first. */
    private static byte[] packedRgb(byte[] frames, int pixels) {
        ByteBuffer planes = ByteBuffer.wrap(frames).order(ByteOrder.LITTLE_ENDIAN);
        StringBuilder bits = new StringBuilder("1");
        for (int pixel = 0; pixel < frames.length / 6; pixel++) {
            for (int plane : new int[] {2, 0, 1}) {
                bits.append(Integer.toBinaryString(1024
                                | planes.getShort(2 * (pixel / pixels * 3 * pixels + plane * pixels + pixel % pixels)))
                        .substring(1));
            }
        }
        byte[] packed = new BigInteger(bits.toString(), 2).toByteArray();
        return Arrays.copyOfRange(packed, 1, packed.length);
    }
}
