package dev.efatx.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;

/** The real ffmpeg, as producer and as oracle. Arguments are split at spaces. */
public final class Ffmpeg {
    private Ffmpeg() {}

    public static Program start(String arguments) {
        return Program.start((Object[]) ("ffmpeg -nostdin -y -v error " + arguments).split(" +", -1));
    }

    /** Its standard output, once it has succeeded without a complaint. */
    public static byte[] bytes(String arguments) {
        try (Program ffmpeg = start(arguments)) {
            assertThat(ffmpeg.exitStatus()).as(ffmpeg.err()).isZero();
            assertThat(ffmpeg.err()).isEmpty();
            return Files.readAllBytes(ffmpeg.outFile());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static String run(String arguments) {
        return new String(bytes(arguments), StandardCharsets.UTF_8);
    }

    /** The inputs of a small film in which the frame at one second flashes, and a click begins with it. */
    public static String film(String rate, int rateRounded) {
        return ("-f lavfi -i color=black:s=96x16:r=%s:d=1.2,format=yuv422p10le,geq=lum='if(eq(N,%d),900,64+N)':cb=512:cr=512"
                        + " -f lavfi -i aevalsrc='if(gte(t,%d/(%s)),0.5,n/1e6)':s=48000:c=stereo:d=1.2")
                .formatted(rate, rateRounded, rateRounded, rate);
    }
}
