package dev.efatx.tx.input;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.config.PayloadFormat;
import dev.efatx.testing.Ffmpeg;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Seeded properties of the readers. {@code -Defatx.fuzz.rounds=N} runs more rounds. */
class ContainersTest {
    private static final int ROUNDS = Integer.getInteger("efatx.fuzz.rounds", 3000);
    private static final String TONE = "-f lavfi -i sine=r=48000:d=0.07:samples_per_frame=2500 ";

    static java.util.stream.Stream<Arguments> bodies() {
        return java.util.stream.Stream.of(
                Arguments.of(
                        PayloadFormat.NUT,
                        Ffmpeg.bytes(TONE
                                + "-f lavfi -i testsrc2=s=6x4:r=59.94:d=0.07 -map 0 -map 1 -c:v v210 -c:a pcm_s16le -metadata title="
                                + "x".repeat(5000) + " -f nut -")),
                Arguments.of(
                        PayloadFormat.NUT,
                        Ffmpeg.bytes(
                                "-f lavfi -i testsrc2=s=4x4:r=25:d=1 -c:v rawvideo -pix_fmt yuv422p10le -f nut -")),
                Arguments.of(PayloadFormat.WAV, Ffmpeg.bytes(TONE + "-c:a pcm_f32le -f wav -")),
                Arguments.of(
                        PayloadFormat.RECORDS,
                        "{\"bytes\":3}\nabc\r\n{\"bytes\":1,\"stream\":2,\"timestamp\":\"1:2\",\"uri\":\"u\",\"config\":\"c\"}\r\nd{\"bytes\":2}\n\n\n"
                                .getBytes(StandardCharsets.UTF_8)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("bodies")
    void aBodyGivesTheSamePayloadsHoweverItIsChunked(PayloadFormat format, byte[] body) {
        List<Object> whole = ContainerFuzzer.read(format, body, () -> body.length);
        assertThat(whole).hasSizeGreaterThan(2).noneMatch(String.class::isInstance);

        for (int seed = 0; seed < 40; seed++) {
            Random random = new Random(seed);
            int most = 1 << seed % 12;
            assertThat(ContainerFuzzer.read(format, body, () -> 1 + random.nextInt(most)))
                    .as("seed %d", seed)
                    .isEqualTo(whole);
        }
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("bodies")
    void aDamagedBodyIsReadOrRefusedAndTheSameInAnyChunks(PayloadFormat format, byte[] body) {
        int refused = 0;
        for (int seed = 0; seed < ROUNDS; seed++) {
            Random random = new Random(seed);
            byte[] damaged =
                    Arrays.copyOf(body, random.nextInt(4) == 0 ? 1 + random.nextInt(body.length) : body.length);
            for (int flips = 1 + random.nextInt(3); flips > 0; flips--) {
                damaged[random.nextInt(Math.min(damaged.length, random.nextBoolean() ? 400 : damaged.length))] =
                        (byte) random.nextInt();
            }
            if (format == PayloadFormat.NUT && random.nextBoolean()) {
                mendChecksums(Unpooled.wrappedBuffer(damaged));
            }

            List<Object> found = ContainerFuzzer.read(format, damaged, () -> damaged.length);

            assertThat(ContainerFuzzer.read(format, damaged, () -> 1 + random.nextInt(300)))
                    .as("seed %d", seed)
                    .isEqualTo(found);
            refused += found.stream().anyMatch(String.class::isInstance) ? 1 : 0;
        }
        assertThat(refused).isBetween(1, ROUNDS - 1);
    }

    /** So that damage gets past them, to the fields of the first headers. */
    private static void mendChecksums(ByteBuf nut) {
        for (int at = 25; at + 10 < nut.writerIndex() && nut.getByte(at) == 'N'; ) {
            boolean wide = nut.getByte(at + 8) < 0;
            int start = at + (wide ? 10 : 9);
            at = start + (wide ? (nut.getByte(at + 8) & 0x7f) << 7 | nut.getUnsignedByte(at + 9) : nut.getByte(at + 8));
            if (at > nut.writerIndex() || at - start < 4 || at - start > 4096) {
                return;
            }
            int crc = 0;
            for (int bit = 8 * start; bit < 8 * (at - 4); bit++) {
                crc = crc << 1 ^ ((crc >>> 31) == (nut.getByte(bit / 8) >> (7 - bit % 8) & 1) ? 0 : 0x04C11DB7);
            }
            nut.setInt(at - 4, crc);
        }
    }
}
