package dev.efatx.bench;

import dev.efatx.cli.bench.Rig;
import dev.efatx.cli.bench.Series;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.PayloadFormat;
import dev.efatx.config.StreamSpec;
import dev.efatx.fabric.Provider;
import dev.efatx.media.Repacker;
import dev.efatx.testing.Ffmpeg;
import io.netty.buffer.Unpooled;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.IntConsumer;

/** What it costs to take 1080p frames in a producer's own format. */
final class Repacking {
    private static final int FRAMES = 100;
    private static final int CHUNK = 256 * 1024;
    private static final String PICTURES = "-f lavfi -i testsrc2=s=1920x1080:r=60000/1001";

    private Repacking() {}

    /** Each side reads the same file of frames on one thread, and packs them as CDI does. */
    static void besideFfmpeg() throws IOException {
        Path file = Files.createTempFile(Path.of("/dev/shm"), "efatx-bench-", ".raw");
        try {
            for (PayloadFormat format : List.of(PayloadFormat.V210, PayloadFormat.YUV422P10LE)) {
                boolean v210 = format == PayloadFormat.V210;
                Ffmpeg.run(PICTURES + " -frames:v " + FRAMES + " -pix_fmt yuv422p10le -c:v "
                        + (v210 ? "v210" : "rawvideo") + " -f rawvideo " + file);
                String input = (v210 ? "-f v210" : "-f rawvideo -pix_fmt yuv422p10le") + " -s 1920x1080 -i " + file;
                List<Series> results = Report.measure(() -> repack(format, file), () -> ffmpeg(input));
                Report.ratio(
                        "Repacking a frame of " + format, results.get(0), "ffmpeg", results.get(1), 1e3 / FRAMES, "ms");
            }
        } finally {
            Files.delete(file);
        }
    }

    /** A minute of 59.94 Hz v210 with 8 channels, live from ffmpeg, which only copies a second of it again and again. */
    static void film() throws IOException {
        Path file = Files.createTempFile(Path.of("/dev/shm"), "efatx-bench-", ".nut");
        try (Rig rig = new Rig(Provider.TCP, new JsonObject())) {
            Ffmpeg.run(PICTURES + " -f lavfi -i sine=r=48000 -t 1.001 -ac 8 -c:v v210 -c:a pcm_s24le " + file);
            String path = rig.connect("film", new JsonObject());
            IntConsumer play = times -> Ffmpeg.run("-stream_loop " + (times - 1) + " -i " + file + " -c copy -f nut "
                    + rig.sender().url() + path + "/stream?format=nut&whenBusy=wait");
            play.accept(5);
            Rig.pause(Report.RUN);
            rig.renewReceiver();
            rig.connect("film", new JsonObject());
            long start = System.nanoTime();
            double cpu = Report.cpu(rig.sender().process(), () -> play.accept(60));
            double seconds = (System.nanoTime() - start) / 1e9;
            JsonObject stats = rig.sender().get(path).getJsonObject("stats");
            Rig.pause(Report.RUN);
            JsonObject streams = rig.receiver().get(Rig.RECEIVER).getJsonObject("streams");
            Report.line(
                    "60.06 s of 1080p59.94 in v210 with 8 channels",
                    String.format(
                            Locale.ROOT,
                            "took %.2f s and %.0f%% of a core; %d frames arrived, with %d gaps in the video and %d in the audio; pacing error in us %s",
                            seconds,
                            cpu,
                            streams.getJsonObject("1").getLong("payloads"),
                            streams.getJsonObject("1").getLong("gaps"),
                            streams.getJsonObject("2").getLong("gaps"),
                            stats.getJsonObject("pacingErrorMicros")));
        } finally {
            Files.delete(file);
        }
    }

    private static double repack(PayloadFormat format, Path file) {
        StreamSpec stream = EndpointSpec.read(Timing.bars(1920, 1080, "60").put("remote", "127.0.0.1:1"))
                .streams()
                .get(1);
        Repacker repacker = Repacker.of(format, stream);
        int size = repacker.externalSize(Rig.FRAME);
        ByteBuffer payload = ByteBuffer.allocateDirect(Rig.FRAME);
        ByteBuffer chunk = ByteBuffer.allocateDirect(CHUNK);
        long start = System.nanoTime();
        try (FileChannel frames = FileChannel.open(file)) {
            for (int position = 0, length;
                    (length = frames.read(chunk.clear().limit(Math.min(CHUNK, size - position)))) > 0;
                    position = (position + length) % size) {
                repacker.pack(Unpooled.wrappedBuffer(chunk.flip()), position, length, payload, 0);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return (System.nanoTime() - start) / 1e9;
    }

    /** The seconds that it takes for all the frames, less those that it takes to start. */
    private static double ffmpeg(String input) {
        String command = "-threads 1 -filter_threads 1 " + input + " -threads 1 -c:v bitpacked -f null ";
        long start = System.nanoTime();
        Ffmpeg.run(command + "-");
        long middle = System.nanoTime();
        Ffmpeg.run(command + "-frames:v 0 -");
        return ((middle - start) - (System.nanoTime() - middle)) / 1e9;
    }
}
